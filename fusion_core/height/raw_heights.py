"""Each cell's height from its own curve alone, and how noisy that is."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import to_nats
from fusion_core.imaging.morphology import dilate, erode
from fusion_core.imaging.smoothing import blur, extended, laplacian, weighted_mean

# The constants without a derivation gave the least error over twelve rendered scenes.
WINDOW_VARIANCE = 0.5  # in cells²: of the band-pass, and of the window that pools its energy
_START_CELLS = 4  # the sigma that takes the noise out of the starting surface
_RELIEF_START_CELLS = 1  # there the step goes only part of the way, so the start keeps short waves
_FAR_WIDTHS = 1.5  # from further off than this, a curve's slope no longer points at its peak
_PARABOLA_VARIANCE = 0.25  # in slices²: the smoothing that a parabola through three slices adds
_LEAST_VARIANCE = 0.5  # in slices²; with fewer slices in the window, a parabola is better
_CURVATURE_CELLS = 0.75  # a cell's own curvature is too noisy to divide by
_LEAST_CURVATURE, _MOST_CURVATURE = 0.5, 1.2  # as shares of a typical peak's
_ENERGY_RATIO = 3  # a cell counts by its energy, within this factor of its neighbours'
_SLOPE_BLOCK = 3  # cells; the median over five such blocks ignores a ledge
_NOISE_CELLS = 6  # the sigma over which the noise is taken as even
_FIELD_WEIGHT = 0.05  # of the whole field's noise, for places with too few cells of their own
_LEAST_NOISE_WIDTHS = 0.02  # what interpolating between slices leaves
# What the squared Laplacian passes of the heights' noise. It would be 26 if neighbouring cells
# were independent; they share pixels, and on relief they share its long grooves too.
_PAINT_NOISE_GAIN, _RELIEF_NOISE_GAIN = 14.3, 6.5


class RawHeights(NamedTuple):
    position: np.ndarray  # in slices
    weight: np.ndarray  # 1 / variance; 0 where the cell has no peak of its own


def find_raw_heights(
    curves: FocusCurves, pooled: np.ndarray, usable: np.ndarray, edges: np.ndarray
) -> RawHeights:
    """One Newton step along each `usable` cell's curve, from a smooth copy of the `pooled` peaks.

    The step is linear in the noise, so that averaging the results is as good as averaging the
    curves. The other cells, and those on `edges`, keep their pooled position.
    """
    usable = usable & (pooled >= 0.5) & (pooled <= len(curves) - 1.5)
    start = _smooth_copy(pooled, _START_CELLS)
    if curves.relief.share.any():
        start += curves.relief.nearby * (_smooth_copy(pooled, _RELIEF_START_CELLS) - start)
    is_far = np.abs(start - pooled) > _FAR_WIDTHS * curves.tolerance
    start = np.where(dilate(edges, 2 * _START_CELLS) | is_far, pooled, start).clip(
        0, len(curves) - 1
    )

    index = np.rint(start).clip(1, max(len(curves) - 2, 1))
    middle, gradient, curvature = _local_shape(curves, index, start - index)
    strength = np.exp(middle - blur(middle, 1.5)).clip(1 / _ENERGY_RATIO, _ENERGY_RATIO)
    strength[~usable] = 0
    typical = np.float32(1 / curves.width**2)
    curvature = weighted_mean(curvature, strength, _CURVATURE_CELLS)
    curvature = np.maximum(curvature, _LEAST_CURVATURE * typical)
    step = np.clip(gradient / curvature, -curves.tolerance, curves.tolerance)
    # A cell's peak is that of the detail in its window, which on a slope may lie higher or lower.
    off_centre = WINDOW_VARIANCE * (np.gradient(middle) * _steady_slope(pooled)).sum(axis=0)
    position = np.where(usable & ~edges, start + step - off_centre, pooled)

    weight = strength * np.square(np.minimum(curvature / typical, _MOST_CURVATURE))
    variance = _unit_variance(position, weight, usable & ~edges, curves.relief.share)
    least = np.float32(_LEAST_NOISE_WIDTHS * curves.tolerance) ** 2
    return RawHeights(position, weight / (variance + weight * least + np.float32(1e-12)))


def _smooth_copy(position: np.ndarray, sigma: float) -> np.ndarray:
    margin = 2 * _START_CELLS
    padded = extended(position, margin)
    smooth = blur(padded, sigma)
    smooth += blur(padded - smooth, sigma)  # which restores the curvature of a bowl
    return smooth[margin:-margin, margin:-margin]


def _local_shape(
    curves: FocusCurves, index: np.ndarray, offset: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's log energy at `index`, its gradient `offset` further on, and its curvature.

    All are smoothed along Z, but near an end of the stack, where that would move the peak.
    """
    kernel, reach = curves.kernel.astype(np.float32), len(curves.kernel) // 2 + 1
    wide = to_nats(curves.own.around(index, range(-reach - 1, reach + 2)))
    near, room = wide[1:-1], np.minimum(index, len(curves) - 1 - index)
    smoothed = (np.tensordot(kernel, near[k : k + len(kernel)], 1) for k in range(3))
    before, middle, after = (
        np.where(room >= reach, each, near[reach - 1 + k]) for k, each in enumerate(smoothed)
    )
    curvature = 2 * middle - before - after
    gradient = (after - before) / 2 - offset * curvature
    variance = kernel @ np.square(np.arange(1 - reach, reach)) + _PARABOLA_VARIANCE
    if variance >= _LEAST_VARIANCE:
        gradient = np.where(room > reach, _gradient_in_window(wide, offset, variance), gradient)
    return middle, gradient, curvature


