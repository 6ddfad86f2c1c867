"""Which frames of a video show a new picture, and which only repeat the one before.

After lossy coding a repeat differs from its original, and a slow sweep changes by as little from
frame to frame. So a small change alone proves nothing. `find_pictures` drops the still ends, and
then looks for holds: runs of like frames, with a clear move before and after. The count is sure
only if the holds keep an exact period, or if all the changes split cleanly into holds and moves.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low, mode
from typing import NamedTuple

import numpy as np

from fusion_core.files.video_changes import MOST_CODING, Changes

# Changes are RMS, in grey levels of 255.
_MOST_NOISE = 1.0  # between repeats that are each coded by themselves; usual cameras give 0.4
_MOST_DRIFT = 0.6  # over a still end
_LEAST_MOVE = 0.3  # in a video with key frames, whose coder makes smaller changes all the time
_CLEAR = 2  # times the change within a hold: the moves before and after it
_VERY_CLEAR = 4  # the same, to take a change after exact copies for coding
_APART = 1.75  # times the change within any hold: every move
_DIP = 0.6  # of the moves nearby; a smaller one may be a repeat. MPEG-4 dips after a key frame
_DIP_IF_BLENDED = 0.8  # a B frame is blended from both sides, so a repeat looks like a short move
_OFF_PERIOD = 0.8  # of the moves at a period's ends; a larger change inside it may be a move too
_FEWEST_HOLDS = 3  # that make a pattern; fewer may be chance
_DWELL_FRAMES = 4  # where every hold is this long, the frames between show the stage on its way
_STILL_FRAMES = 4  # the fewest that make a still end, unless a clear move ends it
_PAUSE = 3  # times the usual length of a picture
_AT_REST = 3  # times the change over a rest: that over as many frames before it, and after


class Pictures(NamedTuple):
    firsts: list[int]  # the frame that stands for each
    pauses: list[int]  # the frames at which the focus rested much longer than usual
    is_count_sure: bool


def find_pictures(changes: Changes) -> Pictures:
    frames = range(len(changes.into))
    first = _still_end(changes, frames)
    last = _still_end(changes, frames[first:][::-1])
    if first == last:
        return Pictures([first], [], is_count_sure=True)
    inner = range(first + 1, last)
    holds = _holds(changes, inner)
    if starts := _periodic_starts(changes, inner, holds):
        return Pictures([max(starts[0] - starts.step, 0), *starts], [], is_count_sure=True)

    gaps = [after.start - before.stop for before, after in pairwise(holds)]
    dwells = len(holds) >= _FEWEST_HOLDS and min(map(len, holds)) >= _DWELL_FRAMES
    shows_travel = dwells and median_low(gaps) > 0 and max(gaps) < _DWELL_FRAMES
    lone = [] if shows_travel else [range(k, k + 1) for k in set(inner).difference(*holds)]
    pictures = [range(first, first + 1), *sorted(holds + lone, key=min), range(last, last + 1)]
    # Between dwells, lone frames may be steps or travel; a focus turned by hand leaves many.
    is_sure = not (dwells and lone) and _splits_cleanly(changes, pictures)

    # Where the count is unsure, many lone frames are parts of holds that were not found.
    typical = holds if not is_sure and len(holds) >= _FEWEST_HOLDS else pictures
    usual = median_low(map(len, typical))
    start = max(inner.start - usual, 0)  # so that the first picture lasts as long as the others
    firsts = [start, *(picture.start for picture in pictures[1:])]
    pauses = {*_pauses(changes, holds, usual), *_faint_pauses(changes, inner, holds, usual)}
    return Pictures(firsts, sorted(pauses), is_sure)


def _is_clear(changes: Changes, move: float, within: float) -> bool:
    return move > max(_CLEAR * within, _LEAST_MOVE if changes.has_key_frames else 0)


def _still_end(changes: Changes, frames: range) -> int:
    """The last of `frames` that still shows what the first of them does.

    If a clear move ends it, it may drift further, as it does while a coder's quality settles.
    """
    starts_with_copy = len(frames) > 1 and changes.between(frames[0], frames[1]) == 0
    is_noiseless = starts_with_copy and not changes.has_key_frames  # so faint changes are moves
    end, within = frames[0], 0.0
    for length, frame in enumerate(frames, 1):
        drift = changes.between(frames[0], frame)
        within = max(within, drift)
        if within > MOST_CODING:
            break
        move = changes.between(frame, frames[length]) if length < len(frames) else 0
        if is_noiseless:
            is_end = move > _VERY_CLEAR * within
        else:
            is_still = length >= _STILL_FRAMES and drift <= _MOST_DRIFT
            is_end = is_still or _is_clear(changes, move, within)
        if is_end:
            end = frame
    return end


def _holds(changes: Changes, frames: range) -> list[range]:
    holds, start = [], frames.start
    while start < frames.stop:
        picture = _longest_hold(changes, range(start, frames.stop))
        if len(picture) > 1:
            holds.append(picture)
        start = picture.stop
    # One pair in a whole video may just be the two sides of the focus, unless it is a copy.
    is_one_pair = [len(hold) for hold in holds] == [2]
    if is_one_pair and changes.within(holds[0]) > 0 and changes.is_mirrored(holds[0]):
        return []
    return holds


def _longest_hold(changes: Changes, frames: range) -> range:
    """From the first of `frames`; that frame alone if there is none."""
    hold, within = frames[:1], 0.0
    for length in range(2, len(frames) + 1):
        run = frames[:length]
        within = max(within, changes.added(run))
        if within > MOST_CODING or not _is_clear(changes, changes.into[run.start], within):
            break
        if _is_clear(changes, changes.around(run), within):
            hold = run
    return hold


def _periodic_starts(changes: Changes, frames: range, holds: list[range]) -> range | None:
    """Where each picture starts, if all last equally long. That counts the faint moves too."""
    if len(holds) < _FEWEST_HOLDS:
        return None
    period = mode(map(len, holds))
    whole = [hold for hold in holds if len(hold) == period]
    has_pause = any(len(hold) > period and not changes.is_mirrored(hold) for hold in holds)
    if has_pause or len(whole) * period < len(frames) / 2:
        return None
    starts = range(frames.start + (whole[0].start - frames.start) % period, frames.stop + 1, period)
    for start, stop in pairwise(starts):
        most = max(_LEAST_MOVE, _OFF_PERIOD * changes.around(range(start, stop)))
        if changes.into[start + 1 : stop].max() > most:
            return None
    return starts


def _splits_cleanly(changes: Changes, pictures: list[range]) -> bool:
    """Whether no change from one picture to the next could be a repeat."""
    moves = [changes.between(before[-1], after[0]) for before, after in pairwise(pictures)]
    least = _APART * max(map(changes.within, pictures))
    dip = _DIP_IF_BLENDED if "B" in changes.kinds else _DIP
    for k, move in enumerate(moves):
        if move > (MOST_CODING if changes.has_key_frames else _MOST_NOISE):
            continue
        dips = move < dip * np.median(moves[max(k - 2, 0) : k + 3])
        both = range(pictures[k].start, pictures[k + 1].stop)
        if move < least or (dips and not changes.is_mirrored(both)):
            return False
    return True


def _pauses(changes: Changes, holds: Sequence[range], usual: int) -> list[int]:
    """If only the camera stalled, the focus went on, and the picture after it jumps."""
    return [
        hold.start
        for hold in holds
        if len(hold) > _PAUSE * usual
        and changes.into[hold.stop] < _CLEAR * changes.into[hold.start]
    ]


def _faint_pauses(
    changes: Changes, frames: range, holds: Sequence[range], usual: int
) -> Iterator[int]:
    """Moves too faint to mark a hold's ends add up over many frames, and a rest does not."""
    held = {frame for hold in holds if len(hold) > _PAUSE * usual for frame in hold}
    half = 2 * usual
    while len(marks := frames[::half]) > 6:  # enough for three spans in a row
        spans = list(zip(marks, marks[2:], strict=False))
        moved = [changes.between(*span) for span in spans]
        for k, (start, stop) in enumerate(spans[2:-2], 2):
            before, after = max(moved[max(k - 4, 0) : k - 1]), max(moved[k + 2 : k + 5])
            least = min(before, after) / _AT_REST
            # The middle is tried too: a flat specimen looks the same on both sides of its focus.
            is_still = moved[k] < least and changes.between(start, start + half) < least
            has_jumped = changes.into[stop : stop + 4 * half].max() > before / _CLEAR
            if is_still and not has_jumped and start + half not in held:
                yield start
        half *= 2
