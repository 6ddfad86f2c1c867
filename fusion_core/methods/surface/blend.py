"""Weighted sums of the few frames around each pixel's best focus.

With the pixels sorted by best focus, those that a frame contributes to are one run. So each frame
is read once for a region, and only where it is nearly sharp. Neighbours mostly have about the same
focus, and are then sorted and fetched together, as a segment of a row.
"""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.methods.surface.weights import PHASES
from fusion_core.model.progress import CancelCheck, Progress
from fusion_core.model.region import Region
from fusion_core.prepare.frames import INTERPOLATION, PreparedFrames, Sampler, Segments, in_segments

_SEGMENT_PX = 8  # fetched about as fast as one pixel; longer ones fit fewer slopes
_PIECE = 600_000  # pixels; in shorter calls, threads wait more for the GIL than the cache saves
_CODES = 256  # the size of a table of OpenCV's; one frame's run holds fewer phases


class Blender:
    """Makes one picture for each set of `weights`, which are as `blend_weights` gives them."""

    def __init__(self, frames: PreparedFrames, weights: np.ndarray) -> None:
        self._frames = frames
        self._shape = math.prod(frames.shape[2:]), len(weights)
        self._tables, self._keys = _shares(weights, len(frames))

    def blend(
        self,
        region: Region,
        phase: np.ndarray,
        check: CancelCheck,
        pixels: np.ndarray | None = None,
    ) -> np.ndarray:
        """An array (channel, set of weights, row, column), over `region` or some `pixels` of it."""
        moved = self._frames.motion is not None
        # A moved frame's interpolation goes by the segment, and must not depend on where crops cut.
        most_apart = 0 if moved else 1
        groups = [
            _Group(phase.ravel(), cut, pixels, region.shape[1], self._shape, self._keys)
            for cut in _split(phase.ravel(), pixels is None, most_apart)
            if len(cut.numbers)
        ]
        for index, tables in enumerate(self._tables):
            if users := [group for group in groups if group.uses[index]]:
                sampler = self._frames.sampler(index, region)
                for group in users:
                    group.add(index, tables, sampler, moved)
                check()
        pictures = np.empty((*self._shape, phase.size), np.float32)
        for group in groups:
            group.put(pictures)
        return pictures.reshape(*self._shape, *phase.shape)


class _Cut(NamedTuple):
    """Segments of one length."""

    length: int
    numbers: np.ndarray
    keys: np.ndarray  # twice the sharpest frame, and 1 more if some pixels have the next frame


