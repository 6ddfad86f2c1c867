"""Parallel planes through parts of a field, and the distance between two of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.step.grid import Grid
from fusion_core.analysis.topography.level_uncertainty import SHARED_ERROR_PX, waviness_of
from fusion_core.imaging.statistics import SIGMA_PER_MAD

OUTLIER_SIGMAS = 4  # dust, a pit or a scratch; normal scatter hardly ever gets so far
TILT, BENT = 2, 5  # how many of `_terms` a plane has, and a form of second order
BLOCKS = 9  # the mean residuals of about so many parts of a zone are its waviness
# A whole level lies at one place between two frames and has one texture, so part of its heights'
# error is common to them all. Both shares are judgements, tested on renders (docs/steps.md).
COMMON_SHARE = 0.35  # of the heights' own uncertainty
COMMON_STEPS = 0.015  # of a Z step
# Near an end of the range, or with no peaks of their own, all heights of a level err alike, by up
# to 0.8 Z steps on rendered stacks.
DOUBTFUL_STEPS, NEAR_END_STEPS, FEW_PEAKS_SHARE = 0.4, 2, 0.05


class Zone(NamedTuple):
    """The points that stand for one level."""

    points: np.ndarray  # rows and columns of the grid
    heights: np.ndarray

    @classmethod
    def of(cls, grid: Grid, mask: np.ndarray) -> Zone:
        points = np.divmod(np.flatnonzero(mask), mask.shape[1])  # faster than `argwhere`
        return cls(np.column_stack(points), grid.height[points])

    def flattened(self, tilt: np.ndarray) -> np.ndarray:
        return self.heights - self.points @ tilt

    def without_outliers(self, tilt: np.ndarray) -> Zone:
        flattened = self.flattened(tilt)
        away = np.abs(flattened - np.median(flattened))
        kept = away <= OUTLIER_SIGMAS * SIGMA_PER_MAD * np.median(away)
        return Zone(self.points[kept], self.heights[kept])

    def values_in(self, plane: np.ndarray) -> np.ndarray:
        return plane[tuple(self.points.T)]

    def mask_in(self, grid: Grid) -> np.ndarray:
        mask = np.zeros(grid.height.shape, bool)
        mask[tuple(self.points.T)] = True
        return mask


class Difference(NamedTuple):
    rise: float  # from the first zone to the second
    uncertainty: float  # standard; without the station's share
    unevenness: float  # the larger waviness of the two, beyond what their heights' errors explain
    zones: tuple[Zone, Zone]  # without their outliers


@dataclass(frozen=True, eq=False)
class ParallelPlanes:
    """A least-squares fit in which every zone has its own height, and all share one tilt."""

    grid: Grid
    tilt: np.ndarray  # the rise for each row and each column
    covariance: np.ndarray  # of the tilt
    bend: np.ndarray  # the coefficients of a form of second order, had they shared that

    @classmethod
    def through(cls, grid: Grid, masks: Sequence[np.ndarray]) -> ParallelPlanes:
        zones = [Zone.of(grid, mask) for mask in masks if mask.any()]
        tilt, _ = _shared_form(zones, TILT)
        zones = [zone.without_outliers(tilt) for zone in zones]
        tilt, inverse = _shared_form(zones, TILT)
        residuals = np.concatenate([_centred(zone.flattened(tilt)) for zone in zones])
        covariance = inverse * np.mean(residuals**2) * _points_sharing_error(grid)
        return cls(grid, tilt, covariance, _shared_form(zones, BENT)[0])

    def difference(self, first: np.ndarray, second: np.ndarray) -> Difference:
        """Between two masks of measured points."""
        one, other = (Zone.of(self.grid, m).without_outliers(self.tilt) for m in (first, second))
        rise = other.flattened(self.tilt).mean() - one.flattened(self.tilt).mean()
        apart = _terms(other.points).mean(axis=0) - _terms(one.points).mean(axis=0)
        lever = apart[:TILT]
        # A bent field passes for a step, as between a groove and its two sides.
        variance = (self.bend @ apart - self.tilt @ lever) ** 2 + lever @ self.covariance @ lever
        variance += self.grid.drift.walk_variance(_distance(one, other) * self.grid.stride_px)
        unevenness = 0.0
        for zone in (one, other):
            waviness = waviness_of(zone.points, _centred(zone.flattened(self.tilt)), BLOCKS)
            stated = float(np.median(zone.values_in(self.grid.uncertainty)))
            variance += waviness**2 + self._common_variance(zone, stated)
            unevenness = max(unevenness, waviness - stated)
        return Difference(float(rise), math.sqrt(variance), unevenness, (one, other))

    def _common_variance(self, zone: Zone, stated: float) -> float:
        grid = self.grid
        independent = max(len(zone.points) / _points_sharing_error(grid), 1)
        variance = zone.flattened(self.tilt).var() / independent
        variance += (COMMON_SHARE * stated) ** 2 + (COMMON_STEPS * grid.step) ** 2
        to_end = np.abs(np.subtract(grid.height_range, np.median(zone.heights))).min()
        few_peaks = zone.values_in(grid.has_peak).mean() < FEW_PEAKS_SHARE
        if to_end < NEAR_END_STEPS * grid.step or few_peaks:
            variance += max(DOUBTFUL_STEPS * grid.step, stated) ** 2
        return float(variance)


def common_tilt(grid: Grid, masks: Sequence[np.ndarray]) -> np.ndarray:
    zones = [Zone.of(grid, mask) for mask in masks if mask.any()]
    return _shared_form(zones, TILT)[0] if zones else np.zeros(TILT)


def _shared_form(zones: Sequence[Zone], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients of the first `count` terms, and the inverse of their normal matrix."""
    design = np.concatenate([_centred(_terms(zone.points)[:, :count]) for zone in zones])
    heights = np.concatenate([_centred(zone.heights) for zone in zones])
    inverse = np.linalg.pinv(design.T @ design, hermitian=True)
    return inverse @ (heights @ design), inverse


def _distance(one: Zone, other: Zone) -> float:
    """The root mean square between their points, since a reference may lie on both sides."""
    apart = other.points.mean(axis=0) - one.points.mean(axis=0)
    return math.sqrt(apart @ apart + sum(zone.points.var(axis=0).sum() for zone in (one, other)))


def _terms(points: np.ndarray) -> np.ndarray:
    rows, columns = points.T.astype(float)
    return np.column_stack([rows, columns, rows**2, rows * columns, columns**2])


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=0)


def _points_sharing_error(grid: Grid) -> float:
    return max(SHARED_ERROR_PX / grid.stride_px, 1) ** 2
