"""What can be said of the cells that have no height."""

import cv2
import numpy as np

from fusion_core.focus.cells import nearest_known, square

_ENCLOSED = 0.8  # of a gap
_WIDE = 8  # cells from the middle of a gap to its edge; cliffs and most grains are narrower


def carry_outside(outside: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Where a pit's wall leaves the captured range all round, its floor is outside too.

    That floor is too far from focus to show which way it lies.
    """
    if not outside.any():
        return outside
    nearest = nearest_known(outside, found)[0]
    _, gaps = cv2.connectedComponents((~found).view(np.uint8), connectivity=4)
    lean = np.bincount(gaps.ravel(), nearest.ravel()) / np.maximum(np.bincount(gaps.ravel()), 1)
    return np.where(lean[gaps] * nearest > _ENCLOSED, nearest, outside)


def wide(gaps: np.ndarray) -> np.ndarray:
    """The gaps that could hide a level or a large pit."""
    return cv2.morphologyEx(gaps.view(np.uint8), cv2.MORPH_OPEN, square(_WIDE)).view(bool)
