"""Heights on an even grid. A profile is a surface of one row."""

import math
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.geometry import Line


class Surface(NamedTuple):
    height: np.ndarray  # NaN where unmeasured
    spacing: tuple[float, float]  # from row to row, and from column to column

    @property
    def is_profile(self) -> bool:
        return len(self.height) == 1

    @property
    def shorter_side(self) -> float:
        """For a profile, its length."""
        down, across = np.multiply(self.height.shape, self.spacing).tolist()
        return across if self.is_profile else min(down, across)

    @property
    def coarser_spacing(self) -> float:
        return self.spacing[1] if self.is_profile else max(self.spacing)

    def with_height(self, height: np.ndarray) -> Surface:
        return Surface(height, self.spacing)

    def thinned(self, down: int, across: int) -> Surface:
        """Every so many rows and columns."""
        spacing = self.spacing[0] * down, self.spacing[1] * across
        return Surface(self.height[::down, ::across], spacing)

    def along(self, line: Line) -> Surface:
        """The profile with a point in each row or column that the line crosses.

        It is interpolated, since the nearest pixels would add a saw tooth to a slanted line.
        """
        from scipy.ndimage import map_coordinates

        span = np.subtract(*line)
        steps = max(round(np.abs(span).max()), 1)
        points = np.linspace(*line, steps + 1).T
        gaps = np.isnan(self.height)
        height = map_coordinates(np.where(gaps, 0, self.height), points, order=1, mode="nearest")
        height[map_coordinates(gaps, points, np.float32, order=1, mode="nearest") > 0] = np.nan
        spacing = math.hypot(*span * self.spacing) / steps
        return Surface(height[None], (spacing, spacing))
