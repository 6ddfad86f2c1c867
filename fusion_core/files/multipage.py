"""The series in one TIFF file: plain pages, ImageJ, OME or Micro-Manager."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.series import CHANNEL, POSITION, TIME, Series, Z
from fusion_core.files.tiff_scale import read_scale
from fusion_core.model.stack import Source

_AXIS_NAMES = {"Z": Z, "C": CHANNEL, "T": TIME, "R": POSITION}


def describe(path: Path) -> list[Series]:
    with tifffile.TiffFile(path) as file:
        _check_complete(path, file)
        scale, series = read_scale(file), file.series
        known = {"pixel_um": scale.pixel_um, "step_um": scale.step_um}
        if series[0].kind in ("generic", "uniform") or not _leading_axes(series[0]):
            groups = _page_groups(tiff.full_pages(file))
            return [_of_pages(path, pages, known) for pages in groups]
        return [_described(path, one, known) for one in series]


def _page_groups(pages: list[Any]) -> list[list[Any]]:
    """Pages of one size and type. An overview or a thumbnail is then no frame of the stack."""
    runs = [list(run) for _, run in groupby(pages, _page_kind)]
    groups = defaultdict(list)
    for page in pages:
        groups[_page_kind(page)].append(page)
    if len(runs) == len(groups) or (len(runs) == len(pages) and len(pages) % len(groups) == 0):
        return [group for group in groups.values() if len(group) > 1] or runs[:1]
    return [pages]  # an odd page among the frames is named when it is read


def _page_kind(page: Any) -> tuple[Any, ...]:
    return page.shape, page.dtype


def _of_pages(path: Path, pages: list[Any], known: dict[str, Any]) -> Series:
    def plane(at: Mapping[str, int]) -> Source:
        return _page_source(path, pages[at[Z]], at[Z] + 1)

    key = pages[0].keyframe
    return Series("", key.imagelength, key.imagewidth, {Z: len(pages)}, plane, **known)


def _described(path: Path, series: Any, known: dict[str, Any]) -> Series:
    axes, key = _leading_axes(series), series.keyframe
    pages = [] if series.is_truncated else list(series)

    def plane(at: Mapping[str, int]) -> Source:
        index = int(np.ravel_multi_index([at[axis] for axis in axes], list(axes.values())))
        return _plane_source(path, series, pages, index)

    return Series(series.name, key.imagelength, key.imagewidth, axes, plane, **known)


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
    return {_AXIS_NAMES.get(axis, f"{axis}{k}"): n for k, (axis, n) in enumerate(sizes) if n > 1}


def _plane_source(path: Path, series: Any, pages: list[Any], index: int) -> Source:
    if series.is_truncated:  # ImageJ writes one header for all the planes of a large file
        key, name = series.keyframe, f"{path}, page {index + 1}"
        tiff.check_page(name, key)
        stored = key.dtype.newbyteorder(key.parent.byteorder)
        raw = partial(tiff.mapped, path, series.dataoffset + index * key.nbytes, key.shape, stored)
        return Source(name, lambda: tiff.as_shown(raw().astype(key.dtype), key))
    if pages[index] is None:
        raise InputError(f"{path} lacks plane {index + 1}, which its metadata lists.")
    return _page_source(path, pages[index], index + 1)


def _page_source(path: Path, page: Any, number: int) -> Source:
    name = f"{path}, page {number}"
    handle = page.parent.filehandle  # an OME stack may span files
    handle.open()
    try:
        tiff.check_page(name, page)
        is_plain = tiff.is_plain(page)
    finally:
        handle.close()
    if is_plain:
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
