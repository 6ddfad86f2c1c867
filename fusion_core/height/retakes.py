"""Which frames to leave out where the focus came back, in a stack whose files record no Z."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
_LAG_SHARE = 0.03  # of the frames: enough for the focus to change, however fine the steps
_BETTER_FIT = 1.5  # times, for two passes that run the same way and not against each other
_JOINS_TRIED, _BLOCKS_JOINED = 8, 1000


class Retakes(NamedTuple):
    indices: list[int]
    steps: list[float]  # of the other frames, whose first takes the place of the stack's first
    is_sure: bool = True  # False if the other frames may hold a turn, or lack part of the surface


def find_retakes(contrast: Planes, halves: Planes, white: float, steps: Sequence[float]) -> Retakes:
    """The frames outside one sweep through the whole surface. The planes are a `Scan`'s."""
    frames = np.arange(len(steps))
    apart = max(BLOCK_CELLS, max(contrast.shape) // _GLANCE_BLOCKS)
    if not Sharpness(contrast, halves, white, apart).first_repeat(frames):
        return Retakes([], list(steps))
    sharpness = Sharpness(contrast, halves, white)
    kept, places, is_sure = _one_sweep(sharpness, np.array(steps, float))
    indices = np.setdiff1d(frames, kept).tolist()
    return Retakes(indices, (places - places[0] + steps[0]).tolist(), is_sure)


def _one_sweep(sharpness: Sharpness, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The frames to keep, their steps, and whether they are surely one sweep."""
    frames = np.arange(len(steps))
    sweeps = list(_sweeps(sharpness, frames))
    main = _main_sweep(sharpness, sweeps)
    never_shown = _lost(sharpness, frames)
    lost = _lost(sharpness, main) - never_shown
    has_no_turn = _has_no_turn(sharpness, main)
    if has_no_turn and lost <= 0:
        return main, steps[main], True

    def will_do(kept: np.ndarray) -> bool:
        still_lost = _lost(sharpness, kept) - never_shown
        return still_lost <= _STILL_LOST * max(lost, 0) and _has_no_turn(sharpness, kept)

    for kept in islice(_joined(sharpness, len(sweeps[0])), _JOINS_TRIED):
        if will_do(kept) and not len(_jumps(sharpness.blur[kept])):
            places = np.cumsum([0, *np.diff(steps)[kept[1:] - 1]])  # the detour took up no height
            return kept, places, True
    if will_do(kept := _without_strays(sharpness, frames)):
        return kept, steps[kept], True
    last = _up_to_turn(sharpness, next(_sweeps(sharpness, frames[::-1])))[::-1]
    if _runs_onward(sharpness, last) and will_do(last) and not len(_jumps(sharpness.blur[last])):
        return last, steps[last], True
    if main[0] == 0:
        main = _up_to_turn(sharpness, main)
    is_sure = _has_no_turn(sharpness, main) and not _misses_a_level(sharpness, main)
    return main, steps[main], is_sure


def _has_no_turn(sharpness: Sharpness, frames: np.ndarray) -> bool:
    return not (sharpness.comes_back(frames) or sharpness.first_repeat(frames))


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
    return bool((sharpness.blur[:, is_missed] < AS_SHARP).sum(axis=1).max() >= FEWEST_BLOCKS)


def _lost(sharpness: Sharpness, frames: np.ndarray) -> int:
    """How many blocks do not pass through focus in these frames."""
    blur = sharpness.blur[frames]
    peak = blur.argmin(axis=0)
    at_an_end = (peak == 0) | (peak >= len(frames) - 2)  # the last frame may be past a turn
    return int(np.count_nonzero((blur.min(axis=0) > BLURRED) | at_an_end))


def _sweeps(sharpness: Sharpness, frames: np.ndarray) -> Iterator[np.ndarray]:
    while len(frames) > 1:
        length = max(_sweep_length(sharpness, frames), 2)
        yield frames[:length]
        frames = frames[length:]


def _main_sweep(sharpness: Sharpness, sweeps: list[np.ndarray]) -> np.ndarray:
    """The first, whose direction the user gives, unless that was only the approach."""
    first, longest = sweeps[0], max(sweeps, key=len)
    gain = _lost(sharpness, first) - _lost(sharpness, longest)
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


def _joined(sharpness: Sharpness, sweep_length: int) -> Iterator[np.ndarray]:
    """Where the focus went back and then on: the first sweep joined to a later one, best first."""
    blur = sharpness.blur[:, :: sharpness.blur.shape[1] // _BLOCKS_JOINED + 1]
    apart = np.array([np.abs(blur - each).mean(axis=1) for each in blur[:sweep_length]])
    # Each pair is judged with the frames `lag` before and after it, so none is near an end.
    lag = max(round(_LAG_SHARE * len(blur)), 1)
    before, at, after = slice(-2 * lag), slice(lag, -lag), slice(2 * lag, None)
    onward = apart[before, before] + apart[at, at] + apart[after, after]
    backward = apart[after, before] + apart[at, at] + apart[before, after]
    fitting = _BETTER_FIT * onward < backward
    pairs = np.argwhere(fitting)[np.argsort(onward[fitting] / backward[fitting])] + lag
    for first, again in pairs[pairs[:, 1] >= sweep_length].tolist():
        yield np.delete(np.arange(len(blur)), slice(first + 1, again + 1))


def _without_strays(sharpness: Sharpness, frames: np.ndarray) -> np.ndarray:
    """A misnumbered frame repeats a distant one, and is unlike both of its own neighbours."""
    change = _change(sharpness.blur)
    is_lone = np.minimum([np.inf, *change], [*change, np.inf]) > _JUMP * np.median(change)
    return np.delete(frames, [k for pair in sharpness.repeats(frames) for k in pair if is_lone[k]])
