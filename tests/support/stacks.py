"""Small rendered stacks with a known answer, from the benchmark's own optics."""

from functools import cache

import cv2
import numpy as np

from tests.benchmarks.make_stack import Rendered, render
from tests.support.renders import once


@once
def rendered(scene="pit", size=384, frames=24, **faults) -> Rendered:
    stack = render(scene, size, frames, **faults)
    return stack._replace(frames=np.stack(list(stack.frames)))


@cache
def overhang(grey=170, texture=0.0, drop=18):
    """A smooth square, rows and columns 120 to 260, sharp in frame 6, over a rough floor."""
    rng = np.random.default_rng(1)
    rough, fine = (cv2.GaussianBlur(rng.standard_normal((384, 384)), (0, 0), 1.2) for _ in "ab")
    solid = np.zeros((384, 384))
    solid[120:260, 120:260] = 1
    floor, top = 100 + 90 * rough, solid * (grey + 4 * texture * fine)

    def blur(picture, defocus):
        return cv2.GaussianBlur(picture, (0, 0), np.hypot(0.75 * defocus, 0.6))

    frames = [
        blur(top, k - 6) + (1 - blur(solid, k - 6)) * blur(floor, k - 6 - drop)
        for k in range(drop + 12)
    ]
    return np.rint(frames + rng.normal(0, 1.5, np.shape(frames))).clip(0, 255).astype(np.uint8)


def rms(error):
    """Leaving out the border, and NaN."""
    return float(np.sqrt(np.nanmean(np.square(error[16:-16, 16:-16], dtype=float))))
