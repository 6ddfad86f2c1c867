"""From the frames as they were saved to a stack in which each has its own Z."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files.name_lengths import Lengths
from fusion_core.model.calibration import Calibration, Origin
from fusion_core.model.frame_cache import FrameCache
from fusion_core.model.notes import disagreement, warning
from fusion_core.model.stack import LeftOut, Reason, Source, Stack, check_count, is_a_step
from fusion_core.model.video import Video

_SAME_Z = 0.4  # of the mean spacing of all frames; a retake lands closer than this to the first
_AGREEING = 0.5  # of a step; names are rounded, and a stage reads back a little off
_JITTER_UM = 0.5  # of a drive at rest; no sweep is shorter than the least depth of field
_LONGER = 1.5  # times the first sweep, which was then only the approach
_LAST_DIGITS = (1, 0.1, 0.01, 0.001)
_ROUNDING = 1.05  # of the last digit: how far rounded values spread around a line fitted to them

type LeaveOut = Sequence[int | str]  # frames by number from 1, as they were saved, or by file name


class Positions(NamedTuple):
    """A Z for each frame, from one source."""

    z: Sequence[float]
    origin: Origin
    in_um: bool = True
    is_height: bool = True  # whether a larger Z is known to be a higher focus


def recorded(z: Sequence[float | None], origin: Origin, **kind: bool) -> list[Positions]:
    return [Positions(np.array(z, float).tolist(), origin, **kind)]


def in_names(lengths: Lengths | None, origin: Origin = Origin.NAMES) -> list[Positions]:
    if not lengths:
        return []
    return recorded(lengths.z_um, origin, in_um=lengths.in_um, is_height=bool(lengths.upward))


def _are_usable(source: Positions, kept: list[int], stated_um: float | None) -> bool:
    """Not if some frame lacks its Z, or if it only jitters, as when another drive moved."""
    z = np.array(source.z)[kept]
    may_jitter = source.origin is Origin.METADATA and source.in_um
    jitter = (stated_um / 2 if stated_um else _JITTER_UM) if may_jitter else 0
    return bool(len(z) and np.isfinite(z).all() and np.ptp(z) > jitter)


def unwanted(name: str, frame_names: Sequence[str], leave_out: LeaveOut) -> set[int]:
    """The indices of the frames that the user leaves out."""
    indices = {Path(frame).name: k for k, frame in enumerate(frame_names)} if leave_out else {}
    found = set()
    for one in leave_out:
        index = indices.get(one, -1) if isinstance(one, str) else one - 1
        if not 0 <= index < len(frame_names):
            raise InputError(f"{name} has no frame {one} to leave out; it has {len(frame_names)}.")
        found.add(index)
    return found


def place_frames(
    name: str,
    frames: Sequence[Source],
    scale: Calibration,
    positions: Sequence[Positions] = (),
    leave_out: LeaveOut = (),
    counted: Sequence[float] = (),
    origin: Origin = Origin.METADATA,
    video: Video | None = None,
) -> Stack:
    """The first of `positions` places the frames; with none, the steps `counted` in their names.

    `scale` is what the headers state, and `origin` where. `name` is for messages.
    """
    frames = [frame._replace(number=k) for k, frame in enumerate(frames, 1)]
    dropped = unwanted(name, [frame.name for frame in frames], leave_out)
    kept = [k for k in range(len(frames)) if k not in dropped]
    left_out = [LeftOut(frames[k].name, Reason.USER, k + 1) for k in sorted(dropped)]
    if video:
        repeats = [k for k in kept if k + 1 in video.repeats]
        left_out += [LeftOut(frames[k].name, Reason.REPEAT, k + 1) for k in repeats]
        kept, counted = sorted(set(kept) - set(repeats)), video.steps()
    if len(kept) == 1:
        scale, counted = scale.without_z(), ()
    origins = {field: origin for field, value in vars(scale).items() if value is not None}
    notes: list[str] = []
    positions = [one for one in positions if _are_usable(one, kept, scale.step_um)]
    if positions:
        frames = [one._replace(z_um=z) for one, z in zip(frames, positions[0].z, strict=True)]
        best, saved = _unrounded(positions[0], kept, scale.step_um), kept
        kept = _in_focus_order(best.z, saved)
        retakes = sorted(set(saved) - set(kept))
        left_out += [LeftOut(frames[k].name, Reason.RETAKE, k + 1) for k in retakes]
        notes += _order_notes(frames, kept, retakes)
        z = np.array(best.z)[kept]
        try:
            steps, found = _steps(z, best, scale.step_um)
        except InputError as error:
            raise InputError(f"{name} has impossible Z positions. {error}") from error
        if found.step_um and scale.step_um and found.step_um != scale.step_um:
            notes.append(disagreement("step_um", best.origin, found.step_um, origin, scale.step_um))
        for other in positions[1:]:
            notes += _compared(best, other, kept)
        scale = scale.overridden_by(found)
        origins |= {field: best.origin for field, value in vars(found).items() if value is not None}
        origins["z"] = best.origin
    else:
        steps = [counted[k] - counted[kept[0]] if counted else k - kept[0] for k in kept]
        origins |= {"z": Origin.NUMBERS} if counted else {}
    check_count(name, len(kept))
    cache = video.cache if video else FrameCache()
    stack = Stack([frames[k] for k in kept], scale, steps, video=video, cache=cache)
    stack.warnings = tuple(notes)
    stack.origins, stack.left_out, stack.leave_out = origins, tuple(left_out), tuple(leave_out)
    return stack


def _unrounded(source: Positions, kept: list[int], stated_um: float | None) -> Positions:
    """Even steps that were written with too few digits, as 0, 0.3, 0.7, 1.0, made even again."""
    z, counts = np.array(source.z), np.arange(len(kept))
    written = z[kept]
    whole = (
        unit
        for unit in _LAST_DIGITS
        if np.allclose(written / unit, np.rint(written / unit), 0, 1e-6)
    )
    last_digit, gaps = next(whole, 0), np.abs(np.diff(written))
    if source.origin is Origin.CAPTURE or np.ptp(gaps) < last_digit / 2 or not last_digit:
        return source
    step, first = np.polyfit(counts, written, 1)
    is_even = np.ptp(written - step * counts) <= _ROUNDING * last_digit
    # Gaps of one and two digits may as well be missing frames, unless the file states its step.
    repeats = gaps.min() == 0 and stated_um and is_a_step(stated_um, np.abs([step]))
    if not (is_even and (gaps.min() > 1.5 * last_digit or repeats)):
        return source
    z[kept] = first + step * counts
    return source._replace(z=z.tolist())


def _in_focus_order(z: Sequence[float], saved: Sequence[int]) -> list[int]:
    """One sweep, and those other frames that show a Z of their own."""
    moves = groupby(pairwise(saved), key=lambda pair: np.sign(z[pair[1]] - z[pair[0]]))
    sweeps = [(sign, list(run)) for sign, run in moves if sign]
    longest = max(sweeps, key=lambda each: len(each[1]))
    # A direction that the user gives is that of the first sweep, not of the way back.
    sign, sweep = longest if len(longest[1]) >= _LONGER * len(sweeps[0][1]) else sweeps[0]
    kept = [sweep[0][0], *(after for _, after in sweep)]
    same = _SAME_Z * np.ptp([z[k] for k in saved]) / (len(saved) - 1)
    for index in sorted(set(saved) - set(kept)):
        place = bisect_left(kept, sign * z[index], key=lambda k: sign * z[k])
        if all(abs(z[k] - z[index]) > same for k in kept[max(place - 1, 0) : place + 1]):
            kept.insert(place, index)
    return kept


def _order_notes(frames: Sequence[Source], kept: list[int], retakes: list[int]) -> list[str]:
    moved = [k for k, usual in zip(kept, sorted(kept), strict=True) if k != usual]
    return [
        warning(code, files=[Path(frames[k].name).name for k in indices])
        for code, indices in (("retakes_left_out", retakes), ("frames_reordered", moved))
        if indices
    ]


def _steps(
    z: np.ndarray, source: Positions, stated_um: float | None
) -> tuple[list[float], Calibration]:
    """Each frame's distance from the first in steps, and what Z says of step and direction."""
    gaps = np.abs(np.diff(z))
    # A capture's plan is its step, even where a check has since corrected the stage's scale.
    if stated_um and (source.origin is Origin.CAPTURE or is_a_step(stated_um, gaps)):
        step = stated_um
    else:
        step = float(f"{np.quantile(gaps, 0.5, method='lower'):.6g}")
    found = Calibration(bottom_up=bool(z[-1] > z[0]) if source.is_height else None)
    found = replace(found, step_um=step) if source.in_um else found
    return np.round(np.abs(z - z[0]) / step, 6).tolist(), found


def _compared(best: Positions, other: Positions, kept: list[int]) -> list[str]:
    """A note, if the two sources differ in more than where their Z is 0."""
    z, other_z = (np.array(one.z)[kept] - one.z[kept[0]] for one in (best, other))
    if not (best.is_height and other.is_height) and z[-1] * other_z[-1] < 0:
        other_z = -other_z
    off = np.abs(z - other_z)
    if not (best.in_um and other.in_um) or off.max() <= _AGREEING * np.median(np.abs(np.diff(z))):
        return []
    worst = off.argmax()
    return [disagreement("z", best.origin, float(z[worst]), other.origin, float(other_z[worst]))]
