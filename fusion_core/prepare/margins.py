"""Blank margins that another program's alignment, or a round field stop, leaves in a frame."""

import cv2
import numpy as np

from fusion_core.imaging.morphology import dilate

_BLANK_SHARE = 0.2  # of one side; a rotated frame's margin covers about half
_LEAST_PICTURE = 0.6  # of the frame; a round field stop that touches the sides leaves 0.79
_FILLED = 0.98  # a margin's edge is convex, while a dark background reaches into the subject
_EDGE_PX = 4  # optics spread an edge over about so many pixels, and a program over none
_ABRUPT_SHARE = 0.6  # of the light beyond that, which the first pixel beside a margin has
_MOST_ZEROS = 0.01  # of the rest; with more, the picture is a drawing in black and white
_STOP_SHARE = 0.3  # of the middle's light; a lens darkens its corners less
_STOP_SIDE_PX = 256  # a field stop is looked for at this size
_STOP_BLUR_PX = 5  # and its edge is blurred by about so many of those pixels
_ROUND = 0.93  # of the smallest circle around it, within the picture


def picture_outline(grey: np.ndarray) -> np.ndarray | None:
    """The (x, y) corners of the convex area inside a margin of zeros; None if there is none."""
    if not _has_blank_side(grey):
        return None
    picture = (grey != 0).view(np.uint8)
    picture_area = cv2.countNonZero(picture)
    if picture_area < _LEAST_PICTURE * grey.size:
        return None
    contours, _ = cv2.findContours(picture, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(contours, key=cv2.contourArea)
    hull = cv2.convexHull(largest)
    return hull[:, 0] if cv2.contourArea(largest) > _FILLED * cv2.contourArea(hull) else None


def blank_ground(grey: np.ndarray) -> np.ndarray:
    """A mask of the zeros along the border that a program has put there, as beside a mosaic."""
    if not _has_blank_side(grey):
        return np.zeros(grey.shape, bool)
    blank = _reaching_border(grey == 0)
    first, farther = (grey[dilate(blank, px) & ~dilate(blank, px - 1)] for px in (1, _EDGE_PX))
    is_abrupt = farther.size and np.median(first) > _ABRUPT_SHARE * np.median(farther)
    is_ground = is_abrupt and np.mean(grey[~blank] == 0) < _MOST_ZEROS
    return dilate(blank, 1) if is_ground else np.zeros_like(blank)


def black_corners(grey: np.ndarray) -> np.ndarray:
    """A mask of the corners that rotating a picture has left. Their edge may be soft."""
    outline = None if grey[[0, 0, -1, -1], [0, -1, 0, -1]].any() else picture_outline(grey)
    if outline is None:
        return np.zeros(grey.shape, bool)
    return dilate(cv2.fillConvexPoly(np.zeros(grey.shape, np.uint8), outline, 1) == 0, 2)


def field_stop(grey: np.ndarray) -> np.ndarray:
    """A mask of the dark corners around a round field of view."""
    scale = _STOP_SIDE_PX / max(grey.shape)
    size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size, interpolation=cv2.INTER_LINEAR)
    outside = _reaching_border(small < _STOP_SHARE * np.quantile(small, 0.75))
    if not outside[[0, 0, -1, -1], [0, -1, 0, -1]].all() or outside.all():
        return np.zeros(grey.shape, bool)
    (x, y), radius = cv2.minEnclosingCircle(cv2.findNonZero(np.uint8(~outside)))
    rows, columns = np.ogrid[: len(small), : small.shape[1]]
    distance = np.hypot(rows - y, columns - x).astype(np.float32)
    if np.mean(~outside[distance < radius]) < _ROUND:
        return np.zeros(grey.shape, bool)
    return cv2.resize(distance, grey.shape[::-1]) > radius - _STOP_BLUR_PX


def _has_blank_side(grey: np.ndarray) -> bool:
    sides = grey[0], grey[-1], grey[:, 0], grey[:, -1]
    return any(np.count_nonzero(side) <= (1 - _BLANK_SHARE) * len(side) for side in sides)


def _reaching_border(mask: np.ndarray) -> np.ndarray:
    _, labels = cv2.connectedComponents(np.pad(mask, 1, constant_values=True).view(np.uint8))
    return labels[1:-1, 1:-1] == labels[0, 0]
