"""From a scan to the height map."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from fusion_core.focus.cells import CELL_PX, to_pixels, without_specks
from fusion_core.focus.cliffs import complete, find_cliffs, find_ledges, picture_focus
from fusion_core.focus.curves import Curves
from fusion_core.focus.gaps import carry_outside, wide
from fusion_core.focus.heights import believed, recentred, widen
from fusion_core.focus.overhangs import resolve_overhangs
from fusion_core.focus.peaks import Peaks, find_peaks
from fusion_core.focus.scan import Scan
from fusion_core.pixels import Levels
from fusion_core.prepare.alignment import find_motion, relative_to
from fusion_core.prepare.flicker import flicker_gains
from fusion_core.prepare.frames import PreparedFrames
from fusion_core.prepare.strays import find_strays
from fusion_core.progress import Progress, part
from fusion_core.region import Region
from fusion_core.stack import Source, Stack


@dataclass(frozen=True, eq=False)
class Survey:
    """What the first pass found. The maps have the frames' rows and columns."""

    frames: PreparedFrames
    width: float  # of a typical focus curve, as a standard deviation in frames
    strays: list[int]  # the frames of the original stack that `frames` leaves out
    unmatched: list[int]  # those of `frames` that show nothing like the frame before
    position: np.ndarray  # of best focus, in steps from the first frame; filled everywhere
    focus: np.ndarray  # the same, but shaped at cliffs for a picture without seams
    confidence: np.ndarray  # uint8; 0 where `position` is only a guess
    outside: np.ndarray  # int8: -1 where best focus lies before the first frame, 1 after the last

    def sharpest(self, region: Region) -> np.ndarray:
        """Each pixel's best focus as a frame index, between frames too."""
        return _as_index(self.focus[region.slices], self.frames.stack)

    def warnings(self, stack: Stack) -> tuple[str, ...]:
        def names(frames: Iterable[Source]) -> str:
            return ", ".join(Path(frame.name).name for frame in frames)

        found = []
        if strays := names(stack.frames[k] for k in self.strays):
            found.append(f"Left out, as dark or out of sequence: {strays}.")
        if lost := names(self.frames.stack.frames[k] for k in self.unmatched[:5]):
            found.append(f"Could not be aligned with the frame before, so may be doubled: {lost}.")
        outside, confidence = (
            each[::CELL_PX, ::CELL_PX] for each in (self.outside, self.confidence)
        )
        for end, sign in (("first", -1), ("last", 1)):
            if (share := np.mean(outside == sign)) >= 0.01:
                found.append(
                    f"{share:.0%} of the surface or more lies at or beyond the {end} frame, "
                    "so it has no height."
                )
        if (share := np.mean(wide(confidence == 0) & (outside == 0))) >= 0.03:
            found.append(
                f"{share:.0%} of the surface or more is sharp in no frame, so it has no height. "
                "It is featureless, or lies beyond the captured range."
            )
        return tuple(found)


def make_survey(stack: Stack, scan: Scan, align: bool, progress: Progress) -> Survey:
    levels = Levels.between(*scan.extremes, stack.dtype)
    strays = find_strays(scan.signatures, levels.black)
    middle = len(stack) // 2 - sum(index < len(stack) // 2 for index in strays)
    if strays:
        stack = stack.only([index for index in range(len(stack)) if index not in strays])
        scan.leave_out(strays)
    gains = flicker_gains(np.mean(scan.signatures, axis=(1, 2)) - levels.black)
    curves = Curves(scan.energy, np.array(stack.steps, float), gains)
    peaks = find_peaks(curves, part(progress, 0, 0.3))
    known = believed(peaks, curves)
    unmatched: list[int] = []
    if align:
        sharpest, checking = _as_index(peaks.position, stack), part(progress, 0.3, 0.6)
        motion, unmatched = find_motion(
            scan.thumbnails, curves.steps, sharpest, known, curves.width, checking
        )
        if motion is not None:
            curves = replace(curves, motion=relative_to(motion, middle))
            peaks = find_peaks(curves, part(progress, 0.6, 0.8))
            known = believed(peaks, curves)
    frames = PreparedFrames(stack, levels, scan.hot_pixels, scan.gain, gains, curves.motion)
    maps = _maps(curves, peaks, known, middle, Region.whole(stack.shape), part(progress, 0.8, 1))
    return Survey(frames, curves.width, strays, unmatched, **maps)


def _maps(
    curves: Curves, peaks: Peaks, known: np.ndarray, middle: int, whole: Region, progress: Progress
) -> dict[str, np.ndarray]:
    """From the cells' peaks to the survey's maps."""
    overhangs = resolve_overhangs(curves, peaks, known, part(progress, 0, 0.5))
    peaks = recentred(overhangs.peaks, known, curves.tolerance)
    position, strength = widen(curves, peaks, known, overhangs.faded, part(progress, 0.5, 1))
    found, ends = strength > 0, curves.steps[[0, -1]] + np.array([0.25, -0.25])
    outside = found * ((position > ends[1]).astype(np.int8) - (position < ends[0]))
    outside = carry_outside(outside, found)
    # These get no height, but their own peak is still the best frame for the picture.
    doubtful = overhangs.faded & ~overhangs.covered & ~found
    position = complete(np.where(doubtful, peaks.position, position), found | doubtful)
    seen = position if curves.motion is None else position.clip(*_in_view(curves, middle))

    cliff = find_cliffs(seen, curves.tolerance)
    two_levels = cliff | find_ledges(seen, curves.tolerance) | overhangs.outline
    measured = without_specks(found & (outside == 0) & (seen == position) & ~two_levels)
    confidence = measured * np.clip(strength * 100, 1, 255).astype(np.uint8)
    return {
        "position": to_pixels(seen, whole),
        "focus": picture_focus(seen, peaks.top, cliff, curves.tolerance, whole),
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


def _as_index(position: np.ndarray, stack: Stack) -> np.ndarray:
    if np.array_equal(stack.steps, range(len(stack))):
        return position
    return np.interp(position, stack.steps, range(len(stack))).astype(np.float32)