def _split(phase: np.ndarray, together: bool, most_apart: int) -> list[_Cut]:
    """Whole segments, if the pixels lie `together`, and the pixels that fit into none.

    The sharpest frames of a segment's pixels are `most_apart` at most.
    """
    if not together:
        return [_Cut(1, np.arange(len(phase)), phase // PHASES * 2)]
    rows = in_segments(phase, _SEGMENT_PX)
    first, last = (reduce(extreme, rows.T) // PHASES for extreme in (np.minimum, np.maximum))
    fits = last - first <= most_apart
    steep = (np.flatnonzero(~fits)[:, None] * _SEGMENT_PX + np.arange(_SEGMENT_PX)).ravel()
    alone = np.concatenate([steep, np.arange(rows.size, len(phase))])
    return [
        _Cut(_SEGMENT_PX, np.flatnonzero(fits), (first + last)[fits]),
        _Cut(1, alone, phase.take(alone) // PHASES * 2),
    ]


def _shares(weights: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """How much each of `count` frames counts in each picture.

    The tables (frame, picture, code) hold the weight for each phase modulo `_CODES`. The keys
    (frame, picture, 2) are the range of the segments' keys in which it is not zero.
    """
    reach = weights.shape[2] // 2 - 1
    frames = np.arange(count)[:, None]
    offsets = np.arange(-(reach + 1) * PHASES, (reach + 1) * PHASES)
    phases = frames * PHASES + offsets
    exists = (phases >= 0) & (phases < weights.shape[1])
    shares = weights[:, np.where(exists, phases, 0), reach - offsets // PHASES] * exists
    tables = np.zeros((len(weights), count, _CODES), np.float32)
    tables[:, frames, phases % _CODES] = shares
    sharpest = phases // PHASES
    first = np.where(shares != 0, sharpest, count).min(axis=2)
    last = np.where(shares != 0, sharpest, -1).max(axis=2)
    keys = np.stack([2 * first - 1, 2 * last + 2], axis=2).astype(np.int32)
    return tables.swapaxes(0, 1), keys.swapaxes(0, 1)


class _Group:
    """Segments of one length, sorted by focus, and their sums so far."""

    def __init__(
        self,
        phase: np.ndarray,
        cut: _Cut,
        pixels: np.ndarray | None,
        width: int,
        shape: tuple[int, int],
        frame_keys: np.ndarray,
    ) -> None:
        # In one byte, as far as that holds them, the sort needs only one pass.
        order = np.argsort(cut.keys.astype(np.min_scalar_type(cut.keys.max())), kind="stable")
        self._numbers = cut.numbers.take(order)
        sources = self._numbers if pixels is None else pixels.take(self._numbers)
        self._segments = Segments(sources, cut.length, width)
        in_order = in_segments(phase, cut.length).take(self._numbers, axis=0)
        self._codes = in_order.astype(np.uint8).reshape(1, -1)  # the phase modulo _CODES
        self._sums = np.zeros((*shape, 1, in_order.size), np.float32)
        self._keys = cut.keys.take(order).astype(np.int32)
        # (frame, picture, 2): the sorted segments that a frame counts for
        self._runs = np.searchsorted(self._keys, frame_keys)
        self.uses = np.ptp(self._runs, axis=(1, 2)) > 0

    def add(self, index: int, tables: np.ndarray, sampler: Sampler, moved: bool) -> None:
        """Add a frame's share."""
        runs, length = self._runs[index].tolist(), self._segments.length
        for start, stop, interpolation in self._pieces(index, moved):
            values = sampler(self._segments, slice(start, stop), interpolation)
            channels = np.ascontiguousarray(values.T)[:, None]
            for picture, (first, last) in enumerate(runs):
                first, last = max(first, start) * length, min(last, stop) * length
                if first >= last:
                    continue
                share = cv2.LUT(self._codes[:, first:last], tables[picture])
                pieces = channels[:, :, first - start * length : last - start * length]
                for piece, sums in zip(pieces, self._sums[:, picture], strict=True):
                    cv2.accumulateProduct(piece, share, sums[:, first:last])

    def _pieces(self, index: int, moved: bool) -> Iterator[tuple[int, int, int]]:
        """The runs of segments that a frame counts for, and how to interpolate it there.

        A frame or more from its focus it has little fine detail to lose, and linear interpolation
        is four times as fast.
        """
        begin, end = int(self._runs[index].min()), int(self._runs[index].max())
        parts = [(begin, end, INTERPOLATION)]
        if moved:
            near_keys = np.array([2 * index - 2, 2 * index + 1], np.int32)
            near, far = np.searchsorted(self._keys, near_keys).clip(begin, end).tolist()
            linear = cv2.INTER_LINEAR
            parts = [(begin, near, linear), (near, far, INTERPOLATION), (far, end, linear)]
        most = _PIECE // self._segments.length
        for first, last, interpolation in parts:
            for start in range(first, last, most):
                yield start, min(start + most, last), interpolation

    def put(self, pictures: np.ndarray) -> None:
        """Write the sums to their places in flat pictures (channel, set of weights, pixel)."""
        length = self._segments.length
        segment = np.dtype((np.void, length * pictures.itemsize))  # which NumPy moves as one
        for picture in np.ndindex(pictures.shape[:2]):
            places = in_segments(pictures[picture], length).view(segment).ravel()
            places[self._numbers] = self._sums[picture].view(segment).ravel()


def from_nearest_frames(
    frames: PreparedFrames,
    region: Region,
    focus: np.ndarray,
    pixels: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Each of the `pixels` from the one frame nearest its `focus`, as (channel, row, column)."""
    nearest = np.rint(focus.ravel()).clip(0, len(frames) - 1).astype(np.uint16)
    order = np.argsort(nearest, kind="stable")
    values = np.empty((len(order), math.prod(frames.shape[2:])), np.float32)
    segments = Segments(pixels.take(order), 1, region.shape[1])
    for index, (start, stop) in enumerate(pairwise([0, *np.bincount(nearest).cumsum().tolist()])):
        if stop > start:
            sampler = frames.sampler(index, region)
            values[order[start:stop]] = sampler(segments, slice(start, stop), INTERPOLATION)
        progress((index + 1) / len(frames), "Blending")
    return np.ascontiguousarray(values.T).reshape(-1, *focus.shape)
