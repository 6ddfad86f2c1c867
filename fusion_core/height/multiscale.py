"""Heights from wider windows, where a cell has too little detail for a peak of its own."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.occlusion import Occlusion
from fusion_core.height.peaks import find_peaks
from fusion_core.imaging.grid import enlarge
from fusion_core.imaging.morphology import dilate, erode, opening
from fusion_core.imaging.planes import Planes
from fusion_core.imaging.smoothing import local_planes
from fusion_core.model.progress import Progress, counting
from fusion_core.parallel import all_in_parallel

_HALVINGS = 4  # the widest window is then about 150 pixels
_LEAST_POOL = 0.001  # of the cells; fewer are not worth another pass over the slices
_LEAST_SHARE = 0.1  # of a window; a smaller part of it would speak for the rest
_INDEPENDENT_SHARE = 0.85  # of the cells that a halving adds; measured on white noise
_CELLS_IN_ONE = 12  # that the pooled curves share, so no field has more independent ones
_WINDOW_SIGMA = 0.75  # of a level's window, in its own spacing
_MAJORITY = 0.6  # of the windows around a cell, which must have a peak
_OCCLUSION_CELLS = 6  # a faded texture goes on unseen for about this far
_PLANE_SIGMA_CELLS = 2.5  # takes in the neighbouring windows, which a plane needs
_UNEVEN_WIDTHS = 0.25  # a wide window's error is about the unevenness within it
_MOST_SIGNIFICANCE, _UNPOOLED_WEIGHT = 3, 0.05  # so that no cell rules a plane, and none is void


class Estimates(NamedTuple):
    position: np.ndarray
    significance: np.ndarray  # prominence over the least that counts; 0 where there is no peak
    window_cells: np.ndarray  # how far apart the windows lie that gave the position


def estimate_at_coarser_scales(
    curves: FocusCurves,
    occlusion: Occlusion,
    reliable: np.ndarray,
    unseen: np.ndarray,
    progress: Progress,
) -> Estimates:
    """Pool the cells without a reliable peak among themselves, in the least window that shows one.

    The others stay out of the pool, or a hole would inherit the height of its rim. So do the
    occluded, whose peak belongs to another level.
    """
    peaks, occluded = occlusion.peaks, occlusion.possibly_occluded
    pooling_mask = erode(~opening(reliable, 1), 1) & ~unseen
    pooling_mask &= ~dilate(erode(occluded, 1), _OCCLUSION_CELLS)
    own_peak = reliable & ~occluded & ~unseen
    position = peaks.position.copy()
    significance = np.where(own_peak, peaks.prominence / curves.min_prominence, 0)
    estimates = Estimates(position, significance, np.ones_like(position))
    if np.mean(pooling_mask) < _LEAST_POOL:
        return estimates

    pool = pooling_mask.astype(np.float32)
    shares = _pyramid(pool)
    levels = [Planes(expected=len(curves)) for _ in shares]
    tick = counting(progress, len(curves), "Finding heights")

    def pool_slice(index: int) -> None:
        for level, plane in zip(levels, _pyramid(curves.pooled[index] * pool), strict=True):
            level[index] = plane
        tick()

    all_in_parallel(pool_slice, range(len(curves)))
    for halvings, (level, share) in enumerate(zip(levels, shares, strict=True), 1):
        wide = find_peaks(level, curves.shoulder, two_sided=True)
        count = share * _share_in_field(share.shape) * (1 + (4**halvings - 1) * _INDEPENDENT_SHARE)
        count = count.clip(1, max(pool.size / _CELLS_IN_ONE, 1))
        needed = np.maximum(curves.min_prominence / np.sqrt(count), curves.steady_prominence)
        accepted = ((wide.prominence > needed * share) & (share > _LEAST_SHARE)).astype(np.float32)
        votes = enlarge(accepted, halvings, pool.shape)
        is_new = (significance == 0) & (votes > _MAJORITY) & ~unseen
        total = enlarge(wide.position * accepted, halvings, pool.shape)
        position[is_new] = total[is_new] / votes[is_new]
        significance[is_new] = 1 / (1 + halvings)
        estimates.window_cells[is_new] = 2**halvings
    return _where_even(estimates, own_peak, pool, curves.tolerance)


def _where_even(
    estimates: Estimates, own_peak: np.ndarray, pool: np.ndarray, tolerance: float
) -> Estimates:
    """A wide window gives a cell's height only where the surface around it is close to a plane."""
    position, significance, window_cells = estimates
    pooled_weight = significance * (pool + _UNPOOLED_WEIGHT)
    weight = np.where(own_peak, np.minimum(significance, _MOST_SIGNIFICANCE), pooled_weight)
    fitted, residual = local_planes(position, weight, _PLANE_SIGMA_CELLS)
    limit = _UNEVEN_WIDTHS * tolerance
    is_even = (residual < limit) & (np.abs(fitted - position) < 2 * limit)
    kept = np.where(own_peak | is_even, significance, 0)
    return Estimates(np.where(own_peak, position, fitted), kept, window_cells)


def _share_in_field(shape: tuple[int, ...]) -> np.ndarray:
    """Of each window. Beyond the border it takes mirrored cells, whose noise is not new."""
    ones = np.ones(shape, np.float32)
    return cv2.GaussianBlur(ones, (3, 3), _WINDOW_SIGMA, borderType=cv2.BORDER_CONSTANT)


def _pyramid(plane: np.ndarray) -> list[np.ndarray]:
    # The cells are pooled already, so the first level needs a little more to average four.
    levels = [cv2.GaussianBlur(cv2.pyrDown(plane), (3, 3), 0.5)]
    while len(levels) < _HALVINGS:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels
