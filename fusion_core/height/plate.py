"""A thin plate laid through the cells' heights, to even out their noise.

Each cell pulls on it by the clearness of its peak. The plate is stiff where the surface proves
smooth and limp where it bends, so rims keep their shape.
"""

import cv2
import numpy as np

from fusion_core.height.peaks import Peaks

# Lengths along Z are in focus widths.
_SCATTER = 0.1  # of a peak whose prominence is 1
_LEAST_BEND = 0.005
_KINK = 0.7  # a bend at which the slope means little
_POOLING = 1.3  # the variance, in cells, of the window in which the scan measures detail
_ROUNDS, _STEPS = 4, 10
_SETTLED = 1e-3  # what a step may still gain, in variances a cell
_ACROSS = np.array([[1, -2, 1]], np.float32)


def fit_plate(position: np.ndarray, peaks: Peaks, own: np.ndarray, found: np.ndarray) -> np.ndarray:
    """`position` is in focus widths. It is `found` from a cell's `own` peak, or by pooling."""
    prominence = np.maximum(peaks.prominence, 0.3)
    pull = np.where(own, np.square(prominence / _SCATTER), found)
    # A cell's peak is that of the detail in its window, which may lie to one side.
    offsets = [own * along * _POOLING for along in np.gradient(np.log(prominence))]
    plate = position
    for _ in range(_ROUNDS):
        bend = bending(plate)
        slopes = (_lasting(along) for along in np.gradient(plate))
        aside = sum(offset * slope for offset, slope in zip(offsets, slopes, strict=True))
        wanted = position - aside / (1 + bend / _KINK**2)
        plate = _settled(plate, wanted, pull, 1 / (bend + _LEAST_BEND**2))
    return plate


def bending(plate: np.ndarray) -> np.ndarray:
    """The mean square of the curvature around each cell."""
    across, down = _curvatures(plate)
    return cv2.GaussianBlur(np.square(across + down), (15, 15), 2.5)


def _lasting(slope: np.ndarray) -> np.ndarray:
    """The median over 15 cells, to which a ledge adds nothing."""
    coarse = cv2.medianBlur(np.ascontiguousarray(cv2.blur(slope, (3, 3))[1::3, 1::3]), 5)
    return cv2.resize(coarse, slope.shape[::-1])


def _curvatures(plate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    across, down = cv2.filter2D(plate, -1, _ACROSS), cv2.filter2D(plate, -1, _ACROSS.T)
    across[:, 0] = across[:, -1] = down[0] = down[-1] = 0  # the plate's edges are free
    return across, down


def _settled(
    plate: np.ndarray, wanted: np.ndarray, pull: np.ndarray, stiffness: np.ndarray
) -> np.ndarray:
    """Conjugate gradients towards the balance of pull and stiffness."""

    def force(shape: np.ndarray) -> np.ndarray:
        total = pull * shape
        for curvature, kernel in zip(_curvatures(shape), (_ACROSS, _ACROSS.T), strict=True):
            curvature *= stiffness
            total += cv2.filter2D(curvature, -1, kernel, borderType=cv2.BORDER_CONSTANT)
        return total

    give, left = 1 / (pull + 12 * stiffness), pull * wanted - force(plate)
    direction, before = np.zeros_like(plate), np.inf
    for _ in range(_STEPS):
        nudge = give * left
        if (size := float(np.vdot(left, nudge))) < _SETTLED * plate.size:
            break
        direction, before = cv2.scaleAdd(direction, size / before, nudge), size
        answer = force(direction)
        length = size / float(np.vdot(direction, answer))
        plate, left = cv2.scaleAdd(direction, length, plate), cv2.scaleAdd(answer, -length, left)
    return plate
