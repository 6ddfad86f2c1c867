"""The S and V parameters of a surface."""

import math

import cv2
import numpy as np

from fusion_core.analysis.roughness.amplitude import MaterialRatio, moments
from fusion_core.analysis.roughness.autocorrelation import decay_lengths
from fusion_core.analysis.roughness.evaluation import Evaluation
from fusion_core.analysis.roughness.filters import Filters, high_passed, low_passed
from fusion_core.analysis.roughness.surface import Surface

# The autocorrelation is slow, so a large field is thinned for it, but never below so many points
# to the S filter's cut-off and to a side.
_POINTS_PER_CUTOFF, _POINTS_PER_SIDE = 4, 500


def evaluate_area(levelled: Surface, filters: Filters) -> list[Evaluation]:
    """`levelled` has had its form removed."""
    texture = high_passed(low_passed(levelled, filters.s_cutoff), filters.l_cutoff)
    heights = texture.height[np.isfinite(texture.height)]
    mean = np.float32(heights.mean(dtype=float))
    texture, heights = texture.with_height(texture.height - mean), heights - mean
    material = MaterialRatio(heights)
    values = {f"S{name}": value for name, value in (moments(heights) | material.core()).items()}
    values |= _slopes(texture) | material.volumes()
    most = np.divide(filters.s_cutoff / _POINTS_PER_CUTOFF, texture.spacing)
    strides = (
        np.minimum(most, np.divide(texture.height.shape, _POINTS_PER_SIDE)).clip(1).astype(int)
    )
    shortest, longest = decay_lengths(texture.thinned(*strides)) if values["Sq"] else [math.nan] * 2
    return [Evaluation(texture, values | {"Sal": shortest, "Str": shortest / longest}, material)]


def _slopes(texture: Surface) -> dict[str, float]:
    """Between neighbours that are both measured."""
    down, across = (
        np.square(np.diff(texture.height, axis=axis) / texture.spacing[axis]) for axis in (0, 1)
    )
    # Each corner of a cell spans a triangle.
    corners = (a + d for a in (across[:-1], across[1:]) for d in (down[:, :-1], down[:, 1:]))
    gains = [_mean(_added_area(squared)) for squared in corners]
    return {"Sdq": math.sqrt(_mean(down) + _mean(across)), "Sdr": 100 * sum(gains) / len(gains)}


def _added_area(slope_squared: np.ndarray) -> np.ndarray:
    """√(1 + slope²) - 1, without its loss of digits. In place, since new maps take the time."""
    divisor = slope_squared + 1
    np.sqrt(divisor, out=divisor)
    divisor += 1
    return np.divide(slope_squared, divisor, out=divisor)


def _mean(values: np.ndarray) -> float:
    """Leaving NaN out. NumPy's way takes several times as long."""
    known = np.isfinite(values)
    return cv2.mean(values, known.view(np.uint8))[0] if known.any() else math.nan
