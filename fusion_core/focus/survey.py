"""From a scan to the height map."""

from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.focus.cells import fill, to_pixels
from fusion_core.focus.peaks import PeakTracker
from fusion_core.focus.scan import Scan
from fusion_core.pixels import Levels
from fusion_core.prepare.flicker import flicker_gains
from fusion_core.prepare.frames import PreparedFrames
from fusion_core.progress import Progress
from fusion_core.region import Region
from fusion_core.stack import Stack


@dataclass(frozen=True, eq=False)
class Survey:
    """What the first pass found. The maps have the frames' rows and columns."""

    frames: PreparedFrames
    position: np.ndarray  # of best focus, in steps from the first frame; filled everywhere
    confidence: np.ndarray  # uint8; 0 where `position` is only a guess
    outside: np.ndarray  # int8: -1 where best focus lies before the first frame, 1 after the last
    width: float  # of a typical focus curve, as a standard deviation in steps

    def sharpest(self, region: Region) -> np.ndarray:
        """Each pixel's best focus as a frame index, between frames too."""
        position, steps = self.position[region.slices], self.frames.stack.steps
        if np.array_equal(steps, range(len(steps))):
            return position
        return np.interp(position, steps, range(len(steps))).astype(np.float32)


def make_survey(stack: Stack, scan: Scan, align: bool, progress: Progress) -> Survey:
    levels = Levels.between(*scan.extremes, stack.dtype)
    gains = flicker_gains(np.array(scan.brightness) - levels.black)
    frames = PreparedFrames(stack, levels, scan.hot_pixels, scan.gain, gains, None)
    planes = (
        cv2.log(cv2.GaussianBlur(scan.energy[k], (0, 0), 1.5) * gains[k] ** 2 + 1e-3)
        for k in range(len(scan))
    )
    tracker = PeakTracker(next(planes))
    for plane in planes:
        tracker.add(plane)
    peaks = tracker.peaks(np.array(stack.steps, float))
    known = peaks.prominence > (0.9 if len(scan) > 8 else 0)
    whole = Region.whole(stack.shape)
    progress(1, "Finding heights")
    return Survey(
        frames,
        to_pixels(fill(peaks.position, known), whole),
        to_pixels(known * np.uint8(255), whole, cv2.INTER_NEAREST),
        np.zeros(whole.shape, np.int8),
        1.3,
    )
