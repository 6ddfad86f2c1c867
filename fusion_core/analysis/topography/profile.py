"""Heights along a line."""

import math
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.geometry import Line

MAX_LENGTH_SIDES = 4  # a line may end far outside the picture; a longer one is sampled coarsely


@dataclass(frozen=True, eq=False)
class Profile:
    line: Line
    distance: np.ndarray  # from the line's start, about one point a pixel
    height: np.ndarray  # NaN where unmeasured, or off the picture
    cursors: tuple[int, int]  # two of those points

    @classmethod
    def along(
        cls, height: np.ndarray, line: Line, pixel: float, cursors: tuple[float, float] | None
    ) -> Profile:
        """Without `cursors`, one stands where the height is nearest 0 and one at the lowest."""
        length_px = math.dist(*line)
        count = min(max(round(length_px), 1), MAX_LENGTH_SIDES * max(height.shape)) + 1
        heights = heights_at(height, np.linspace(*line, count))
        if cursors:
            first, second = (round(min(max(share, 0), 1) * (count - 1)) for share in cursors)
        else:
            known = np.nan_to_num(heights, nan=np.inf)
            first, second = int(np.abs(known).argmin()), int(known.argmin())
        return cls(line, np.linspace(0, length_px * pixel, count), heights, (first, second))

    @property
    def cursor_points(self) -> np.ndarray:
        """The (row, column) of each."""
        return np.linspace(*self.line, len(self.distance))[list(self.cursors)]

    @property
    def cursor_distance(self) -> float:
        return float(np.ptp(self.distance[list(self.cursors)]))

    @property
    def cursor_rise(self) -> float:
        """From the first cursor to the second; NaN if either stands in a gap."""
        return float(self.height[self.cursors[1]] - self.height[self.cursors[0]])


def heights_at(height: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Of the nearest pixel to each (row, column): interpolation would invent heights at cliffs."""
    pixels = np.rint(points).astype(int)
    inside = ((pixels >= 0) & (pixels < height.shape)).all(axis=1)
    heights = np.full(len(pixels), np.nan, np.float32)
    heights[inside] = height[tuple(pixels[inside].T)]
    return heights
