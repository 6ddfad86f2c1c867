"""Cliffs and ledges in the map of best focus."""

import cv2
import numpy as np

from fusion_core.imaging.grid import CELL_PX, to_pixels
from fusion_core.imaging.morphology import dilate, square
from fusion_core.model.region import Region

_JUMP = 3  # focus widths between neighbouring cells; anything steeper is a cliff
_HIGH = 7  # focus widths
_RAMP = 2  # cells


def find_cliffs(position: np.ndarray, tolerance: float) -> np.ndarray:
    """The cells on both sides of each cliff."""
    cliff = np.zeros(position.shape, bool)
    for marks, values in ((cliff, position), (cliff.T, position.T)):
        jump = np.abs(np.diff(values, axis=0)) > _JUMP * tolerance
        marks[1:] |= jump
        marks[:-1] |= jump
    return cliff


def find_ledges(position: np.ndarray, tolerance: float) -> np.ndarray:
    """The cells on a low step, where the peaks of two levels merge into one between them."""
    near, far = (cv2.morphologyEx(position, cv2.MORPH_GRADIENT, square(n)) for n in (1, 3))
    return (near > np.maximum(1.5 * tolerance, 0.7 * far)) & (far < _HIGH * tolerance)


def picture_focus(
    position: np.ndarray, top: np.ndarray, cliff: np.ndarray, tolerance: float, region: Region
) -> np.ndarray:
    """For each pixel, the focus to take the picture from.

    Beside a cliff lies the glow of its blurred edge, which a sudden change of frame cuts off in a
    seam. A ramp over the fainter side hides a narrow glow. At a high cliff it would only add blur.
    """
    if not cliff.any():
        return to_pixels(position, region)
    near = dilate(cliff, _RAMP)
    drop = cv2.morphologyEx(position, cv2.MORPH_GRADIENT, square(2 * _RAMP))
    low = near & (drop < _HIGH * tolerance)
    return _crisp(np.where(low, _ramps(position, top, near), position), cliff & ~low, region)


def _ramps(position: np.ndarray, top: np.ndarray, near: np.ndarray) -> np.ndarray:
    rise, gain = (values - cv2.blur(values, (7, 7)) for values in (position, top))
    later_is_stronger = cv2.GaussianBlur(np.sign(rise) * gain * near, (0, 0), 5) > 0
    reached = [
        np.where(later_is_stronger, cv2.dilate(position, square(n)), cv2.erode(position, square(n)))
        for n in range(_RAMP + 1)
    ]
    return np.mean(reached, axis=0)


def _crisp(position: np.ndarray, cliff: np.ndarray, region: Region) -> np.ndarray:
    """From cells to pixels, without passing through the frames between the sides of a cliff."""
    pixels = to_pixels(position, region)
    rows, columns = np.nonzero(to_pixels(cliff * np.uint8(255), region))
    cell = tuple(
        np.minimum((at + CELL_PX // 2) // CELL_PX, size - 1)
        for at, size in zip((rows, columns), position.shape, strict=True)
    )
    low, high = cv2.erode(position, square(1))[cell], cv2.dilate(position, square(1))[cell]
    # Deciding on a smoothed map rounds off the cells' staircase.
    side = to_pixels(cv2.GaussianBlur(position, (3, 3), 0.6), region)[rows, columns]
    snapped = np.where(side > (low + high) / 2, high, low)
    pixels[rows, columns] = np.where(cliff[cell], snapped, position[cell])
    return pixels
