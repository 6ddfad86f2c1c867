"""Another instrument's heights, as read from its file and as a result holds them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# A profile is shown drawn out sideways, as a strip of this many rows. Long ones get fewer.
STRIP_ROWS, LEAST_STRIP_ROWS, STRIP_PIXELS = 256, 16, 2_000_000
FEWEST_POINTS = 16  # along a side or a line; filters and slopes need about as many


def has_too_few_points(rows: int, columns: int) -> bool:
    """A profile has one row."""
    return columns < FEWEST_POINTS or 1 < rows < FEWEST_POINTS


class HeightFile(NamedTuple):
    """What a reader finds. What the file does not state is None."""

    height: np.ndarray  # NaN where unmeasured; a profile has one row
    um_per_unit: float | None = None  # of the heights
    spacing_um: tuple[float, float] | None = None  # from row to row, and from column to column
    simulated: bool = False
    is_own: bool = False  # whether MetalFocus wrote them, from a fused stack


@dataclass(frozen=True)
class Imported:
    """The file's own grid.

    A result's pixels are square, so its maps repeat some of the file's rows or columns. That
    invents no height, and `own_points` gives the file's points back.
    """

    file: str
    rows: int
    columns: int
    aspect: float = 1.0  # the spacing of the rows over that of the columns

    @property
    def is_profile(self) -> bool:
        return self.rows == 1

    @property
    def spacing_px(self) -> tuple[float, float]:
        """Of the rows and of the columns, in the result's pixels. The finer one is 1."""
        return max(self.aspect, 1), max(1 / self.aspect, 1)

    @property
    def square_shape(self) -> tuple[int, int]:
        if self.is_profile:
            rows = min(max(STRIP_PIXELS // self.columns, LEAST_STRIP_ROWS), STRIP_ROWS)
            return rows, self.columns
        down, across = self.spacing_px
        return round(self.rows * down), round(self.columns * across)

    def on_square_pixels(self, points: np.ndarray) -> np.ndarray:
        for axis, count in enumerate(self.square_shape):
            points = points.take(_nearest(points.shape[axis], count), axis)
        return points

    def own_points(self, pixels: np.ndarray) -> np.ndarray:
        for axis, count in enumerate((self.rows, self.columns)):
            repeats = _nearest(count, pixels.shape[axis])
            pixels = pixels.take(np.searchsorted(repeats, np.arange(count)), axis)
        return pixels


def _nearest(points: int, pixels: int) -> np.ndarray:
    """The point under the middle of each pixel."""
    return (2 * np.arange(pixels) + 1) * points // (2 * pixels)
