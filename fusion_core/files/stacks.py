"""Find the stack in whatever the user points at."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fusion_core.errors import InputError
from fusion_core.files import captures, containers, results, tiff
from fusion_core.files.foreign import refuse_foreign
from fusion_core.files.images import SUFFIXES, is_picture, open_image, read_image, read_notes
from fusion_core.files.ordering import FrameOrder, order_frames, pick_frames
from fusion_core.files.placing import LeaveOut, in_names, place_frames, recorded, unwanted
from fusion_core.files.plane_files import read_plane_files
from fusion_core.files.series import choose_planes
from fusion_core.files.stored import StrPath, readable, reading
from fusion_core.files.tiff_scale import scale_of
from fusion_core.files.tiff_z import files_z
from fusion_core.model.calibration import Calibration, Origin
from fusion_core.model.notes import warning
from fusion_core.model.progress import Progress, silent
from fusion_core.model.stack import LeftOut, Reason, Source, Stack, check_count

_NOT_FRAMES = {*results.FILES, captures.FLAT}


class _Wanted(NamedTuple):
    """Which frames the user asks for, and the hook of the call."""

    choice: Mapping[str, int]
    leave_out: LeaveOut
    progress: Progress


def read_stack(
    path: StrPath | Sequence[StrPath],
    choice: Mapping[str, int] | None = None,
    leave_out: LeaveOut = (),
    progress: Progress = silent,
) -> Stack:
    """Open a stack. Its frames are read only when they are indexed.

    Parameters
    ----------
    path
        A folder of pictures, a capture, a result, a multi-page file, or a list of picture files.
        One picture is a stack of one frame.
    choice
        Which of several stacks in a file, counted from 1, such as `{"series": 1, "channel": 2}`.
    leave_out
        Frames not to use: numbers from 1, in the order of the pages or names, or file names.
        The other frames keep their Z.
    progress
        Called while a video is decoded, which it can cancel by raising `Cancelled`.

    Raises
    ------
    InputError
        If there is no stack there, or its order is unclear.
    """
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else [Path(one) for one in path]
    for one in paths:
        if not one.exists():
            raise InputError(f"{one} does not exist.")
    wanted = _Wanted(choice or {}, leave_out, progress)
    stack = _read_path(paths[0], wanted) if len(paths) == 1 else _read_files(paths, wanted)
    for axis, number in wanted.choice.items():
        if stack.choice.get(axis, 1) != number:
            raise InputError(f"{paths[0]} has no {axis} {number} to choose.")
    return stack


def _read_path(path: Path, wanted: _Wanted) -> Stack:
    if path.is_dir():
        return _read_folder(path, wanted)
    if path.name in (results.RECORD, captures.MANIFEST):
        return _read_folder(path.parent, wanted)
    return _read_one_file(path, wanted)


def _read_folder(folder: Path, wanted: _Wanted) -> Stack:
    if results.holds_result(folder):
        return _read_sources(folder, wanted)
    return _read_raw(folder, wanted)


def _read_sources(folder: Path, wanted: _Wanted) -> Stack:
    """A result's stack, with the calibration that the result was given."""
    record = results.read_record(folder)
    if record["mosaic"]:
        raise InputError(f"{folder} is a mosaic, so it has no frames; open one of its tiles.")
    sources = [Path(source) for source in record["sources"]]
    if (folder / captures.MANIFEST).exists() or not sources:
        sources = [folder]
    if gone := [source for source in sources if not source.exists()]:
        raise InputError(f"{folder} was made from {gone[0]}, which is no longer there.")
    wanted = _Wanted(record["choice"], wanted.leave_out or record["leave_out"], wanted.progress)
    stack = _read_raw(sources[0], wanted) if sources[0].is_dir() else read_stack(sources, *wanted)
    place_as_recorded(stack, record)
    stack.corrections = record["corrections"]
    if record["flat"]:
        captures.use_flat(stack, Path(record["flat"]))
    return stack


def place_as_recorded(stack: Stack, record: Mapping[str, Any]) -> None:
    """Give a result's frames its order and calibration. `record` has the fields of a `Result`."""
    stack.start_at(record["first_frame"])
    stack.set_speed(record["speed_um_s"], Origin.RESULT)
    calibration = record["calibration"]
    has_own_z = stack.origin("z") in (Origin.METADATA, Origin.NAMES) and stack.calibration.step_um
    rejected_none = all(getattr(n, "code", "") != "frames_rejected" for n in record["warnings"])
    if has_own_z and rejected_none and not math.isclose(record["span_steps"], stack.steps[-1]):
        # An earlier version took the frames as evenly spaced, so its step does not fit their Z.
        calibration = replace(calibration, step_um=None)
    stack.recalibrate(calibration, Origin.RESULT)


