"""A stack in one TIFF file: plain pages, ImageJ, OME or Micro-Manager."""

import math
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.tiff_scale import read_scale
from fusion_core.model.stack import Source, Stack, check_count

_AXIS_NAMES = {"C": "channel", "T": "time", "R": "position"}


class ChoiceNeeded(InputError):
    """The file holds several stacks, and the user must say which."""

    def __init__(self, path: Path, axis: str, count: int) -> None:
        super().__init__(
            f"{path} has {count} {axis}s; "
            f"open it by itself in the window, or choose with --{axis} 1 to {count}."
        )
        self.axis, self.count = axis, count


def read_multipage(path: Path, choice: Mapping[str, int]) -> Stack:
    """`choice` picks a channel, time or position, counted from 1."""
    with tiff.decoding(path), tifffile.TiffFile(path) as file:
        _check_complete(path, file)
        series, several = file.series, set()
        if series[0].kind in ("generic", "uniform") or not _leading_axes(series[0]):
            pages = tiff.full_pages(file)
            check_count(str(path), sum(page.shape == pages[0].shape for page in pages))
            frames = [_page_source(path, page, k + 1) for k, page in enumerate(pages)]
        else:
            stacks = [one for one in series if _leading_axes(one)]
            chosen = stacks[_choose(path, "position", len(stacks), choice)]
            frames = [_plane_source(path, chosen, k) for k in _z_planes(path, chosen, choice)]
            several = {_AXIS_NAMES.get(axis) for axis in _leading_axes(chosen)}
            several |= {"position"} if len(stacks) > 1 else set()
        used = {axis: number for axis, number in choice.items() if axis in several}
        return Stack(frames, read_scale(file), paths=(str(path.resolve()),), choice=used)


def _check_complete(path: Path, file: tifffile.TiffFile) -> None:
    """tifffile gives the pages that it can reach; the last must not point at a further one."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if any(file.filehandle.read(file.tiff.offsetsize)):
        raise InputError(f"{path} is cut short after page {len(file.pages)}.")
    planes = (file.imagej_metadata or {}).get("images", 1)
    if planes > len(file.pages) and not file.series[0].is_truncated:
        raise InputError(f"{path} is cut short: it should hold {planes} pictures.")


def _leading_axes(series: Any) -> dict[str, int]:
    count = len(series.shape) - len(series.keyframe.shape)
    sizes = zip(series.axes[:count], series.shape[:count], strict=True)
    # tifffile calls every unnamed axis Q, so those get a number to keep them apart.
    return {f"Q{k}" if axis == "Q" else axis: n for k, (axis, n) in enumerate(sizes) if n > 1}


def _z_planes(path: Path, series: Any, choice: Mapping[str, int]) -> list[int]:
    sizes = _leading_axes(series)
    depth = ["Z"] if "Z" in sizes else [axis for axis in sizes if axis not in _AXIS_NAMES]
    if len(depth) != 1 or any(axis not in [*depth, *_AXIS_NAMES] for axis in sizes):
        held = " and ".join(f"{n} {_AXIS_NAMES.get(a, 'unnamed plane')}s" for a, n in sizes.items())
        raise InputError(f"{path} has no Z axis: it holds {held}.")
    check_count(str(path), sizes[depth[0]])
    where = tuple(
        slice(None) if axis in depth else _choose(path, _AXIS_NAMES[axis], n, choice)
        for axis, n in sizes.items()
    )
    return np.arange(math.prod(sizes.values())).reshape(*sizes.values())[where].tolist()


def _choose(path: Path, axis: str, count: int, choice: Mapping[str, int]) -> int:
    if count == 1:
        return 0
    if not 1 <= choice.get(axis, 0) <= count:
        raise ChoiceNeeded(path, axis, count)
    return choice[axis] - 1


def _plane_source(path: Path, series: Any, index: int) -> Source:
    if series.is_truncated:  # ImageJ writes one header for all the planes of a large file
        key, name = series.keyframe, f"{path}, page {index + 1}"
        tiff.check_page(name, key)
        stored = key.dtype.newbyteorder(key.parent.byteorder)
        raw = partial(tiff.mapped, path, series.dataoffset + index * key.nbytes, key.shape, stored)
        return Source(name, lambda: tiff.as_shown(raw().astype(key.dtype), key))
    if series[index] is None:
        raise InputError(f"{path} lacks plane {index + 1}, which its metadata lists.")
    return _page_source(path, series[index], index + 1)


def _page_source(path: Path, page: Any, number: int) -> Source:
    name = f"{path}, page {number}"
    handle = page.parent.filehandle  # an OME stack may span files
    handle.open()
    tiff.check_page(name, page)
    if tiff.is_plain(page):
        where = Path(handle.path), page.dataoffsets[0], page.shape, page.dtype
        return Source(name, partial(tiff.mapped, *where))
    return Source(name, partial(_decode, name, page))


_one_reader = threading.Lock()


def _decode(name: str, page: Any) -> np.ndarray:
    # Open only while reading, so that Windows lets the user move the file.
    with tiff.decoding(name), _one_reader:
        page.parent.filehandle.open()
        try:
            return tiff.as_shown(page.asarray(), page)
        finally:
            page.parent.filehandle.close()
