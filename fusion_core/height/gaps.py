"""What can be said of the cells that have no height."""

import cv2
import numpy as np

from fusion_core.imaging.inpaint import inpaint
from fusion_core.imaging.morphology import dilate, distance_to, erode, nearest_known
from fusion_core.parallel import both

_COPIED_CELLS = 2.5  # beside a cliff, a smooth fill would pass through the frames between its sides
_ENCLOSED = 0.8  # of a gap; a pit's wall is seldom measured all the way round
_NARROW_CELLS = 3  # from the middle of a gap to its edge: about the blur of the heights themselves
_WIDE_CELLS = 8  # likewise; cliffs and most grains are narrower
_EVEN_CURVATURE = 0.15  # focus widths; a bridge over the widest gap then errs by under one
_DIM_SHARE = 0.6  # of the light around; a bright hole's floor would have shown a peak
_SURROUNDINGS_CELLS = 25  # four times the widest gap that is bridged


def fill_gaps(position: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A position for every cell: its neighbour's beside a known cell, and smooth further away."""
    if known.all():
        return position
    if not known.any():
        return np.full_like(position, np.median(position))
    nearest, distance = both(lambda: nearest_known(position, known), lambda: distance_to(known))
    return inpaint(nearest, distance < _COPIED_CELLS)


def carry_outside(outside: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Where a pit's wall leaves the captured range all round, its floor is outside too.

    That floor is too far from focus to show which way it lies.
    """
    if not outside.any():
        return outside
    nearest = nearest_known(outside, found)
    _, labels = cv2.connectedComponents((~found).view(np.uint8), connectivity=4)
    sizes = np.maximum(np.bincount(labels.ravel()), 1)
    mean_side = np.bincount(labels.ravel(), nearest.ravel()) / sizes
    return np.where(~found & (mean_side[labels] * nearest > _ENCLOSED), nearest, outside)


def bridgeable(
    found: np.ndarray, barred: np.ndarray, curvature: np.ndarray, light: np.ndarray
) -> np.ndarray:
    """Narrow gaps in an even surface, such as lie in the glow of a grain boundary."""
    too_wide = distance_to(found) > _NARROW_CELLS
    narrow = ~found & ~dilate(barred | too_wide, _NARROW_CELLS + 1)
    return narrow & (curvature < _EVEN_CURVATURE) & ~beside_dark(found, light)


def beside_dark(found: np.ndarray, light: np.ndarray) -> np.ndarray:
    """A dark gap may be a hole, however narrow."""
    window, weight = (_SURROUNDINGS_CELLS,) * 2, found.astype(np.float32)
    dim = light * cv2.blur(weight, window) < _DIM_SHARE * cv2.blur(light * weight, window)
    return dilate(~found & dim, _NARROW_CELLS)


def wide(gaps: np.ndarray) -> np.ndarray:
    """The gaps that could hide a level or a large pit."""
    middles = erode(gaps, _WIDE_CELLS)
    if not middles.any():
        return middles
    count, labels = cv2.connectedComponents(gaps.view(np.uint8), connectivity=4)
    joined = np.bincount(labels[middles], minlength=count)[labels] > 0
    return joined & dilate(middles, 2 * _WIDE_CELLS)
