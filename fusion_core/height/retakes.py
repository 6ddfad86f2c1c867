"""Which frames to leave out where the focus came back, in a stack whose files record no Z."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fusion_core.height.detours import Detours, onward_pairs
from fusion_core.height.repeats import (
    AS_SHARP,
    BLOCK_CELLS,
    BLURRED,
    BLURRED_FRAMES,
    FEWEST_BLOCKS,
    Repeat,
    Sharpness,
)
from fusion_core.imaging.planes import Planes

_GLANCE_BLOCKS = 24  # a side, for the first look, which is all that most stacks get
_REPEATS_FITTED = 5  # few enough for a hand to keep its speed
_TURN_ROUNDING = 0.4  # a turn half way between two frames has shot its focus twice
_VALLEY_FLOOR = 0.1  # of its depth
_JUMP = 3  # times the change between other frames; focus alone changes the picture gradually
_LOST_SHARE = 0.01  # of the blocks, which drift alone may bring into view
_STILL_LOST = 0.2  # of what one sweep loses; drift moves some detail from block to block
_LONGER, _MUCH_LONGER = 1.5, 4  # times the first sweep
_OVERSHOOT = 3  # frames by which sharpness alone may misplace a turn
_JOINS_TRIED, _BLOCKS_JOINED = 8, 1000


class Retakes(NamedTuple):
    indices: list[int]
    steps: list[float]  # of the other frames, whose first takes the place of the stack's first
    is_sure: bool = True  # False if the other frames may hold a turn, or lack part of the surface


def find_retakes(contrast: Planes, halves: Planes, white: float, steps: Sequence[float]) -> Retakes:
    """The frames outside one sweep through the whole surface. The planes are a `Scan`'s."""
    frames = np.arange(len(steps))
    apart = max(BLOCK_CELLS, max(contrast.shape) // _GLANCE_BLOCKS)
    detours = Detours(halves, white)
    if not (
        detours.any_among(frames) or Sharpness(contrast, halves, white, apart).first_repeat(frames)
    ):
        return Retakes([], list(steps))
    sharpness = Sharpness(contrast, halves, white)
    if sharpness.blur.shape[1] < FEWEST_BLOCKS:  # too little is sharp to place the turn
        return Retakes([], list(steps), is_sure=False)
    kept, places, is_sure = _one_sweep(sharpness, detours, np.array(steps, float))
    indices = np.setdiff1d(frames, kept).tolist()
    return Retakes(indices, (places - places[0] + steps[0]).tolist(), is_sure)


def _one_sweep(
    sharpness: Sharpness, detours: Detours, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The frames to keep, their steps, and whether they are surely one sweep."""
    frames = np.arange(len(steps))
    sweeps = list(_sweeps(sharpness, detours, frames))
    main = _trimmed(sharpness, detours, _main_sweep(sharpness, sweeps))
    starts = np.concatenate([[0], detours.mirrors(frames), _jumps(sharpness.blur) + 1])
    is_shown = ~_is_lost(sharpness, frames)
    lost = np.count_nonzero(_is_lost(sharpness, main) & is_shown)

    def has_no_turn(kept: np.ndarray) -> bool:
        return not (
            detours.any_among(kept) or sharpness.comes_back(kept) or sharpness.first_repeat(kept)
        )

    def will_do(kept: np.ndarray) -> bool:
        still_lost = np.count_nonzero(_is_lost(sharpness, kept) & is_shown)
        return bool(still_lost <= _STILL_LOST * lost) and has_no_turn(kept)

    def is_one_way(kept: np.ndarray) -> bool:
        """A later sweep that starts at no turn may hold one that looks like a flat surface."""
        starts_well = np.abs(starts - kept[0]).min() <= 1
        return has_no_turn(kept) and (starts_well or not len(detours.mirrors(kept)))

    if not lost and is_one_way(main):
        return main, steps[main], True
    may_go_on = False
    for kept in _joined(sharpness, detours, len(sweeps[0])):
        if not will_do(kept) or len(_jumps(sharpness.blur[kept])):
            continue
        # Over a flat specimen the way back looks like a way on, but a join to it loses the pits.
        if _softer(sharpness, kept) <= _softer(sharpness, main) + FEWEST_BLOCKS:
            places = np.cumsum([0, *np.diff(steps)[kept[1:] - 1]])  # the detour took up no height
            return kept, places, True
        may_go_on = True
    if will_do(kept := _without_strays(sharpness, frames)):
        return kept, steps[kept], True
    last = _up_to_turn(sharpness, next(_sweeps(sharpness, detours, frames[::-1])))[::-1]
    last = _trimmed(sharpness, detours, last)
    is_whole = _runs_onward(sharpness, last) and will_do(last) and is_one_way(last)
    if is_whole and not len(_jumps(sharpness.blur[last])):
        return last, steps[last], True
    if main[0] == 0:
        main = _trimmed(sharpness, detours, _up_to_turn(sharpness, main))
    is_sure = not may_go_on and is_one_way(main) and not _misses_a_level(sharpness, main)
    return main, steps[main], is_sure


def _trimmed(sharpness: Sharpness, detours: Detours, sweep: np.ndarray) -> np.ndarray:
    """Where a sweep was cut out of the frames, without the few that lie past a turn or a jump."""
    mirrors, jumps = detours.mirrors(sweep), _jumps(sharpness.blur)
    first, last = sweep[0], sweep[-1]
    if first > 0:
        starts = np.concatenate([mirrors, jumps + 1])
        first = starts[(starts <= first + _OVERSHOOT) & (starts < last)].max(initial=first)
    if last < len(sharpness.blur) - 1:
        ends = np.concatenate([mirrors, jumps])
        last = ends[(ends >= last - _OVERSHOOT) & (ends > first)].min(initial=last)
    return np.arange(first, last + 1)


def _up_to_turn(sharpness: Sharpness, frames: np.ndarray) -> np.ndarray:
    """Without the last frames, as far as they sharpen again."""
    lengths = range(2, len(frames) + 1)
    fitting = bisect_left(lengths, True, key=lambda n: sharpness.comes_back(frames[:n]))
    return frames[: fitting + 1]


def _runs_onward(sharpness: Sharpness, later: np.ndarray) -> bool:
    """Whether the parts of the surface come into focus in the same order as at first."""
    first_time = (sharpness.blur < AS_SHARP).argmax(axis=0)
    this_time = sharpness.blur[later].argmin(axis=0)
    return bool(np.cov(first_time, this_time)[0, 1] > 1)


def _misses_a_level(sharpness: Sharpness, kept: np.ndarray) -> bool:
    """Whether some frame that is left out is sharp where all those kept are blurred."""
    is_missed = sharpness.blur[kept].min(axis=0) > BLURRED
    counts = (sharpness.blur[:, is_missed] < AS_SHARP).sum(axis=1)
    repeats = sharpness.repeats(np.arange(len(counts)))
    counts[[again for first, again in repeats if first in kept]] = 0  # new only by their drift
    return bool(counts.max() >= FEWEST_BLOCKS)


def _softer(sharpness: Sharpness, frames: np.ndarray) -> int:
    """How many blocks are clearly sharper in some other frame than in any of these."""
    return int(np.count_nonzero(sharpness.blur[frames].min(axis=0) > AS_SHARP))


def _is_lost(sharpness: Sharpness, frames: np.ndarray) -> np.ndarray:
    """Which blocks do not pass through focus in these frames."""
    blur = sharpness.blur[frames]
    peak = blur.argmin(axis=0)
    at_an_end = (peak == 0) | (peak >= len(frames) - 2)  # the last frame may be past a turn
    return (blur.min(axis=0) > BLURRED) | at_an_end


def _sweeps(sharpness: Sharpness, detours: Detours, frames: np.ndarray) -> Iterator[np.ndarray]:
    while len(frames) > 1:
        length = max(_sweep_length(sharpness, frames), 2)
        length = detours.sweep_length(frames[:length])
        yield frames[:length]
        frames = frames[length:]


def _main_sweep(sharpness: Sharpness, sweeps: list[np.ndarray]) -> np.ndarray:
    """The first, whose direction the user gives, unless that was only the approach."""
    first, longest = sweeps[0], max(sweeps, key=len)
    gain = _is_lost(sharpness, first).sum() - _is_lost(sharpness, longest).sum()
    needed = _LONGER if gain > _LOST_SHARE * sharpness.blur.shape[1] else _MUCH_LONGER
    return longest if len(longest) >= needed * len(first) else first


def _sweep_length(sharpness: Sharpness, frames: np.ndarray) -> int:
    """Up to where the focus turns or jumps: between what was sharp last, and what is again."""
    if not (repeats := list(islice(sharpness.repeats(frames), _REPEATS_FITTED))):
        return len(frames)
    repeat = repeats[0]
    blur = sharpness.blur[frames[: repeat.again + 1]]
    is_sharp = blur < AS_SHARP
    first_sharp = np.where(is_sharp.any(axis=0), is_sharp.argmax(axis=0), repeat.again)
    is_seen = first_sharp < repeat.again - BLURRED_FRAMES
    last_new = np.sort(first_sharp[is_seen])[-FEWEST_BLOCKS:].min(initial=repeat.again)
    start = max(int(last_new), repeat.first) if is_seen.any() else repeat.first
    parts = (is_seen & (first_sharp >= last_new), is_sharp[repeat.again])
    end = start + min(_valley_end(blur[start:, part]) for part in parts if part.any())
    jumps = _jumps(blur[: end + 2])
    return min(int(jumps[jumps >= start].min(initial=end)), _turn(repeats)) + 1


def _turn(repeats: list[Repeat]) -> int:
    """Where the way out meets the way back, if these repeats retrace it; else their first frame."""
    first, again = np.transpose(repeats)
    if len(repeats) >= 3 and (np.diff(first) <= 0).all() and first[-1] < first[0]:
        slope, offset = np.polyfit(again, first, 1)
        if np.abs(slope * again + offset - first).max() < 1:
            return max(math.floor(offset / (1 - slope) + _TURN_ROUNDING), repeats[0].first)
    return repeats[0].again


def _valley_end(blur: np.ndarray) -> int:
    """The last of these frames in which the blocks stay about as blurred as they ever do."""
    lasting = sliding_window_view(blur.mean(axis=1), BLURRED_FRAMES).min(axis=1)
    deepest = np.flatnonzero(lasting >= lasting.max() - _VALLEY_FLOOR * np.ptp(lasting))
    return int(deepest[-1]) + BLURRED_FRAMES - 1


def _change(blur: np.ndarray) -> np.ndarray:
    """From each frame to the next."""
    return np.abs(np.diff(blur, axis=0)).mean(axis=1)


def _jumps(blur: np.ndarray) -> np.ndarray:
    """The frames after which the focus leaps."""
    change = _change(blur)
    return np.flatnonzero(change[1:-1] > _JUMP * np.maximum(change[:-2], change[2:])) + 1


def _joined(sharpness: Sharpness, detours: Detours, sweep_length: int) -> Iterator[np.ndarray]:
    """Where the focus went back and then on: the frames without that detour, best first."""
    frames = np.arange(len(sharpness.blur))
    if detours.ends_among(frames[:sweep_length]):  # it went back, and never beyond
        return
    blur = sharpness.blur[:, :: sharpness.blur.shape[1] // _BLOCKS_JOINED + 1]
    apart = np.array([np.abs(blur - each).mean(axis=1) for each in blur[:sweep_length]])
    is_later = np.broadcast_to(frames >= sweep_length, apart.shape)
    joins = [*detours.joins()[:_JOINS_TRIED], *onward_pairs(apart, is_later)[:_JOINS_TRIED]]
    for first, again in joins:
        yield np.delete(frames, slice(first + 1, again + 1))


def _without_strays(sharpness: Sharpness, frames: np.ndarray) -> np.ndarray:
    """A misnumbered frame repeats a distant one, and is unlike both of its own neighbours."""
    change = _change(sharpness.blur)
    is_lone = np.minimum([np.inf, *change], [*change, np.inf]) > _JUMP * np.median(change)
    return np.delete(frames, [k for pair in sharpness.repeats(frames) for k in pair if is_lone[k]])
