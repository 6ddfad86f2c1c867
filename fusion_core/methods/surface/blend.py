"""Weighted sums of the few frames around each pixel's best focus.

With the pixels sorted by best focus, those that a frame contributes to are one run. So each frame
is read once for a region, and only where it is nearly sharp. Pixels of the same focus have the same
weights, so their sums are one product of matrices.
"""

import math

import numpy as np

from fusion_core.methods.surface.weights import PHASES, nearest_weights, phase_of
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.prepare.frames import Pixels, PreparedFrames

_PIECE = 24_000  # values summed at once; their samples stay in the processor's cache


class Blender:
    """Makes one picture for each set of `weights`, which are as `blend_weights` gives them."""

    def __init__(self, frames: PreparedFrames, weights: np.ndarray) -> None:
        self._frames = frames
        reach = weights.shape[2] // 2 - 1
        phases, offsets = np.nonzero(weights.any(axis=0))
        used = phases // PHASES + offsets - reach
        # A pixel's frames follow one another, so their numbers modulo this never collide.
        self._slots = int(np.ptp(offsets)) + 1
        # (phase, picture, slot), with each frame's gain against flicker
        self._weights = np.zeros((weights.shape[1], len(weights), self._slots), np.float32)
        shares = weights[:, phases, offsets] * frames.gains[used]
        self._weights[phases, :, used % self._slots] = shares.T
        self._limits = _phase_limits(phases, used, len(frames))

    def blend(
        self,
        region: Region,
        phase: np.ndarray,
        progress: Progress,
        pixels: np.ndarray | None = None,
    ) -> np.ndarray:
        """An array (set of weights, row, column, channel), over `region` or some `pixels` of it."""
        order, starts = _sorted(phase.ravel(), len(self._weights))
        wanted = Pixels(order if pixels is None else pixels.take(order), region)
        sums = self._summed(self._samples(wanted, starts, progress), starts)
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return sums.take(places.reshape(phase.shape), axis=1)

    def _samples(self, pixels: Pixels, starts: np.ndarray, progress: Progress) -> np.ndarray:
        """An array (slot, pixel, channel). `starts` has the first pixel of each phase."""
        frames = self._frames
        shape = self._slots, len(pixels.numbers), math.prod(frames.shape[2:])
        samples = np.zeros(shape, frames.sample_type)
        for index, (begin, near, far, end) in enumerate(starts[self._limits].tolist()):
            if begin < end:
                slot = samples[index % self._slots]
                frames.sample(index, pixels, slice(begin, end), slice(near, far), slot)
                progress((index + 1) / len(frames), "Blending")
        return samples

    def _summed(self, samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """An array (set of weights, pixel, channel)."""
        slots, count, channels = samples.shape
        sums = np.empty((self._weights.shape[1], count * channels), np.float32)
        for first in range(0, count * channels, _PIECE):
            piece = np.s_[:, first : first + _PIECE]
            values = self._frames.levels.to_unit(samples.reshape(slots, -1)[piece])
            limits = (starts * channels - first).clip(0, _PIECE)
            for phase in np.flatnonzero(np.diff(limits)).tolist():
                run = np.s_[:, limits[phase] : limits[phase + 1]]
                np.matmul(self._weights[phase], values[run], out=sums[piece][run])
        return sums.reshape(-1, count, channels)


def _sorted(phase: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts the pixels by phase, and where each of `count` phases starts in it.

    Sorting numbers that hold both is faster than a stable `argsort`.
    """
    bits = len(phase).bit_length()
    both: np.ndarray = phase.astype(np.uint32 if count.bit_length() + bits < 32 else np.uint64)
    both <<= bits
    both |= np.arange(len(phase), dtype=both.dtype)
    both.sort()
    starts = np.searchsorted(both, np.arange(count + 1, dtype=both.dtype) << bits)
    return (both & (2**bits - 1)).astype(np.intp), starts


def _phase_limits(phases: np.ndarray, used: np.ndarray, count: int) -> np.ndarray:
    """For each frame, where the phases that use it begin, come near it, leave it and end.

    Frame `used[k]` has a weight at `phases[k]`.
    """
    begin, end = np.full(count, phases.max()), np.zeros(count, int)
    np.minimum.at(begin, used, phases)
    np.maximum.at(end, used, phases + 1)
    own = np.arange(count) * PHASES
    near, far = own - PHASES + 1, own + PHASES  # less than a frame away
    return np.column_stack([begin, near.clip(begin, end), far.clip(begin, end), end])


def from_nearest_frames(
    frames: PreparedFrames,
    region: Region,
    focus: np.ndarray,
    pixels: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Each of the `pixels` from the one frame nearest its `focus`, as (channel, row, column)."""
    phase = phase_of(np.rint(focus), len(frames))
    (picture,) = Blender(frames, nearest_weights(len(frames))).blend(
        region, phase, progress, pixels
    )
    return np.ascontiguousarray(np.moveaxis(picture, -1, 0))
