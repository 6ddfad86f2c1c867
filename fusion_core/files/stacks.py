"""Find the stack in whatever the user points at."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fusion_core.errors import InputError
from fusion_core.files import captures, results, tiff
from fusion_core.files.images import SUFFIXES, is_picture, open_image
from fusion_core.files.multipage import read_multipage
from fusion_core.files.ordering import order_frames, pick_frames
from fusion_core.files.stored import StrPath, reading
from fusion_core.files.tiff_scale import scale_of
from fusion_core.model.notes import warning
from fusion_core.model.stack import Source, Stack, check_count

_NOT_FRAMES = {*results.FILES, captures.FLAT}


def read_stack(path: StrPath | Sequence[StrPath], choice: Mapping[str, int] | None = None) -> Stack:
    """Open a stack. Its frames are read only when they are indexed.

    Parameters
    ----------
    path
        A folder of pictures, a capture, a result, a multi-page TIFF, or a list of picture files.
    choice
        Which of several stacks in a TIFF, counted from 1, such as `{"channel": 2}`.

    Raises
    ------
    InputError
        If there is no stack there, or its order is unclear.
    """
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else [Path(one) for one in path]
    for one in paths:
        if not one.exists():
            raise InputError(f"{one} does not exist.")
    stack = _read_path(paths[0], choice or {}) if len(paths) == 1 else _read_files(paths)
    for axis, number in (choice or {}).items():
        if stack.choice.get(axis, 1) != number:
            raise InputError(f"{paths[0]} has no {axis} {number} to choose.")
    return stack


def _read_path(path: Path, choice: Mapping[str, int]) -> Stack:
    if path.is_dir():
        return _read_folder(path, choice)
    if path.name in (results.RECORD, captures.MANIFEST):
        return _read_folder(path.parent, choice)
    return _read_one_file(path, choice)


def _read_folder(folder: Path, choice: Mapping[str, int]) -> Stack:
    if results.holds_result(folder):
        return _read_sources(folder)
    return _read_raw(folder, choice)


def _read_sources(folder: Path) -> Stack:
    """A result's stack, with the calibration that the result was given."""
    record = results.read_record(folder)
    sources = [Path(source) for source in record["sources"]]
    if (folder / captures.MANIFEST).exists() or not sources:
        sources = [folder]
    if gone := [source for source in sources if not source.exists()]:
        raise InputError(f"{folder} was made from {gone[0]}, which is no longer there.")
    if sources[0].is_dir():
        stack = _read_raw(sources[0], record["choice"])
    else:
        stack = read_stack(sources, record["choice"])
    stack.calibration = stack.calibration.overridden_by(record["calibration"])
    stack.corrections = record["corrections"]
    if record["flat"]:
        captures.use_flat(stack, Path(record["flat"]))
    return stack


def _read_raw(folder: Path, choice: Mapping[str, int]) -> Stack:
    if (folder / captures.MANIFEST).exists():
        return captures.read_capture(folder)
    parent = folder.resolve().parent
    if folder.name == captures.FRAMES and (parent / captures.MANIFEST).exists():
        return captures.read_capture(parent)
    name = folder.resolve().name
    if (folder / captures.FRAMES).is_dir():
        folder /= captures.FRAMES
    with reading(folder):
        pictures = sorted(path for path in folder.iterdir() if _may_be_frame(path))
    if len(pictures) == 1:
        return _read_one_file(pictures[0], choice)
    check_count(str(folder), len(pictures))
    frames, unrelated = pick_frames(pictures)
    stack = _read_files(frames)
    stack.paths, stack.sample = (str(folder.resolve()),), name
    if unrelated:
        stack.warnings += (warning("files_left_out", files=[path.name for path in unrelated]),)
    return stack


def _may_be_frame(path: Path) -> bool:
    return is_picture(path) and path.name.lower() not in _NOT_FRAMES and not path.is_dir()


def _read_one_file(path: Path, choice: Mapping[str, int]) -> Stack:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not a folder or a picture (TIFF, PNG, JPEG or BMP).")
    if path.suffix.lower() not in tiff.SUFFIXES or path.stat().st_size == 0:
        open_image(path)  # a broken file is named as such
        check_count(str(path), 1)
    return replace(read_multipage(path, choice), sample=path.stem)


def _read_files(given: Sequence[Path]) -> Stack:
    if folders := [path for path in given if path.is_dir()]:
        raise InputError(f"{folders[0]} is a folder; give one folder, or else picture files.")
    paths = [path for path in given if _may_be_frame(path)]
    check_count("The list of files", len(paths))
    order = order_frames(paths)
    stack = Stack(
        [Source(str(path), open_image(path)) for path in order.paths],
        scale_of(order.paths[0]),
        order.steps,
        paths=tuple(str(path.resolve()) for path in order.paths),
        warnings=tuple(order.warnings),
        sample=order.paths[0].resolve().parent.name,
    )
    if captures.is_captured(order.paths[0]):
        captures.place_by_z(stack, order.paths)
    return stack
