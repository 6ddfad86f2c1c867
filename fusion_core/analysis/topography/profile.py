"""Heights along a line, averaged across it. See docs/profiles.md."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fusion_core.analysis.geometry import Line, across
from fusion_core.analysis.topography.drift import Drift
from fusion_core.errors import InputError
from fusion_core.model.raster import Pyramid, Raster

MAX_PROFILES = 12  # more would bury the map
MAX_WIDTH_PX = 1000  # most of a field
MAX_LENGTH_SIDES = 4  # a line may end far outside the picture; a longer one is sampled coarsely
MAX_POINTS_ACROSS = 65  # in the widest band they are 16 pixels apart, and still share their error
MIN_MEASURED_SHARE = 0.5  # of a band's width; with no more than this, the profile has a gap

type Map = np.ndarray | Raster


@dataclass(frozen=True)
class ProfileLine:
    """What the user sets of one profile."""

    ends: Line | None = None  # with None, the analysis places it
    width_px: int = 1
    cursors: tuple[float, float] | None = None  # as shares of the line's length

    def __post_init__(self) -> None:
        if not 1 <= self.width_px <= MAX_WIDTH_PX:
            raise InputError(
                f"A profile can be 1 to {MAX_WIDTH_PX} pixels wide, not {self.width_px}."
            )


class Band:
    """The pixels that a profile averages: a row across the line for each of its points.

    They are the nearest pixels, since interpolation would invent heights at cliffs.
    """

    def __init__(self, height: Map, ends: Line, width_px: int) -> None:
        count = min(max(round(math.dist(*ends)), 1), MAX_LENGTH_SIDES * max(height.shape)) + 1
        reach = (width_px - 1) / 2
        offsets = np.linspace(-reach, reach, min(width_px, MAX_POINTS_ACROSS))
        middles, aside = np.linspace(*ends, count) + 0.5, np.round(across(ends), 12)
        rows, columns = (np.floor(middles[:, [axis]] + offsets * aside[axis]) for axis in (0, 1))
        self._rows = rows.clip(0, height.shape[0] - 1).astype(np.intp)
        self._columns = columns.clip(0, height.shape[1] - 1).astype(np.intp)
        self._heights = self._picked(height)
        measured = (rows == self._rows) & (columns == self._columns) & np.isfinite(self._heights)
        self.measured_share = measured.mean(axis=1)
        self._counted = measured & (self.measured_share > MIN_MEASURED_SHARE)[:, None]

    def mean(self, values: Map | None = None) -> np.ndarray:
        """Of the heights or another map, across the band. NaN in a gap."""
        return self._mean_of(self._heights if values is None else self._picked(values))

    def gap_error(self) -> np.ndarray:
        """How far the pixels that are left out might have moved the mean, as on a side slope."""
        picked = self._heights
        spread = np.sqrt(self._mean_of(np.square(picked - self._mean_of(picked)[:, None])))
        return spread * (1 / self.measured_share.clip(MIN_MEASURED_SHARE) - 1)

    def _picked(self, values: Map) -> np.ndarray:
        raster = values if isinstance(values, Raster) else Pyramid(values)
        return raster.along(self._rows, self._columns)

    def _mean_of(self, picked: np.ndarray) -> np.ndarray:
        counted = self._counted & np.isfinite(picked)
        counts = counted.sum(axis=1)
        return np.where(counted, picked, 0).sum(axis=1, dtype=float) / np.where(
            counts, counts, np.nan
        )


@dataclass(frozen=True, eq=False)
class Profile:
    """Each array has about one point a pixel, and NaN in the gaps."""

    ends: Line
    width_px: int
    shares: tuple[float, float] | None  # the user's cursors
    distance: np.ndarray  # from the line's start
    height: np.ndarray  # as shown: levelled and filtered by the analysis
    fused: np.ndarray  # before that
    measured_share: np.ndarray  # of the band's width
    pixel_uncertainty: np.ndarray | None  # the mean standard uncertainty of single heights
    gap_error: np.ndarray
    field_size: float  # the picture's longer side, in the unit of `distance`
    drift: Drift

    @classmethod
    def along(
        cls,
        line: ProfileLine,
        height: Map,
        pixel: float,
        fused: Map | None = None,
        uncertainty: Map | None = None,
        drift: Drift | None = None,
    ) -> Profile:
        assert line.ends
        band = Band(height, line.ends, line.width_px)
        return cls(
            line.ends,
            line.width_px,
            line.cursors,
            distance=np.linspace(0, math.dist(*line.ends) * pixel, len(band.measured_share)),
            height=band.mean(),
            fused=band.mean(fused),
            measured_share=band.measured_share,
            pixel_uncertainty=None if uncertainty is None else _bridged(band.mean(uncertainty)),
            gap_error=band.gap_error(),
            field_size=max(height.shape) * pixel,
            drift=drift or Drift(),
        )

    def with_cursors(self, shares: tuple[float, float]) -> Profile:
        return replace(self, shares=shares)

    @cached_property
    def cursors(self) -> tuple[int, int]:
        """The points of A and B. Until they are set: the height nearest 0, and the lowest."""
        if self.shares:
            first, second = np.rint(np.clip(self.shares, 0, 1) * (len(self.distance) - 1))
            return int(first), int(second)
        known = np.nan_to_num(self.height, nan=np.inf)
        return int(np.abs(known).argmin()), int(known.argmin())

    @property
    def points(self) -> np.ndarray:
        """The (row, column) of each."""
        return np.linspace(*self.ends, len(self.distance))

    @property
    def spacing_px(self) -> float:
        return math.dist(*self.ends) / (len(self.distance) - 1)


def _bridged(uncertainty: np.ndarray) -> np.ndarray:
    """A filter can give a height to a pixel that had none, and so has no uncertainty of its own."""
    known = np.flatnonzero(np.isfinite(uncertainty))
    if not known.size:
        return uncertainty
    return np.interp(np.arange(len(uncertainty)), known, uncertainty[known])
