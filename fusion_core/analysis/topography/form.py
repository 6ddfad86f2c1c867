"""The shape of the reference surface, as a polynomial in the picture's coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

PLANE, CURVED = 3, 6  # terms: 1, x, y and x², xy, y²


class LevelUncertainty(NamedTuple):
    covariance: np.ndarray  # of the form's coefficients
    waviness: float  # standard deviation of the surface's long waves, which no form follows


@dataclass(frozen=True, eq=False)
class Form:
    coefficients: np.ndarray
    residual_sigma: float  # standard deviation of the reference surface about the form
    peak_height: float  # which one point in a thousand of that surface exceeds
    support: float  # share of the field that lies on the form
    raised: float  # share of the field that lies above it
    reference: np.ndarray  # the pixels that were taken as the undamaged surface; a picture's mask
    uncertainty: LevelUncertainty
    # With it, two more coefficients weigh its `rounding_terms`, which make a parabola a circle.
    parabola: np.ndarray | None = None

    @property
    def curved(self) -> bool:
        return len(self.coefficients) >= CURVED

    def heights(self, shape: Sequence[int]) -> np.ndarray:
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        y, x = (each.astype(np.float32) for each in _scaled(rows, columns, shape))
        padded = np.pad(self.coefficients, (0, CURVED))[:CURVED]
        offset, c_x, c_y, c_xx, c_xy, c_yy = padded.astype(np.float32)
        # Grouped so that only the last two sums and one product have the picture's size.
        heights = (offset + c_x * x + c_xx * x * x) + (c_y * y + c_yy * y * y) + c_xy * x * y
        if self.parabola is not None:
            heights += rounding_terms(self.parabola, x, y) @ self.coefficients[CURVED:]
        return heights

    def uncertainty_at(self, row: ArrayLike, column: ArrayLike) -> np.ndarray:
        """The standard uncertainty of the level at a pixel, or at arrays of them.

        It grows away from the reference surface. It leaves out that surface's fine scatter, since
        the level is its mean.
        """
        terms = terms_at(*np.broadcast_arrays(row, column), self.reference.shape)
        if self.parabola is not None:
            rounding = rounding_terms(self.parabola, terms[..., 1], terms[..., 2])
            terms = np.concatenate([terms, rounding], axis=-1)
        terms = terms[..., : len(self.coefficients)]
        covariance, waviness = self.uncertainty
        return np.sqrt(((terms @ covariance) * terms).sum(axis=-1) + waviness**2)

    def tilt_degrees(self, shape: Sequence[int], pixel: float) -> float:
        """At the middle of the field. `pixel` is a pixel's size in the unit of height."""
        slope = np.hypot(*self.coefficients[1:3]) / (max(shape[:2]) / 2 * pixel)
        return float(np.degrees(np.arctan(slope)))


def terms_at(rows: np.ndarray, columns: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """A row of the six terms for each point."""
    y, x = _scaled(rows, columns, shape)
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


def rounding_terms(parabola: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The next two terms of a circle's series: the fourth and sixth power of the slope.

    The slope is that of the second-order form with the coefficients `parabola`, relative to its
    largest curvature. `x` and `y` are as in `terms_at`.
    """
    _, c_x, c_y, c_xx, c_xy, c_yy = (parabola / np.abs(parabola[PLANE:]).max()).tolist()
    slope_squared = (c_x + 2 * c_xx * x + c_xy * y) ** 2 + (c_y + 2 * c_yy * y + c_xy * x) ** 2
    return np.stack([slope_squared**2, slope_squared**3], axis=-1)


def _scaled(
    rows: np.ndarray, columns: np.ndarray, shape: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """From -1 to 1 along the longer side, which keeps the fit well conditioned."""
    half = max(shape[:2]) / 2
    return (rows - shape[0] / 2) / half, (columns - shape[1] / 2) / half