def _read_raw(folder: Path, wanted: _Wanted) -> Stack:
    if (folder / captures.MANIFEST).exists():
        return captures.read_capture(folder, leave_out=wanted.leave_out)
    parent = folder.resolve().parent
    if folder.name == captures.FRAMES and (parent / captures.MANIFEST).exists():
        return captures.read_capture(parent, leave_out=wanted.leave_out)
    name = folder.resolve().name
    if (folder / captures.FRAMES).is_dir():
        folder /= captures.FRAMES
    with reading(folder):
        files = sorted(folder.iterdir())
    pictures = _frames_among(files)
    if len(pictures) == 1:
        return _read_one_file(pictures[0], wanted)
    check_count(str(folder), len(pictures))
    frames, unrelated = pick_frames(pictures)
    stack = _read_files(frames, wanted)
    stack.paths, stack.sample = (str(folder.resolve()),), readable(name)
    if unrelated:
        stack.warnings += (warning("files_left_out", files=[path.name for path in unrelated]),)
        stack.left_out += tuple(LeftOut(str(path), Reason.UNRELATED) for path in unrelated)
    return stack


def _frames_among(files: Sequence[Path]) -> list[Path]:
    """Pictures, or else other containers. A lone picture beside those is their preview."""
    pictures = [path for path in files if _may_be_frame(path)]
    others = [path for path in files if containers.is_container(path) and not is_picture(path)]
    if others and len(pictures) < 2 and not any(map(containers.holds_stack, pictures)):
        return others
    if not pictures:
        refuse_foreign(files)
    return pictures


def _may_be_frame(path: Path) -> bool:
    return is_picture(path) and path.name.lower() not in _NOT_FRAMES and not path.is_dir()


def _read_one_file(path: Path, wanted: _Wanted) -> Stack:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES | containers.SUFFIXES:
        refuse_foreign([path])
        titles = ", ".join(container.title for container in containers.CONTAINERS)
        raise InputError(f"{path} is not a folder or a picture ({titles}, PNG, JPEG or BMP).")
    if suffix in containers.SUFFIXES and path.stat().st_size:
        stack = _read_container(path, wanted)
    else:  # an empty file is named as such
        frames = [Source(str(path), open_image(path))]
        stack = place_frames(str(path), frames, scale_of(path), leave_out=wanted.leave_out)
    stack.paths, stack.sample = (str(path.resolve()),), readable(path.stem)
    stack.simulated = read_notes(path).get("source") == "simulated"
    return stack


def _read_container(path: Path, wanted: _Wanted) -> Stack:
    with tiff.decoding(path):
        chosen = choose_planes(path, containers.describe(path, wanted.progress), wanted.choice)
    series, z = chosen.series, [plane.z_um for plane in chosen.planes]
    positions = recorded(z, Origin.METADATA, in_um=series.z_in_um, is_height=series.z_is_height)
    scale = Calibration(series.pixel_um, series.step_um)
    stack = place_frames(
        str(path), chosen.planes, scale, positions, wanted.leave_out, video=series.video
    )
    stack.choice, stack.choices = chosen.choice, chosen.choices
    stack.warnings += series.warnings
    return stack


def _read_files(given: Sequence[Path], wanted: _Wanted) -> Stack:
    if folders := [path for path in given if path.is_dir()]:
        raise InputError(f"{folders[0]} is a folder; give one folder, or else picture files.")
    paths = _frames_among(given)
    check_count("The list of files", len(paths))
    if len(paths) == 1:
        raise InputError(f"Of the files given, only {paths[0]} is a frame; give one file alone.")
    order = order_frames(paths)
    if is_picture(paths[0]):
        stack = _placed(order, wanted.leave_out)
    else:
        stack = read_plane_files(order, wanted.choice, wanted.leave_out)
    stack.paths = tuple(str(path.resolve()) for path in order.paths)
    if not stack.is_picture:
        stack.warnings = (*order.warnings, *stack.warnings)
    stack.sample = readable(order.paths[0].resolve().parent.name)
    return stack


def _placed(order: FrameOrder, leave_out: LeaveOut) -> Stack:
    paths, name = order.paths, str(order.paths[0].parent)
    skipped = unwanted(name, [path.name for path in paths], leave_out)
    first = next((path for k, path in enumerate(paths) if k not in skipped), paths[0])
    if captures.is_captured(first):
        captured = [captures.open_frame(path) for path in paths]
        return captures.place_captured(name, captured, scale_of(first), leave_out)
    frames = [  # one that is left out may be broken
        Source(str(path), partial(read_image, path) if k in skipped else open_image(path))
        for k, path in enumerate(paths)
    ]
    positions = files_z(paths, skipped) + in_names(order.lengths)
    stack = place_frames(name, frames, scale_of(first), positions, leave_out, order.steps)
    stack.reversible = order.is_below_zero and stack.calibration.bottom_up is not False
    return stack
