"""From the cells' peaks to maps of the whole picture."""

from collections.abc import Callable

import cv2
import numpy as np

from fusion_core.height.cliffs import find_cliffs, find_ledges, picture_focus
from fusion_core.height.curves import Curves
from fusion_core.height.gaps import beside_dark, bridgeable, carry_outside, complete, wide
from fusion_core.height.heights import widen
from fusion_core.height.overhangs import resolve_overhangs
from fusion_core.height.peaks import Peaks
from fusion_core.height.plate import bending, fit_plate
from fusion_core.imaging.cells import spread, to_pixels, without_specks
from fusion_core.model.progress import Progress, part
from fusion_core.model.region import Region


def make_maps(
    curves: Curves,
    peaks: Peaks,
    known: np.ndarray,
    light: Callable[[int], np.ndarray],
    middle: int,
    whole: Region,
    progress: Progress,
) -> dict[str, np.ndarray]:
    """Named as a `Survey`'s fields. `light` gives a frame's grey in each cell."""
    overhangs = resolve_overhangs(curves, peaks, known, part(progress, 0, 0.5))
    peaks, faded, tolerance = overhangs.peaks, overhangs.faded, curves.tolerance
    position, strength = widen(curves, peaks, known, faded, part(progress, 0.5, 1))

    first, last = (curves.steps[[0, -1]] + (0.25, -0.25)).tolist()
    found = strength > 0
    outside = carry_outside(found * ((position > last).astype(np.int8) - (position < first)), found)
    # The edge of a wide gap may be that of a cliff whose other side is unseen.
    brink = spread(wide(~found | (outside != 0)) & ~found, 2)

    plate = fit_plate(complete(position, found) / tolerance, peaks, known & ~faded, found)
    position = np.where(outside, position, (plate * tolerance).clip(first, last))
    if (narrow := bridgeable(found, faded | (outside != 0), bending(plate))).any():
        found |= narrow & ~beside_dark(found, curves.at(plate * tolerance, light))

    # These get no height, but their own peak is still the best frame for the picture.
    doubtful = faded & ~overhangs.covered & ~found
    position = complete(np.where(doubtful, peaks.position, position), found | doubtful)
    seen = position if curves.motion is None else position.clip(*_in_view(curves, middle))

    cliff = find_cliffs(seen, tolerance)
    two_levels = cliff | brink | find_ledges(seen, tolerance) | overhangs.outline
    measured = without_specks(found & (outside == 0) & (seen == position) & ~two_levels)
    confidence = measured * np.clip(strength * 100, 1, 255).astype(np.uint8)
    return {
        "position": to_pixels(seen, whole),
        "focus": picture_focus(seen, peaks.top, cliff, tolerance, whole),
        "confidence": to_pixels(confidence, whole, cv2.INTER_NEAREST),
        "outside": to_pixels(outside.view(np.uint8), whole, cv2.INTER_NEAREST).view(np.int8),
    }


def _in_view(curves: Curves, middle: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the first and last position at which it had not drifted out of the frame."""
    everything = np.ones(curves.energy[0].shape, np.uint8)
    limits = []
    for outwards in (range(middle, -1, -1), range(middle, len(curves))):
        limit, inside = np.empty(everything.shape, np.float32), everything.copy()
        for index in outwards:
            inside &= curves.warped(everything, index, cv2.BORDER_CONSTANT)
            np.copyto(limit, curves.steps[index], "unsafe", inside.view(bool))
        limits.append(limit)
    return limits[0], limits[1]
