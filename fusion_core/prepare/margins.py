"""Blank margins that another program's alignment, or a round field stop, leaves in a frame."""

import cv2
import numpy as np

_BLANK_SHARE = 0.2  # of one side; a rotated frame's margin covers about half
_LEAST_PICTURE = 0.6  # of the frame; a round field stop that touches the sides leaves 0.79
_FILLED = 0.98  # a margin's edge is convex, while a dark background reaches into the subject


def picture_outline(grey: np.ndarray) -> np.ndarray | None:
    """The (x, y) corners of the convex area inside a margin of zeros; None if there is none."""
    sides = grey[0], grey[-1], grey[:, 0], grey[:, -1]
    if all(np.count_nonzero(side) > (1 - _BLANK_SHARE) * len(side) for side in sides):
        return None
    picture = (grey != 0).view(np.uint8)
    picture_area = cv2.countNonZero(picture)
    if picture_area < _LEAST_PICTURE * grey.size:
        return None
    contours, _ = cv2.findContours(picture, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(contours, key=cv2.contourArea)
    hull = cv2.convexHull(largest)
    return hull[:, 0] if cv2.contourArea(largest) > _FILLED * cv2.contourArea(hull) else None
