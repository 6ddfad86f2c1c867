"""The shape of the reference surface, as a polynomial in the picture's coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fusion_core.model.region import Region

# The powers of x and y in each term, up to the fourth order. A form has the first 3, 6 or 10.
POWERS = tuple((order - of_y, of_y) for order in range(5) for of_y in range(order + 1))
PLANE, CURVED, WARPED = 3, 6, 10
ROUNDED = CURVED + 2  # see `terms_at`
# How many terms each form would have with one order more.
NEXT_ORDER = {PLANE: CURVED, CURVED: WARPED, ROUNDED: WARPED + 2, WARPED: len(POWERS)}


class LevelUncertainty(NamedTuple):
    covariance: np.ndarray  # of the form's coefficients, and of those that it does without
    waviness: float  # standard deviation of the surface's long waves, which no form follows


@dataclass(frozen=True, eq=False)
class Form:
    coefficients: np.ndarray
    residual_sigma: float  # standard deviation of the reference surface about the form
    band: float  # how far from the form a point may be and still lie on it
    peak_height: float  # which one point in a thousand of that surface exceeds
    support: float  # share of the field that lies on the form
    raised: float  # share of the field that lies above it
    reference: np.ndarray  # a mask of the undamaged surface; coarse over a large mosaic
    field_shape: tuple[int, ...]
    uncertainty: LevelUncertainty
    parabola: np.ndarray | None = None  # see `terms_at`
    corner: tuple[int, int] = (0, 0)  # the pixel of the field at which `reference` starts

    def within(self, region: Region, height: np.ndarray) -> Form:
        """The same surface, counted from the corner of a region that has these heights."""
        level = self.level_at(*(np.arange(span.start, span.stop) for span in region.slices))
        return replace(self, corner=region[:2], reference=np.abs(height - level) < self.band)

    @cached_property
    def level(self) -> np.ndarray:
        """Its height at each pixel."""
        (top, left), (rows, columns) = self.corner, self.reference.shape
        return self.level_at(top + np.arange(rows), left + np.arange(columns))

    def level_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A map of its heights, over these rows and columns of the field."""
        y, x = scaled(rows, columns, self.field_shape)
        y, x = y.astype(np.float32), x.astype(np.float32)
        coefficients = self.coefficients.astype(np.float32)
        count = len(coefficients) if self.parabola is None else CURVED
        # One matrix product, so that no term needs a map of the picture's size.
        along_x = np.array([x**power for power, _ in POWERS[:count]])
        along_y = np.array([y**power for _, power in POWERS[:count]])
        heights = (along_y.T * coefficients[:count]) @ along_x
        if self.parabola is not None:
            fourth, sixth = _rounding_terms(self.parabola, x, y[:, None])
            heights += coefficients[CURVED] * fourth + coefficients[CURVED + 1] * sixth
        return heights

    def uncertainty_at(self, row: ArrayLike, column: ArrayLike) -> np.ndarray:
        """The standard uncertainty of the level at a pixel, or at arrays of them.

        It grows away from the reference surface. It leaves out that surface's fine scatter, since
        the level is its mean.
        """
        covariance, waviness = self.uncertainty
        rows, columns = np.broadcast_arrays(row, column)
        y, x = scaled(rows + self.corner[0], columns + self.corner[1], self.field_shape)
        terms = terms_at(x, y, self.parabola)[..., : len(covariance)]
        return np.sqrt(((terms @ covariance) * terms).sum(axis=-1) + waviness**2)

    def tilt_degrees(self, shape: Sequence[int], pixel: float) -> float:
        """At the middle of the field. `pixel` is a pixel's size in the unit of height."""
        slope = np.hypot(*self.coefficients[1:3]) / (max(shape[:2]) / 2 * pixel)
        return float(np.degrees(np.arctan(slope)))


def terms_at(x: np.ndarray, y: np.ndarray, parabola: np.ndarray | None = None) -> np.ndarray:
    """A row of terms for each point, whose coordinates are `scaled`.

    With the coefficients of a second-order `parabola`, two terms that round it into a circle come
    before those of third order.
    """
    of_x, of_y = ([np.ones_like(a), a, a * a, a * a * a, np.square(a * a)] for a in (x, y))
    terms = [of_x[x_power] * of_y[y_power] for x_power, y_power in POWERS]
    if parabola is not None:
        terms[CURVED:CURVED] = _rounding_terms(parabola, x, y)
    return np.stack(terms, axis=-1)


def scaled(
    rows: np.ndarray, columns: np.ndarray, shape: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """y and x from -1 to 1 along the longer side, which keeps the fit well conditioned."""
    half = max(shape[:2]) / 2
    return (rows - shape[0] / 2) / half, (columns - shape[1] / 2) / half


def _rounding_terms(
    parabola: np.ndarray, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The next two terms of a circle's series: the fourth and sixth power of the slope.

    The slope is the parabola's, relative to its largest curvature.
    """
    _, c_x, c_y, c_xx, c_xy, c_yy = (parabola / np.abs(parabola[PLANE:]).max()).tolist()
    slope_squared = (c_x + 2 * c_xx * x + c_xy * y) ** 2 + (c_y + 2 * c_yy * y + c_xy * x) ** 2
    fourth = slope_squared**2
    return fourth, fourth * slope_squared
