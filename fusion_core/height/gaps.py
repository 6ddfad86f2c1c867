"""What can be said of the cells that have no height."""

import cv2
import numpy as np

from fusion_core.imaging.cells import fill, spread, square

_ENCLOSED = 0.8  # of a gap
_NARROW = 3  # cells from the middle of a gap to its edge: about the blur of the heights themselves
_WIDE = 8  # likewise; cliffs and most grains are narrower
_EVEN = 0.15  # focus widths of curvature
_DIM = 0.6  # of the light around


def complete(position: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A position for every cell: its neighbour's beside a known cell, and smooth further away."""
    if known.all() or not known.any():
        return position if known.any() else np.full_like(position, np.median(position))
    nearest, distance = _nearest_known(position, known)
    return fill(nearest, distance < 2.5)


def carry_outside(outside: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Where a pit's wall leaves the captured range all round, its floor is outside too.

    That floor is too far from focus to show which way it lies.
    """
    if not outside.any():
        return outside
    nearest = _nearest_known(outside, found)[0]
    _, gaps = cv2.connectedComponents((~found).view(np.uint8), connectivity=4)
    lean = np.bincount(gaps.ravel(), nearest.ravel()) / np.maximum(np.bincount(gaps.ravel()), 1)
    return np.where(lean[gaps] * nearest > _ENCLOSED, nearest, outside)


def bridgeable(found: np.ndarray, barred: np.ndarray, bend: np.ndarray) -> np.ndarray:
    """Narrow gaps in an even surface, such as lie in the glow of a grain boundary."""
    depth = cv2.distanceTransform((~found).view(np.uint8), cv2.DIST_L2, 3)
    return ~found & ~spread(barred | (depth > _NARROW), _NARROW + 1) & (bend < _EVEN**2)


def beside_dark(found: np.ndarray, light: np.ndarray) -> np.ndarray:
    """A dark gap may be a hole, however narrow."""
    usual, weight = (cv2.blur(each, (25, 25)) for each in (light * found, found * np.float32(1)))
    return spread(~found & (light * weight < _DIM * usual), _NARROW)


def wide(gaps: np.ndarray) -> np.ndarray:
    """The gaps that could hide a level or a large pit."""
    middles = cv2.erode(gaps.view(np.uint8), square(_WIDE)).view(bool)
    count, labels = cv2.connectedComponents(gaps.view(np.uint8), connectivity=4)
    joined = np.bincount(labels[middles], minlength=count)[labels] > 0
    return joined & spread(middles, 2 * _WIDE)


def _nearest_known(values: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the value of the nearest known one, and how far away that is."""
    distance, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values[known][nearest - 1], distance
