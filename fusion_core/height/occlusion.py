"""A lower level that shows through the blurred edge of a smooth one above it.

Seen past the edge, the lower texture is sharp but fades: at the edge half of the aperture is
blocked, so a quarter of the energy is left. A smooth surface has too little detail of its own to
outvote that.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.peaks import Peaks, find_peaks, highest
from fusion_core.height.reliability import without_specks
from fusion_core.imaging.inpaint import inpaint
from fusion_core.imaging.morphology import dilate, distance_to, erode, square
from fusion_core.imaging.smoothing import blur, rise_along
from fusion_core.parallel import both

_REACH_CELLS = 20  # the blur's radius at the station under a drop of 50 µm
_EDGE_LOG_LOSS = 0.7  # half of the energy: a little short of the edge
_OCCLUDED_LOG_LOSS = 2.0  # well past the edge, where log 4 is lost
_LOSS_PER_CELL = 0.15  # the least at which `_OCCLUDED_LOG_LOSS` is reached within the reach
_SMOOTH_CELLS = 3  # the radius of the smallest level; lone edges and scratches are narrower
_APART_SHOULDERS = 1.5  # a second peak any nearer may be the first one's flank
_LEAST_SHARE = 0.002  # of the cells; fewer are not worth another pass over the slices


class Occlusion(NamedTuple):
    peaks: Peaks  # with the upper surface's in place of the lower one's
    outline: np.ndarray  # cells that show both surfaces
    occluded: np.ndarray  # cells within the outline that show only the lower one
    possibly_occluded: np.ndarray  # those, and cells with no outline that may do so


def find_occlusion(
    curves: FocusCurves, peaks: Peaks, reliable: np.ndarray, ignored: np.ndarray
) -> Occlusion:
    """`ignored` cells do not show the specimen, so are neither a smooth level nor a texture."""
    nowhere = np.zeros_like(reliable)
    smooth = erode(~reliable & ~ignored, _SMOOTH_CELLS)
    texture = cv2.morphologyEx(blur(peaks.top, 1), cv2.MORPH_OPEN, square(_SMOOTH_CELLS))
    unblocked = cv2.dilate(np.where(ignored, texture.min(), texture), square(_REACH_CELLS))
    near_smooth = reliable & dilate(smooth, _REACH_CELLS)
    if np.mean(near_smooth & (texture < unblocked - _OCCLUDED_LOG_LOSS)) < _LEAST_SHARE:
        return Occlusion(peaks, nowhere, nowhere, nowhere)

    # The smooth surface's edge is sharp at its own height, so a line of cells has both peaks.
    apart = _APART_SHOULDERS * curves.shoulder
    in_open = reliable & (texture > unblocked - _EDGE_LOG_LOSS)
    second, lower = both(
        lambda: _second_peaks(curves, peaks, apart), lambda: inpaint(peaks.position, in_open)
    )
    distance = distance_to(smooth)
    first_is_lower = np.abs(peaks.position - lower) < apart
    second_is_lower = ~first_is_lower & (np.abs(second.position - lower) < apart)
    lower_top = blur(np.where(second_is_lower, second.top, peaks.top), 1)
    loss = unblocked - lower_top
    fading = near_smooth & (loss > _EDGE_LOG_LOSS / 2)
    two_peaks = second.prominence > curves.min_prominence
    outline = without_specks(fading & two_peaks & (first_is_lower | second_is_lower))
    swap = outline & first_is_lower
    merged = Peaks(*(np.where(swap, new, old) for new, old in zip(second, peaks, strict=True)))

    outline_distance = cv2.dilate(np.where(outline, distance, 0), square(_REACH_CELLS // 2))
    within_outline = distance < outline_distance - 1
    lower_only = fading & first_is_lower & ~outline
    occluded = lower_only & within_outline
    level = np.abs(peaks.position - lower) < curves.tolerance / 2
    gain_outwards = rise_along(blur(lower_top, 1), distance)
    loss_grows_to_edge = gain_outwards > _LOSS_PER_CELL
    faded = lower_only & level & loss_grows_to_edge & (loss > _OCCLUDED_LOG_LOSS)
    return Occlusion(merged, outline, occluded, occluded | faded)


def _second_peaks(curves: FocusCurves, first: Peaks, apart: float) -> Peaks:
    # In whole slices, which compare four times as fast.
    nearest = np.ceil(first.position - apart).astype(np.int16)
    furthest = np.floor(first.position + apart).astype(np.int16)
    elsewhere = ((index < nearest) | (index > furthest) for index in range(len(curves)))
    if curves.visible:
        elsewhere = (mask & seen for mask, seen in zip(elsewhere, curves.visible, strict=True))
    index = highest(curves.pooled, elsewhere)
    return find_peaks(curves.pooled, curves.shoulder, index, two_sided=True)
