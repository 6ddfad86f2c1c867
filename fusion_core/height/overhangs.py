"""A lower level that shows through the blurred edge of a smooth one above it.

Seen past the edge, the lower texture is sharp but fades: at the edge half of the aperture is
blocked, so a quarter of the energy is left. A smooth surface has too little detail of its own to
outvote that.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.curves import Curves
from fusion_core.height.peaks import Peaks, PeakTracker
from fusion_core.imaging.cells import fill, spread, square, without_specks
from fusion_core.model.progress import Progress

_REACH = 20  # cells over which a texture may fade
_FADING, _FADED = 0.7, 2.0  # loss of log energy, a little short of the edge and well past it


class Overhangs(NamedTuple):
    peaks: Peaks  # with the upper surface's in place of the lower one's
    outline: np.ndarray  # cells that show both surfaces
    covered: np.ndarray  # cells within the outline that show only the lower one
    faded: np.ndarray  # those, and cells with no outline that may do so


def resolve_overhangs(
    curves: Curves, peaks: Peaks, known: np.ndarray, progress: Progress
) -> Overhangs:
    none = Overhangs(peaks, *[np.zeros_like(known)] * 3)
    smooth = cv2.erode((~known).view(np.uint8), square(3)).view(bool)
    if not smooth.any():
        return none
    # Opening leaves textured areas, and takes out lone edges and scratches.
    textured = cv2.morphologyEx(_pooled(peaks.top), cv2.MORPH_OPEN, square(3))
    full, near = cv2.dilate(textured, square(_REACH)), known & spread(smooth, _REACH)
    if np.mean(near & (textured < full - _FADED)) < 0.002:
        return none

    apart = 1.5 * curves.shoulder * curves.spacing
    tracker = PeakTracker(curves, known.shape)
    for step, plane in zip(curves.steps.tolist(), curves.planes(progress), strict=True):
        tracker.add(plane, np.abs(peaks.position - step) > apart)
    second = tracker.peaks(strict=True)

    # The smooth surface's edge is sharp at its own height, so a line of cells has both peaks.
    lower = fill(peaks.position, known & (textured > full - _FADING))
    first_is_lower = np.abs(peaks.position - lower) < apart
    second_is_lower = ~first_is_lower & (np.abs(second.position - lower) < apart)
    loss = full - _pooled(np.where(second_is_lower, second.top, peaks.top))
    both = near & (second.prominence > curves.least_prominence) & (loss > _FADING / 2)
    outline = without_specks(both & (first_is_lower | second_is_lower))
    swap = outline & first_is_lower
    merged = Peaks(*(np.where(swap, new, old) for new, old in zip(second, peaks, strict=True)))

    distance = cv2.distanceTransform((~smooth).view(np.uint8), cv2.DIST_L2, 3)
    within = distance < cv2.dilate(distance * outline, square(_REACH // 2)) - 1
    lower_only = near & first_is_lower & ~outline
    covered = lower_only & within & (loss > _FADING / 2)
    level = np.abs(peaks.position - lower) < curves.tolerance / 2
    dimming = (np.array(np.gradient(_pooled(loss))) * np.gradient(distance)).sum(axis=0) < -0.15
    faded = lower_only & level & dimming & (loss > _FADED)
    return Overhangs(merged, outline, covered, covered | faded)


def _pooled(top: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(top, (5, 5), 1)
