"""The formats that hold many planes in one file. Each reader loads when it is needed."""

import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.series import Series, focus_axes
from fusion_core.model.progress import Progress, silent


class Container(NamedTuple):
    title: str
    suffixes: set[str]
    reader: str  # a module with `describe(path: Path) -> list[Series]`


_VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".asf", ".3gp", ".flv"}
_VIDEO_SUFFIXES |= {".mpg", ".mpeg", ".mts", ".m2ts", ".ogv"}
CONTAINERS = (
    Container("TIFF", tiff.SUFFIXES, "fusion_core.files.multipage"),
    Container("CZI", {".czi"}, "fusion_core.files.zeiss"),
    Container("LIF", {".lif"}, "fusion_core.files.leica"),
    Container("ND2", {".nd2"}, "fusion_core.files.nikon"),
    Container("video", _VIDEO_SUFFIXES, "fusion_core.files.video"),
)
SUFFIXES = {suffix for container in CONTAINERS for suffix in container.suffixes}
_MARKS = {  # how files start
    rb"II[*+]\0|MM\0[*+]": ".tif",
    rb"ZISRAWFILE": ".czi",
    rb"p\0\0\0....\*": ".lif",
    rb"\xda\xce\xbe\n": ".nd2",
    rb"....ftyp": ".mp4",
    rb"RIFF....AVI": ".avi",
}


def is_container(path: Path) -> bool:
    """By its name. Hidden files are not."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _VIDEO_SUFFIXES


def describe(path: Path, progress: Progress = silent) -> list[Series]:
    """From the headers; only a video has to be decoded."""
    container = next(one for one in CONTAINERS if path.suffix.lower() in one.suffixes)
    with tiff.decoding(path):
        _check_start(path, container)
        try:
            reader = import_module(container.reader)
            return reader.describe(path, progress) if is_video(path) else reader.describe(path)
        except MemoryError:
            if is_video(path):
                raise
            raise ValueError("a header states an impossible size") from None


def _check_start(path: Path, named: Container) -> None:
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise InputError(f"{path} is empty.")
    for mark, suffix in _MARKS.items():
        if re.match(mark, start, re.DOTALL) and suffix not in named.suffixes:
            raise InputError(f"{path} has the wrong suffix; by its content, it should be {suffix}.")


def has_stack(described: Sequence[Series]) -> bool:
    return any(map(focus_axes, described))


def holds_stack(path: Path) -> bool:
    """Whether to open it by itself. So is a broken file, which then tells what is wrong."""
    try:
        return is_container(path) and (is_video(path) or has_stack(describe(path)))
    except InputError:
        return True
