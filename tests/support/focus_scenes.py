"""Small stacks with a known sharp picture, and a way to run a method on them directly."""

from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np

from fusion_core.methods import get_method
from fusion_core.methods.contract import Memo, Task
from fusion_core.model.parameters import settle
from fusion_core.model.progress import silent
from fusion_core.model.region import Region


@dataclass
class ArrayFrames:
    frames: object
    motion: None = None

    def __post_init__(self):
        self._frames = np.asarray(self.frames, np.float32)
        self.shape = self._frames.shape[1:]

    def __len__(self):
        return len(self._frames)

    def read(self, index, region=None):
        return self._frames[index][(region or Region.whole(self.shape)).slices].copy()


def run(method, frames, region=None, memo=None, progress=silent, **parameters):
    """Fuse frames of 0..1 with no survey, alignment or rounding in the way."""
    method, frames = get_method(method), ArrayFrames(frames)
    region, settings = region or Region.whole(frames.shape), settle(method.parameters, parameters)
    survey = SimpleNamespace(frames=frames)
    return method.fuse(Task(frames, region, survey, settings, memo or Memo(), progress))


def slope(shape, count, blur_per_frame=1.5, noise=0.002, seed=0):
    """A textured slope whose focus runs diagonally through the frames: sharp picture, frames."""
    rng = np.random.default_rng(seed)
    grain = cv2.GaussianBlur(rng.standard_normal(shape), (0, 0), 1.2)
    sharp = (0.5 + 0.12 * grain / grain.std()).astype(np.float32)
    rows, columns = np.indices(shape[:2])
    focus = ((3 * columns + rows) * count // (3 * shape[1] + shape[0])).clip(0, count - 1)
    blurs = np.stack(
        [sharp] + [cv2.GaussianBlur(sharp, (0, 0), blur_per_frame * k) for k in range(1, 7)]
    )
    frames = np.stack([blurs[np.abs(focus - k).clip(0, 6), rows, columns] for k in range(count)])
    return sharp, frames + noise * rng.standard_normal(frames.shape, np.float32)


def rms(difference):
    """In grey levels of 255."""
    return 255 * float(np.sqrt(np.mean(np.square(difference))))
