"""Weighted sums of the few frames around each pixel's best focus.

With the pixels sorted by best focus, those that a frame contributes to are one run. So each frame
is read once, and only where it is nearly sharp. Neighbours mostly have about the same focus, and
are then sorted and fetched together, as a segment of a row.
"""

import math
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.methods.surface.weights import PHASES
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.parallel import all_in_parallel, in_parallel
from fusion_core.prepare.frames import PreparedFrames, Sampler, in_segments

_SEGMENT_PX = 8  # fetched about as fast as one pixel; longer ones fit fewer slopes
_PIECE = 200_000  # pixels; they stay in the processor's cache, and threads seldom wait for the GIL
_CODES = 256  # the size of a table of OpenCV's; one frame's run holds fewer phases


def blend(
    frames: PreparedFrames,
    region: Region,
    phase: np.ndarray,
    weights: np.ndarray,
    progress: Progress,
    pixels: np.ndarray | None = None,
) -> np.ndarray:
    """An array (channel, set of weights, row, column), over `region` or some `pixels` of it."""
    shape = math.prod(frames.shape[2:]), len(weights)
    groups = [
        _Group(phase.ravel(), segments, pixels, shape)
        for segments in _split(phase.ravel(), together=pixels is None)
        if len(segments.numbers)
    ]

    def contributions(index: int) -> list[tuple[_Group, _Contribution]]:
        shares = _shares_of(index, weights)
        if not (users := [group for group in groups if group.uses(shares)]):
            return []
        sampler = frames.sampler(index, region)
        return [(group, group.contribution(shares, sampler)) for group in users]

    for index, found in enumerate(in_parallel(contributions, range(len(frames)))):
        for group, contribution in found:
            group.add(contribution)
        progress((index + 1) / len(frames), "Blending")

    pictures = np.empty((*shape, phase.size), np.float32)

    def unsort(picture: tuple[int, ...]) -> None:
        for group in groups:
            group.put(picture, pictures[picture])

    all_in_parallel(unsort, np.ndindex(shape))
    return pictures.reshape(*shape, *phase.shape)


class _Segments(NamedTuple):
    length: int
    numbers: np.ndarray
    keys: np.ndarray  # twice the sharpest frame, and 1 more if some pixels have the next frame


def _split(phase: np.ndarray, together: bool) -> list[_Segments]:
    """Whole segments, if the pixels lie `together`, and the pixels that fit into none."""
    if not together:
        return [_Segments(1, np.arange(len(phase)), phase // PHASES * 2)]
    rows = in_segments(phase, _SEGMENT_PX)
    first, last = (reduce(extreme, rows.T) // PHASES for extreme in (np.minimum, np.maximum))
    fits = last - first <= 1
    steep = (np.flatnonzero(~fits)[:, None] * _SEGMENT_PX + np.arange(_SEGMENT_PX)).ravel()
    alone = np.concatenate([steep, np.arange(rows.size, len(phase))])
    return [
        _Segments(_SEGMENT_PX, np.flatnonzero(fits), (first + last)[fits]),
        _Segments(1, alone, phase.take(alone) // PHASES * 2),
    ]


class _Shares(NamedTuple):
    """How much one frame counts in each picture."""

    tables: np.ndarray  # the weight for each phase, modulo `_CODES`
    keys: np.ndarray  # (picture, 2): the range of the segments' keys in which it is not zero


def _shares_of(index: int, weights: np.ndarray) -> _Shares:
    reach = weights.shape[2] // 2 - 1
    first, stop = (index - reach - 1) * PHASES, (index + reach + 1) * PHASES
    phases = np.arange(max(first, 0), min(stop, weights.shape[1]))
    tables = np.zeros((len(weights), _CODES), np.float32)
    tables[:, phases % _CODES] = shares = weights[:, phases, index - phases // PHASES + reach]
    used = [phases[own != 0] // PHASES for own in shares]
    return _Shares(tables, np.array([(2 * each[0] - 1, 2 * each[-1] + 2) for each in used]))


class _Contribution(NamedTuple):
    tables: np.ndarray
    runs: np.ndarray  # (picture, 2): the sorted pixels that the frame counts for
    values: np.ndarray  # (channel, 1, pixel), from the first of those


class _Group:
    """Segments of one length, sorted by focus, and their sums so far."""

    def __init__(
        self,
        phase: np.ndarray,
        segments: _Segments,
        pixels: np.ndarray | None,
        shape: tuple[int, int],
    ) -> None:
        self._length, keys = segments.length, segments.keys
        # In one byte, as far as that holds them, the sort needs only one pass.
        order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
        self._keys, self._numbers = keys.take(order).astype(np.int32), segments.numbers.take(order)
        self._sources = self._numbers if pixels is None else pixels.take(self._numbers)
        in_order = in_segments(phase, self._length).take(self._numbers, axis=0)
        self._codes = in_order.astype(np.uint8).reshape(1, -1)  # the phase modulo _CODES
        self._sums = np.zeros((*shape, 1, in_order.size), np.float32)

    def uses(self, shares: _Shares) -> bool:
        return bool(np.ptp(self._runs(shares)))

    def contribution(self, shares: _Shares, sampler: Sampler) -> _Contribution:
        runs = self._runs(shares)
        values = sampler(self._sources[runs.min() : runs.max()], self._length).T
        return _Contribution(
            shares.tables, runs * self._length, np.ascontiguousarray(values)[:, None]
        )

    def add(self, contribution: _Contribution) -> None:
        tables, runs, values = contribution
        offset = int(runs.min())
        for picture, (first, end) in enumerate(runs.tolist()):
            for start in range(first, end, _PIECE):
                stop = min(start + _PIECE, end)
                share = cv2.LUT(self._codes[:, start:stop], tables[picture])
                for channel, sums in zip(values, self._sums[:, picture], strict=True):
                    piece = channel[:, start - offset : stop - offset]
                    cv2.accumulateProduct(piece, share, sums[:, start:stop])

    def put(self, picture: tuple[int, ...], into: np.ndarray) -> None:
        """Write the sums of one (channel, set of weights) to their places in a flat picture."""
        segment = np.dtype((np.void, self._length * into.itemsize))  # which NumPy moves as one
        places = in_segments(into, self._length).view(segment).ravel()
        places[self._numbers] = self._sums[picture].view(segment).ravel()

    def _runs(self, shares: _Shares) -> np.ndarray:
        return np.searchsorted(self._keys, shares.keys.astype(np.int32))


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
    for index, own in enumerate(np.split(order, np.bincount(nearest).cumsum()[:-1])):
        if len(own):
            values[own] = frames.sampler(index, region)(pixels.take(own), 1)
        progress((index + 1) / len(frames), "Blending")
    return np.ascontiguousarray(values.T).reshape(-1, *focus.shape)
