"""Which frames to leave out where the focus came back, in a stack whose files record no Z.

The frames are followed in order. One that shows an earlier focus again interrupts the sweep, which
goes on only where a frame lies one step past its end. The sweep is sure if the frames that are left
out show no part of the surface that it lacks.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fusion_core.height.likeness import Likeness
from fusion_core.height.scan import Scan
from fusion_core.height.sharpness import Sharpness

_MOST_FRAMES = 300  # each is compared with every other; of more, every second or third is taken
# Ratios of squared differences. Two steps differ by up to four times one, and noise evens all out.
_FAR_LESS, _CLEARLY_LESS, _ABOUT_EQUAL, _JUMP = 0.1, 0.5, 1.5, 3
_JUMP_STEPS = 3  # a smaller jump may be a frame that is missing
_MOST_STRAYS = 2  # in a row, that may have taken the place of other frames
_STARTS = 5  # that are tried
_LONGER, _MUCH_LONGER = 2, 4  # times the first sweep


class Retakes(NamedTuple):
    indices: list[int]
    steps: list[float]  # of the other frames, whose first takes the place of the stack's first
    is_sure: bool = True  # False if the other frames may lack part of the surface


def find_retakes(
    scan: Scan, steps: Sequence[float], after_outliers: Collection[int] = ()
) -> Retakes:
    """The frames outside one sweep through the whole surface.

    `after_outliers` are the frames before which others were taken out of the `scan`.
    """
    frames = np.arange(len(steps))
    stride = (len(frames) - 1) // _MOST_FRAMES + 1
    path = _FocusPath(scan, frames[::stride].tolist())
    sweep, is_sure = path.main_sweep()
    kept = frames[np.isin(frames // stride, sweep)]
    moves = np.diff(np.array(steps, float)[kept])
    for place, (before, after) in enumerate(pairwise(kept.tolist())):
        skipped = after - before - 1
        if skipped > _MOST_STRAYS or (
            (skipped or after in after_outliers) and path.is_one_step(sweep, place // stride)
        ):  # what was left out took up no height
            moves[place] = np.median(np.diff(steps))
    return Retakes(
        np.setdiff1d(frames, kept).tolist(), np.cumsum([steps[0], *moves]).tolist(), is_sure
    )


class _FocusPath:
    """A sweep is a list of frames, and a place is an index into it."""

    def __init__(self, scan: Scan, frames: list[int]) -> None:
        self._likeness = Likeness(scan, frames)
        self._sharpness = Sharpness(scan, frames)
        self._apart, self._all = self._likeness.apart, range(len(frames))

    def main_sweep(self) -> tuple[list[int], bool]:
        """The first, whose direction the user gives, unless that was only the approach."""
        first = self._follow(0)
        if len(first) == len(self._all):
            return first, True
        sweeps = [self._up_to_jump(first)]
        while len(sweeps) < _STARTS and (start := self._next_start(sweeps[-1])) in self._all:
            sweeps.append(self._up_to_jump(self._follow(start)))
        first, longest = sweeps[0], max(sweeps, key=len)
        # Over a flat specimen an approach looks like a way in, and is joined to the sweep itself.
        ends_alike = [each for each in sweeps if each[-1] == first[-1]]
        if len(ends_alike[-1]) >= len(first) - 1:  # a join is sure to a step
            first = ends_alike[-1]
        if len(longest) < _LONGER * len(first):
            return first, self._is_whole(first)
        was_approach = len(longest) >= _MUCH_LONGER * len(first) or not self._is_whole(first)
        return longest, was_approach and self._is_whole(longest)

    def is_one_step(self, sweep: list[int], place: int) -> bool:
        """Whether the move from this place to the next is clearly less than two steps."""
        return self._change(sweep, place, 1) < _CLEARLY_LESS * self._around(sweep, place, 2)

    def _follow(self, start: int) -> list[int]:
        sweep = [start]
        for frame in self._all[start + 1 :]:
            if sweep[-1] < frame - 1:
                if self._goes_on(sweep, frame):
                    sweep.append(frame)
            elif (place := self._repeated(sweep, frame)) is None:
                sweep.append(frame)
            else:  # a turn shows only some frames later, when it lies half way back
                turn, to_last = (place + len(sweep)) // 2, self._apart[sweep[-1]]
                step = max(to_last[sweep[-2]], self._change(sweep, len(sweep) - 2, -1))
                is_smooth = to_last[frame] < _JUMP * step
                if to_last[sweep[place + 1]] <= to_last[sweep[turn]] and is_smooth:
                    del sweep[turn + 1 :]
        return sweep

    def _repeated(self, sweep: list[int], frame: int) -> int | None:
        """The latest place whose focus the frame shows again."""
        row = self._apart[frame, sweep]
        is_leap = self._is_leap(frame) and self._likeness.is_telling(frame)
        lasting = np.r_[np.minimum(row[:-1], row[1:]), row[-1]]  # not one shaken frame
        farthest = np.maximum.accumulate(lasting[::-1])[::-1]
        is_dip = (row <= np.r_[np.inf, row[:-1]]) & (row <= np.r_[row[1:], 0])
        for place in np.flatnonzero(is_dip & (row < _CLEARLY_LESS * farthest))[::-1].tolist():
            if is_leap and row[place] < _FAR_LESS * row[-1]:
                return place
            earlier, between = sweep[place], sweep[place + 1 :]
            # Shaken frames blur the picture too, but the focus has moved on behind them.
            one, some, many = (
                max(self._change(sweep, place, -lag), self._change(self._all, frame, lag))
                for lag in (1, _JUMP_STEPS, (len(between) + 1) // 2)
            )
            near = min(max(_ABOUT_EQUAL * one, _CLEARLY_LESS * some), _CLEARLY_LESS * many)
            if row[place] > near:
                continue
            # Both sides of a flat specimen's focus are alike too, but with sharper frames between.
            distant = [k for k in between if self._apart[frame, k] > _JUMP * row[place]]
            has_blurred = self._likeness.blurs_between(earlier, distant, frame)
            if has_blurred or self._sharpness.comes_back(earlier, between, frame):
                return place
        return None

    def _goes_on(self, sweep: list[int], frame: int) -> bool:
        """Whether the frame lies just past the end of a sweep that was interrupted."""
        if len(sweep) < 2 or frame == self._all[-1]:
            return False
        to_before, to_last = self._apart[sweep[-2:]]
        gap = to_last[frame]
        if gap > min(to_before[frame], to_last[frame + 1], to_before[frame + 1] / _ABOUT_EQUAL):
            return False
        step = (to_last[sweep[-2]] + self._apart[frame, frame + 1]) / 2
        if to_last[frame - 1] < gap:  # the frame before was the end once more
            return to_last[frame - 1] < min(_ABOUT_EQUAL * step, _CLEARLY_LESS * to_last[frame + 1])
        is_after_strays = frame - sweep[-1] - 1 <= _MOST_STRAYS
        return self._apart[frame - 1, frame] > _JUMP * step and (
            is_after_strays or _CLEARLY_LESS * step < gap < _ABOUT_EQUAL * step
        )

    def _is_whole(self, sweep: list[int]) -> bool:
        """Frames that repeat one of the sweep's are not asked: they differ only by their drift."""
        lags = -_JUMP_STEPS, _JUMP_STEPS
        near = [max(self._change(sweep, k, lag) for lag in lags) for k in range(len(sweep))]
        is_new = (self._apart[:, sweep] > _CLEARLY_LESS * np.array(near)).all(axis=1)
        return not self._sharpness.is_missed(np.flatnonzero(is_new), sweep)

    def _up_to_jump(self, sweep: list[int]) -> list[int]:
        for place in range(len(sweep) - 1):
            usual = max(
                _JUMP * self._around(sweep, place, 1), self._around(sweep, place, _JUMP_STEPS)
            )
            if self._change(sweep, place, 1) > usual:
                return sweep[: place + 1]
        return sweep

    def _next_start(self, sweep: list[int]) -> int:
        """Where it was first interrupted: at the turn, or after the jump."""
        end = next((one for one, other in pairwise(sweep) if other > one + 1), sweep[-1])
        return end + (end in (sweep[0], self._all[-1]) or self._is_leap(end + 1))

    def _is_leap(self, frame: int) -> bool:
        """Whether the focus came to this frame by far more than a step."""
        return self._change(self._all, frame, -1) > _JUMP * self._around(self._all, frame - 1, 1)

    def _around(self, sweep: Sequence[int], place: int, steps: int) -> float:
        """The change over so many steps before the move from this place, or after it."""
        return max(self._change(sweep, place, -steps), self._change(sweep, place + 1, steps))

    def _change(self, sweep: Sequence[int], place: int, steps: int) -> float:
        """From this place over so many steps, as far as the sweep goes."""
        other = min(max(place + steps, 0), len(sweep) - 1)
        return float(self._apart[sweep[place], sweep[other]])
