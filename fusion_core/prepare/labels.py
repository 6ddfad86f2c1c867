"""Scale bars, label boxes and data strips that a microscope's program has drawn into a picture.

They are pure white or black, with edges that run exactly along the rows.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from fusion_core.model.region import Region

_PURE = 0.06  # this near to white or black, which allows for JPEG's ripple
_OUTER_SHARE = 0.25  # of the rows; labels lie this near to the top or the bottom
_SHORTEST_PX = 40  # of a bar; a specimen's clipped patches are seldom straight for so long
_FILLED = 0.93  # of its bounding box; an ellipse has 0.79
_CLEAR_SHARE = 0.85  # of the row beside a label, that must be of another grey
_BLUR_PX = 2  # how far resizing or JPEG spreads a drawn edge
_BAR_ASPECT = 6  # a longer rectangle is a bar, whose text stands above or below it
_TEXT_SHARE = 0.05  # of the rows: the height of that text
_STRIP_SHARE = 0.45  # of a usual row: a data strip's has more of its ground, and a specimen's less
_LEAST_TEXT = 0.003  # of a strip; with less, it may be the mounting resin
_TEXT_CONTRAST = 0.6  # of white


def drawn_labels(grey: np.ndarray) -> np.ndarray:
    """A mask. `grey` is in 0..1."""
    drawn = np.zeros(grey.shape, bool)
    outer = int(_OUTER_SHARE * len(grey))
    if not outer:
        return drawn
    for from_border in (np.s_[:outer], np.s_[: -outer - 1 : -1]):
        for distance in (grey[from_border], 1 - grey[from_border]):  # from black, and from white
            drawn[from_border][: _strip_rows(distance)] = True
            for box in _boxes(distance < _PURE, round(_TEXT_SHARE * len(grey))):
                drawn[from_border][box.slices] = True
    return drawn


def _strip_rows(distance: np.ndarray) -> int:
    """How many of the first rows are a strip, given each pixel's distance from its ground."""
    share = np.mean(distance < _PURE, axis=1)
    ends = (share[:-_BLUR_PX] > _CLEAR_SHARE) & (share[_BLUR_PX:] < 1 - _CLEAR_SHARE)
    for end in np.flatnonzero(ends)[::-1].tolist():
        is_ground = np.median(share[: end + 1]) > _STRIP_SHARE > np.median(share[end + 1 :])
        if is_ground and np.mean(distance[: end + 1] > _TEXT_CONTRAST) > _LEAST_TEXT:
            return end + 1 + _BLUR_PX
    return 0


def _boxes(pure: np.ndarray, text_px: int) -> Iterator[Region]:
    """Opening along the rows parts a bar from its ticks, but would take a box with text apart."""
    along_rows = np.ones((1, _SHORTEST_PX + 1), np.uint8)
    for mask in (pure.view(np.uint8), cv2.morphologyEx(np.uint8(pure), cv2.MORPH_OPEN, along_rows)):
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, width, height = cv2.boundingRect(contour)
            box = Region(top, left, top + height, left + width)
            if not max(height, _SHORTEST_PX) <= width < pure.shape[1] or height < 2:
                continue
            is_filled = cv2.contourArea(contour) >= _FILLED * (width - 1) * (height - 1)
            if is_filled and _stands_clear(pure, box):
                yield box.grown(text_px if width > _BAR_ASPECT * height else _BLUR_PX, pure.shape)


def _stands_clear(pure: np.ndarray, box: Region) -> bool:
    beside = [row for row in (box.top - _BLUR_PX, box.bottom - 1 + _BLUR_PX) if row >= 0]
    if beside[-1] >= len(pure):
        return False
    return bool(pure[beside, box.left : box.right].mean(axis=1).max() < 1 - _CLEAR_SHARE)
