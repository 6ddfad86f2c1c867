"""Which frames of a video show a new picture, and which only repeat the one before.

After lossy coding a repeat differs from its original, and a slow sweep changes by as little from
frame to frame. So a small change alone proves nothing: a picture counts as held only if clear
moves come before and after it.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

import cv2
import numpy as np

_FEWEST_HALVINGS = 3  # at an eighth of the size, a change of focus stands out best from coding
_MOST_PIXELS = 33_000  # an eighth of 1920 x 1080; every frame's thumbnail is kept
_BLOCKS = (8, 6)  # the change is that of the block that changed most: often only a part is sharp
# Changes are RMS, in grey levels of 255.
_MOST_CODING = 2.5  # at a key frame; up to 1.9 was seen with usual settings of H.264 and MPEG-4
_LEAST_MOVE = 1.0  # in a video with key frames, which make smaller changes all the time
_CLEAR = 2  # times the change within a held picture
_VERY_CLEAR = 4  # for one that is not among many
_FEWEST_HELD, _COMMON = 3, 0.25  # pictures, and their share of the frames; fewer may be chance
_DWELL_FRAMES = 4  # where pictures are held this long, a lone frame shows the stage on its way
_STILL_FRAMES = 4  # the fewest that make a still end
_PAUSE = 3  # times the usual length of a picture
_MOST_MISCOUNT = 0.5  # pictures, as a standard deviation


class Pictures(NamedTuple):
    firsts: list[int]  # the frame that stands for each
    pauses: list[int]  # those of `firsts` at which the focus rested much longer than usual
    is_count_sure: bool


def thumbnail(frame: np.ndarray) -> np.ndarray:
    small = cv2.pyrDown(frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
    small, halvings = small.astype(np.float32), 1
    while halvings < _FEWEST_HALVINGS or small.size > _MOST_PIXELS:
        small, halvings = cv2.pyrDown(small), halvings + 1
    return (small / 2).astype(np.float16)  # halved, as 16 bits would overflow


class _Changes:
    """How much frames differ. `into[k]` is the change from the frame before frame k."""

    def __init__(self, thumbnails: Sequence[np.ndarray], white: float, least_move: float) -> None:
        self.least_move = least_move
        self._thumbnails, self._gain = thumbnails, np.float32(2 * 255 / white)
        self.into = np.array([0, *(self.between(k - 1, k) for k in range(1, len(thumbnails)))])

    def between(self, first: int, second: int) -> float:
        one, other = (self._thumbnails[k].astype(np.float32) for k in (first, second))
        flicker = (one.mean() + 1) / (other.mean() + 1)
        squares = np.square((one - other * flicker) * self._gain)
        return float(np.sqrt(cv2.resize(squares, _BLOCKS, interpolation=cv2.INTER_AREA).max()))

    def within(self, frames: range) -> float:
        """From frame to frame or from end to end, which is what gives a slow sweep away."""
        return max(self.into[frames[1:]].max(initial=0), self.between(frames[0], frames[-1]))

    def is_clear(self, move: float, within: float) -> bool:
        return move > max(self.least_move, _CLEAR * within)

    def clear_move(self, held: Sequence[range]) -> float:
        return max(self.least_move, _CLEAR * float(np.quantile(list(map(self.within, held)), 0.75)))

    def stands_out(self, frames: range) -> bool:
        """Whether they are held beyond chance, with no other held picture to go by."""
        within, around = self.within(frames), self.around(frames)
        # A flat specimen looks the same just before its focus and just after.
        is_mirrored = self.between(frames.start - 1, frames.stop) < around
        return within == 0 or (around > _VERY_CLEAR * within and not is_mirrored)

    def around(self, frames: range) -> float:
        return float(min(self.into[frames.start], self.into[frames.stop]))


def find_pictures(thumbnails: Sequence[np.ndarray], white: float, has_key_frames: bool) -> Pictures:
    """`has_key_frames` is False if each frame is coded by itself."""
    changes = _Changes(thumbnails, white, _LEAST_MOVE if has_key_frames else 0)
    first = _still_end(changes, range(len(thumbnails)))
    last = _still_end(changes, range(len(thumbnails) - 1, first - 1, -1))
    inner = range(first + 1, last)
    held = _held(changes, inner)
    is_common = len(held) >= _FEWEST_HELD and sum(map(len, held)) >= _COMMON * len(inner)
    # As when the focus is turned by hand. The frames between the rests are then the sweep.
    goes_in_bursts = is_common and _dwells(held) and _usual_gap(held) >= _DWELL_FRAMES
    if is_common and not goes_in_bursts:
        return _at_usual_pace(changes, inner, held)
    certain = [frames for frames in held if changes.stands_out(frames)]
    repeats = {frame for frames in certain for frame in frames[1:]}
    firsts = [k for k in range(first, last + 1) if k not in repeats]
    if goes_in_bursts or _may_hide_more(changes, held, firsts):
        return Pictures(firsts, [], is_count_sure=False)  # a long hold may then be the usual one
    return Pictures(firsts, _pauses(changes, certain, 1), is_count_sure=True)


def _dwells(held: Sequence[range]) -> bool:
    return bool(np.median(list(map(len, held))) >= _DWELL_FRAMES)


def _usual_gap(pictures: Sequence[range]) -> float:
    """The frames in which the stage is on its way. Longer gaps hide pictures as well."""
    return float(np.quantile([b.start - a.stop for a, b in pairwise(pictures)], 0.25))


def _may_hide_more(changes: _Changes, held: list[range], firsts: list[int]) -> bool:
    """A video that repeats now and then will also do so where its moves are too small to see."""
    brief = [frames for frames in held if len(frames) <= _PAUSE]
    if not any(map(changes.stands_out, brief)) and len(held) < _FEWEST_HELD:
        return False
    most_for_a_repeat = _MOST_CODING if changes.least_move else changes.clear_move(held)
    is_clear = changes.into[firsts[1:]] > most_for_a_repeat
    # One small move is the passage through focus, and a few at the ends only shift the zero.
    return bool(is_clear.mean() < 0.5 or np.count_nonzero(~np.trim_zeros(is_clear)) > 1)


def _at_usual_pace(changes: _Changes, inner: range, held: list[range]) -> Pictures:
    """For a video that repeats all the time. It does so too where no move can be seen."""
    clear_move = changes.clear_move(held)
    unheld = set(inner).difference(*held)
    lone = [range(k, k + 1) for k in unheld if changes.around(range(k, k + 1)) > clear_move]
    clear = held if _dwells(held) else sorted(held + lone, key=min)
    usual = float(np.median(list(map(len, clear))))
    lengths = [len(frames) for frames in clear if len(frames) <= _PAUSE * usual]
    moving = _usual_gap(clear)
    pace = float(np.mean(lengths)) + moving
    seen = [frames.start for frames in clear]
    guessed = _spread(inner, set(inner).difference(*clear), pace, moving)
    # Guesses outside the clear pictures only move the zero, unless they are most of the video.
    inside = sum(seen[0] < frame < seen[-1] for frame in guessed)
    miscount = np.sqrt(inside) * np.std(lengths) / pace
    start = max(inner.start - round(pace), 0)  # so the first picture lasts as long as the others
    return Pictures(
        sorted({start, *seen, *guessed, inner.stop}),
        _pauses(changes, held, usual),
        bool(miscount <= _MOST_MISCOUNT and len(guessed) < len(seen)),
    )


def _still_end(changes: _Changes, frames: range) -> int:
    """The last of `frames` that still shows what the first of them does."""
    opening = [changes.between(*pair) for pair in pairwise(frames[: _STILL_FRAMES + 1])]
    if not opening:
        return frames[0]
    noise = min(max(_CLEAR * float(np.median(opening)), changes.least_move), _MOST_CODING)
    still = list(takewhile(lambda frame: changes.between(frames[0], frame) <= noise, frames))
    length = len(still) if len(still) >= _STILL_FRAMES else 1
    # If a clear move ends it, it may be shorter, or change as the coding settles.
    within = 0.0
    for place, (frame, after) in enumerate(pairwise(frames), 1):
        within = max(within, changes.between(frames[0], frame))
        if within > _MOST_CODING:
            break
        if changes.is_clear(changes.between(frame, after), within):
            length = max(length, place)
    return frames[length - 1]


def _held(changes: _Changes, frames: range) -> list[range]:
    """The longest runs of frames that change far less than they differ from their neighbours."""
    held, start = [], frames.start
    while start < frames.stop:
        found = range(start, start + 1)
        most = min(changes.into[start] / _CLEAR, _MOST_CODING)
        for stop in range(start + 2, frames.stop + 1):
            run = range(start, stop)
            if changes.into[run[-1]] > most:
                break
            if changes.is_clear(changes.around(run), changes.within(run)):
                found = run
        if len(found) > 1:
            held.append(found)
        start = found.stop
    return held


def _spread(frames: range, unclear: set[int], pace: float, moving: float) -> list[int]:
    """One frame for every `pace` of each unclear stretch."""
    chosen = []
    for is_unclear, run in groupby(frames, key=unclear.__contains__):
        stretch = list(run)
        count = round((len(stretch) - moving) / pace) if is_unclear else 0
        starts = np.linspace(moving, len(stretch), max(count, 0), endpoint=False)
        chosen += [stretch[int(start)] for start in starts]
    return chosen


def _pauses(changes: _Changes, held: Sequence[range], usual: float) -> list[int]:
    """If only the camera stalled, the focus went on, and the picture after it jumps."""
    return [
        frames.start
        for frames in held
        if len(frames) > _PAUSE * usual
        and changes.into[frames.stop] < _CLEAR * changes.into[frames.start]
    ]
