"""Notice a pit whose floor lies so far below a stack that no frame shows a trace of it."""

import cv2
import numpy as np

from fusion_core.imaging.pixels import luminance
from hardware.acquisition.tiling import OVERLAP

_LEAST_RADIUS_CELLS = 4  # a narrower gap is a scratch or an inclusion
_EMPTY_MIDDLE = 0.6  # of a gap's greatest width; the wall round a floor leaves none at its middle
_DARK_SHARE = 0.75  # of the measured surface's brightness; polish has no heights either, but shines


def has_hollow(is_measured: np.ndarray, frame: np.ndarray) -> bool:
    """Whether the survey's cells have a wide, dark gap with no height in its middle.

    One that hardly reaches into the tile may be only a wall, and is left to the next tile.
    """
    rows, columns = is_measured.shape
    brightness = cv2.resize(luminance(frame), (columns, rows), interpolation=cv2.INTER_AREA)
    dark_below = _DARK_SHARE * np.median(brightness[is_measured])
    gaps = (~is_measured).astype(np.uint8)
    to_height = cv2.distanceTransform(gaps, cv2.DIST_L2, cv2.DIST_MASK_5)
    _, labels, _, middles = cv2.connectedComponentsWithStats(gaps)
    down, across = (round(side * OVERLAP / 2) for side in (rows, columns))
    own = np.s_[down : rows - down, across : columns - across]
    for label in np.unique(labels[own][to_height[own] >= _LEAST_RADIUS_CELLS]):
        gap, (column, row) = labels == label, np.rint(middles[label]).astype(int)
        is_empty = to_height[row, column] >= _EMPTY_MIDDLE * to_height[gap].max()
        if is_empty and np.median(brightness[gap]) < dark_below:
            return True
    return False