def _gradient_in_window(values: np.ndarray, offset: np.ndarray, variance: float) -> np.ndarray:
    """Of a line through `values` (slice, cell), in a Gaussian window `offset` from their middle.

    A window centred on the nearest slice would draw the heights towards that slice.
    """
    sums = np.zeros((5, *offset.shape), np.float32)  # a slice at a time, to spare memory
    for number, value in enumerate(values):
        distance = np.float32(number - len(values) // 2) - offset
        weight = np.exp(np.square(distance) * np.float32(-0.5 / variance))
        moment = weight * distance
        terms = weight, moment, moment * distance, weight * value, moment * value
        for total, term in zip(sums, terms, strict=True):
            total += term
    ones, distances, squares, weighted, products = sums
    return (ones * products - distances * weighted) / (ones * squares - np.square(distances))


def _steady_slope(position: np.ndarray) -> np.ndarray:
    """The slope down and across, in slices a cell, to which a cliff or a ledge adds nothing."""

    def median(slope: np.ndarray) -> np.ndarray:
        blocks = cv2.blur(slope, (_SLOPE_BLOCK,) * 2)[1::_SLOPE_BLOCK, 1::_SLOPE_BLOCK]
        return cv2.resize(cv2.medianBlur(np.ascontiguousarray(blocks), 5), slope.shape[::-1])

    return np.array([median(along) for along in np.gradient(position)])


def _unit_variance(
    position: np.ndarray, weight: np.ndarray, usable: np.ndarray, relief: np.ndarray
) -> np.ndarray:
    """The variance of a cell of weight 1, from ripples too fine for the window to have passed."""
    ripple = laplacian(laplacian(position))
    ripple /= _PAINT_NOISE_GAIN + (_RELIEF_NOISE_GAIN - _PAINT_NOISE_GAIN) * relief
    counted = erode(usable, 2).astype(np.float32)
    squares = np.square(ripple) * weight * counted
    overall = squares.sum() / max(counted.sum(), np.float32(1))
    near = blur(squares, _NOISE_CELLS) + _FIELD_WEIGHT * overall
    return near / (blur(counted, _NOISE_CELLS) + _FIELD_WEIGHT)
