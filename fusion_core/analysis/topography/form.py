"""The shape of the unpitted surface, as a polynomial in the picture's coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

PLANE, CURVED = 3, 6  # terms: 1, x, y and x², xy, y²
SIGMA_PER_MAD = 1.4826  # for normally distributed values


@dataclass(frozen=True, eq=False)
class Form:
    coefficients: np.ndarray
    roughness: float  # standard deviation of the unpitted surface about the form
    peak_height: float  # which one point in a thousand of that surface exceeds
    support: float  # share of the field that lies on the form
    raised: float  # share of the field that lies above it

    @property
    def curved(self) -> bool:
        return len(self.coefficients) == CURVED

    def heights(self, shape: Sequence[int]) -> np.ndarray:
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        y, x = (each.astype(np.float32) for each in _scaled(rows, columns, shape))
        c = np.pad(self.coefficients, (0, CURVED - len(self.coefficients))).astype(np.float32)
        return (c[0] + c[1] * x + c[3] * x * x) + (c[2] * y + c[5] * y * y) + c[4] * x * y

    def tilt_degrees(self, shape: Sequence[int], pixel: float) -> float:
        """At the middle of the field. `pixel` is a pixel's size in the unit of height."""
        slope = np.hypot(*self.coefficients[1:3]) / (max(shape[:2]) / 2 * pixel)
        return float(np.degrees(np.arctan(slope)))


def terms_at(rows: np.ndarray, columns: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """A row of the six terms for each point."""
    y, x = _scaled(rows, columns, shape)
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


def _scaled(
    rows: np.ndarray, columns: np.ndarray, shape: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    half = max(shape[:2]) / 2
    return (rows - shape[0] / 2) / half, (columns - shape[1] / 2) / half
