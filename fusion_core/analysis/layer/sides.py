"""Whether a path has another material on each side, as an interface has and a crack has not."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging.statistics import SIGMA_PER_MAD

_DEPTH_ROWS = 32  # of each side that are compared, if no other interface is nearer
_GAP_ROWS = 2  # beside a path, where the two sides are blurred together
_STRETCHES = 10
_LEAST_SPREAD = 0.002  # of white: half a grey level
_PLAIN_CONTRAST = 3.5  # a row of gaps along an interface reaches about 2
_TEXTURE_WEIGHT = 3  # so sides differ if one is 1.4 times as rough as the other


class Sides(NamedTuple):
    """Each difference is one that four stretches in five reach, in the same direction."""

    columns: int  # in which both sides show
    contrast: float  # of the medians, in standard deviations of one side
    texture: float  # the logarithm of the ratio of their mean gradients

    @property
    def difference(self) -> float:
        return self.contrast + _TEXTURE_WEIGHT * self.texture

    @property
    def differ_plainly(self) -> bool:
        return self.contrast > _PLAIN_CONTRAST

    @property
    def differ(self) -> bool:
        return self.difference > 1


def compare_sides(
    planes: list[np.ndarray],
    shown: np.ndarray,
    path: np.ndarray,
    first: np.ndarray | float = -np.inf,
    last: np.ndarray | float = np.inf,
) -> Sides:
    """The three lines give a row for each column. Nothing outside `first` and `last` counts."""
    rows = np.arange(len(shown))[:, None]
    near = shown & (rows > first + 1) & (rows < last - 1) & (np.abs(rows - path) < _DEPTH_ROWS)
    before, after = near & (rows < path - _GAP_ROWS), near & (rows > path + _GAP_ROWS)
    columns = np.flatnonzero(before.any(axis=0) & after.any(axis=0))
    if len(columns) < _STRETCHES:
        return Sides(len(columns), 0, 0)
    stretches = np.array_split(columns, _STRETCHES)

    def by_stretch(values: np.ndarray) -> list[list[np.ndarray]]:
        return [[values[:, at][side[:, at]] for side in (before, after)] for at in stretches]

    smooth = [cv2.GaussianBlur(without_pores(plane), (0, 0), 1) for plane in planes]
    contrast = max(_steady([_contrast(*pair) for pair in by_stretch(each)]) for each in smooth)
    # Taken along the path, so that the interface's own rim adds nothing.
    gradient = np.gradient(cv2.GaussianBlur(planes[0], (0, 0), 1), axis=1)
    gradient = np.abs(gradient) + _LEAST_SPREAD / 10
    texture = _steady([np.log(one.mean() / other.mean()) for one, other in by_stretch(gradient)])
    return Sides(len(columns), contrast, texture)


def without_pores(plane: np.ndarray) -> np.ndarray:
    return cv2.medianBlur(cv2.medianBlur(plane, 5), 5)


def spread_of(values: np.ndarray) -> float:
    """The standard deviation, from the narrowest range that holds half of the values."""
    ordered, half = np.sort(values), len(values) // 2
    narrowest = np.min(ordered[half:] - ordered[: len(values) - half])
    return SIGMA_PER_MAD * float(narrowest) / 2 + _LEAST_SPREAD


def _contrast(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.median(one) - np.median(other)) / np.sqrt(spread_of(one) * spread_of(other))


def _steady(differences: list[float]) -> float:
    low, high = np.quantile(differences, (0.2, 0.8))
    return float(max(low, -high, 0))
