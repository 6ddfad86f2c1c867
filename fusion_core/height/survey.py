"""From a scan to the height map."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fusion_core.height.curves import Curves
from fusion_core.height.gaps import wide
from fusion_core.height.heights import believed
from fusion_core.height.maps import make_maps
from fusion_core.height.peaks import find_peaks
from fusion_core.height.scan import Scan
from fusion_core.imaging.cells import CELL_PX
from fusion_core.imaging.pixels import Levels
from fusion_core.model.notes import warning
from fusion_core.model.progress import Progress, part
from fusion_core.model.region import Region
from fusion_core.model.stack import Source, Stack
from fusion_core.prepare.alignment import find_motion, relative_to
from fusion_core.prepare.flicker import flicker_gains
from fusion_core.prepare.frames import PreparedFrames
from fusion_core.prepare.outlier_frames import find_strays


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
        def names(frames: Iterable[Source]) -> list[str]:
            return [Path(frame.name).name for frame in frames]

        found = []
        if strays := names(stack.frames[k] for k in self.strays):
            found.append(warning("frames_rejected", files=strays))
        if lost := names(self.frames.stack.frames[k] for k in self.unmatched):
            found.append(warning("frames_unaligned", files=lost))
        outside, confidence = (
            each[::CELL_PX, ::CELL_PX] for each in (self.outside, self.confidence)
        )
        for code, sign in (("beyond_first_frame", -1), ("beyond_last_frame", 1)):
            if (share := np.mean(outside == sign)) >= 0.01:
                found.append(warning(code, share=float(share)))
        if (share := np.mean(wide(confidence == 0) & (outside == 0))) >= 0.03:
            found.append(warning("never_sharp", share=float(share)))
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
    whole, light = Region.whole(stack.shape), lambda k: scan.thumbnails[k] - levels.black
    maps = make_maps(curves, peaks, known, light, middle, whole, part(progress, 0.8, 1))
    return Survey(frames, curves.width, strays, unmatched, **maps)


def _as_index(position: np.ndarray, stack: Stack) -> np.ndarray:
    if np.array_equal(stack.steps, range(len(stack))):
        return position
    return np.interp(position, stack.steps, range(len(stack))).astype(np.float32)
