"""The points on which steps are sought. Every pixel would be slow and add nothing."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fusion_core.analysis.topography.drift import Drift
from fusion_core.analysis.topography.filtering import median_of_measured
from fusion_core.analysis.topography.large import around_grid
from fusion_core.imaging.grid import CELL_PX
from fusion_core.model.result import Result

MOST_POINTS = 400**2  # a larger picture is sampled more coarsely, to stay under a second
UNSTATED_UNCERTAINTY_STEPS = 0.3  # of the sharpest frame's height, which is 1 / sqrt(12)


@dataclass(frozen=True, eq=False)
class Grid:
    """Each array is a map of the grid, in the result's height unit."""

    height: np.ndarray  # NaN where unmeasured
    uncertainty: np.ndarray  # standard
    has_peak: np.ndarray  # where the height rests on the point's own focus peak
    beyond: np.ndarray  # as the result's
    stride_px: int
    step: float  # between frames
    height_range: tuple[float, float]
    drift: Drift

    @classmethod
    def of(cls, result: Result) -> Grid:
        stride = stride_for(result)
        result, points = around_grid(result, stride)
        height = median_of_measured(result.height)[points].astype(float)
        step = abs(result.calibration.rise_per_step)
        uncertainty = np.full(height.shape, UNSTATED_UNCERTAINTY_STEPS * step)
        if result.uncertainty is not None:
            stated = result.uncertainty[points]
            uncertainty = np.where(np.isnan(stated), uncertainty, stated)
        raw = result.height if result.raw_height is None else result.raw_height
        has_peak = ~np.isnan(raw[points])
        beyond, drift = result.beyond[points], Drift.of(result)
        return cls(height, uncertainty, has_peak, beyond, stride, step, result.height_range, drift)

    @cached_property
    def measured(self) -> np.ndarray:
        return ~np.isnan(self.height)

    def sampled(self, pixels: np.ndarray) -> np.ndarray:
        """A map of the picture, at the grid's points."""
        return pixels[_points(self.stride_px)]

    def in_pixels(self, points: np.ndarray) -> np.ndarray:
        """Rows and columns of the grid as those of the picture."""
        return points * self.stride_px + self.stride_px // 2

    def without(self, tilt: np.ndarray) -> np.ndarray:
        """The heights less a rise for each row and each column of the grid."""
        rows, columns = np.ogrid[: self.height.shape[0], : self.height.shape[1]]
        return self.height - tilt[0] * rows - tilt[1] * columns


def stride_for(result: Result) -> int:
    return max(CELL_PX, math.ceil(math.sqrt(math.prod(result.shape) / MOST_POINTS)))


def _points(stride: int) -> tuple[slice, slice]:
    return np.s_[stride // 2 :: stride, stride // 2 :: stride]
