"""The series in one TIFF file: plain pages, ImageJ, OME or Micro-Manager."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.name_lengths import find_z
from fusion_core.files.ome_metadata import OmeImage, read_ome
from fusion_core.files.series import CHANNEL, POSITION, TIME, Channel, Series, Z
from fusion_core.files.tiff_scale import read_scale, stated_scale
from fusion_core.files.tiff_z import page_z, z_in_text
from fusion_core.model.calibration import Calibration
from fusion_core.model.stack import MAX_FRAMES, Source, check_most_frames

MAX_PLANES = 100_000  # of all channels, times and positions; their headers take seconds to read
_AXIS_NAMES = {"Z": Z, "C": CHANNEL, "T": TIME, "R": POSITION}
_IMAGEJ_COLOURS = ((255, 0, 0), (0, 255, 0), (0, 0, 255))  # of a composite that has no tables


def describe(path: Path) -> list[Series]:
    with tifffile.TiffFile(path) as file:
        images = read_ome(file.ome_metadata or "") if file.is_ome else []
        _check_length(path, file, images)
        _check_complete(path, file)
        series = file.series
        if series[0].kind in ("generic", "uniform") or not any(map(_leading_axes, series)):
            groups = _page_groups(tiff.full_pages(file))
            return [_of_pages(path, file, pages, images) for pages in groups]
        return [_of_axes(path, file, one, _image_of(one, series, images)) for one in series]


def other_parts(path: Path) -> list[Path]:
    """An OME-TIFF may keep its planes in several files. Any other file has none."""
    if path.suffix.lower() not in tiff.SUFFIXES or not (path.exists() and path.stat().st_size):
        return []
    with tiff.decoding(path), tifffile.TiffFile(path) as file:
        images = read_ome(file.ome_metadata or "")
    return [path.parent / name for image in images for name in image.files if name]


def _check_length(path: Path, file: tifffile.TiffFile, images: list[OmeImage]) -> None:
    """From the first header, or else by stepping over no more pages than a stack may have."""
    notes = file.imagej_metadata or {}
    shapes = [image.sizes for image in images] or [
        tuple(notes.get(axis, 1) for axis in ("slices", "channels", "frames"))
    ]
    for slices, channels, times in shapes:
        check_most_frames(str(path), slices if slices > 1 else max(channels, times))
    planes = sum(map(math.prod, shapes))
    limit = MAX_PLANES if planes > len(shapes) or file.is_micromanager else MAX_FRAMES
    with suppress(IndexError):
        if planes > limit or file.pages[limit]:
            raise InputError(f"{path} has more than {limit} pages, which is the limit.")


def _image_of(one: Any, series: Any, images: list[OmeImage]) -> OmeImage | None:
    if one.kind == "ome" and len(series) == len(images):
        return images[[each is one for each in series].index(True)]
    # tifffile skips an image whose pages are missing, and joins Micro-Manager's positions.
    named = [image for image in images if image.name == one.name]
    return named[0] if len(named) == 1 else None


def _scale(file: tifffile.TiffFile, first_page: Any, image: OmeImage | None) -> Calibration:
    if image:
        return stated_scale(*image.pixel_um, image.step_um)
    # The file's own scale is that of its first page, which may be an overview.
    return read_scale(file) if first_page.shape == file.pages.first.shape else Calibration()


def _labels(file: tifffile.TiffFile) -> list[str]:
    labels = (file.imagej_metadata or {}).get("Labels", [])
    return [labels] if isinstance(labels, str) else list(labels)


def _labelled_z(file: tifffile.TiffFile) -> tuple[dict[int, float | None], bool]:
    """By plane, from ImageJ's labels; and whether a larger Z is a higher focus."""
    labels = _labels(file)
    if labels and (lengths := find_z([label.partition("\n")[0].casefold() for label in labels])):
        return dict(enumerate(lengths.z_um)), bool(lengths.upward)
    return dict(enumerate(map(z_in_text, labels))), True


def _imagej_channels(file: tifffile.TiffFile, count: int) -> list[Channel]:
    notes = file.imagej_metadata or {}
    colours = dict(enumerate(_IMAGEJ_COLOURS)) if notes.get("mode") == "composite" else {}
    if isinstance(tables := notes.get("LUTs"), list):
        colours = {k: tuple(table[:, -1].tolist()) for k, table in enumerate(tables)}
    names = dict(enumerate(label.partition("\n")[0] for label in _labels(file)))
    return [Channel(names.get(k, ""), colours.get(k)) for k in range(count)]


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


def _of_pages(
    path: Path, file: tifffile.TiffFile, pages: list[Any], images: list[OmeImage]
) -> Series:
    """Pages with no axes. In an OME file, each is then an image of its own."""
    own = [images[page.index] for page in pages] if len(images) == len(file.pages) else []
    labelled, is_height = _labelled_z(file)

    def plane(at: Mapping[str, int]) -> Source:
        page = pages[at[Z]]
        z_um = own[at[Z]].z_at({}) if own else labelled.get(page.index)
        return _page_source(path, page, at[Z] + 1, z_um)

    key = pages[0].keyframe
    scale = _scale(file, key, own[0] if own else None)
    return Series(
        "",
        key.imagelength,
        key.imagewidth,
        {Z: len(pages)},
        plane,
        scale.pixel_um,
        scale.step_um,
        z_in_um=all(image.z_in_um for image in own),
        z_is_height=is_height,
    )


def _of_axes(path: Path, file: tifffile.TiffFile, series: Any, image: OmeImage | None) -> Series:
    axes, key = _leading_axes(series), series.keyframe
    labelled, is_height = _labelled_z(file)

    def plane(at: Mapping[str, int]) -> Source:
        index = int(np.ravel_multi_index([at[axis] for axis in axes], list(axes.values())))
        return _plane_source(path, series, index, image.z_at(at) if image else labelled.get(index))

    scale = _scale(file, key, image)
    return Series(
        series.name,
        key.imagelength,
        key.imagewidth,
        axes,
        plane,
        scale.pixel_um,
        scale.step_um,
        image.channels if image else _imagej_channels(file, axes.get(CHANNEL, 0)),
        z_in_um=image is None or image.z_in_um,
        z_is_height=image.z_is_height if image else is_height,
    )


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


def _plane_source(path: Path, series: Any, index: int, z_um: float | None) -> Source:
    if series.is_truncated:  # ImageJ writes one header for all the planes of a large file
        key, name = series.keyframe, f"{path}, page {index + 1}"
        tiff.check_page(name, key)
        stored = key.dtype.newbyteorder(key.parent.byteorder)
        raw = partial(tiff.mapped, path, series.dataoffset + index * key.nbytes, key.shape, stored)
        return Source(name, lambda: tiff.as_shown(raw().astype(key.dtype), key), z_um)
    with _opened(series.keyframe):
        page = series[index]
    if page is None:
        raise InputError(f"{path} lacks plane {index + 1}, which its metadata lists.")
    return _page_source(path, page, index + 1, z_um)


def _page_source(path: Path, page: Any, number: int, z_um: float | None) -> Source:
    name = f"{path}, page {number}"
    with _opened(page):
        tiff.check_page(name, page)
        z_um = page_z(page) if z_um is None else z_um
        if tiff.is_plain(page):
            where = Path(page.parent.filehandle.path), page.dataoffsets[0], page.shape, page.dtype
            return Source(name, partial(tiff.mapped, *where), z_um)
    return Source(name, partial(_decode, name, page), z_um)


_one_reader = threading.Lock()


@contextmanager
def _opened(page: Any) -> Iterator[None]:
    """Only while reading, so that Windows lets the user move the file. A stack may span several."""
    with _one_reader:
        page.parent.filehandle.open()
        try:
            yield
        finally:
            page.parent.filehandle.close()


def _decode(name: str, page: Any) -> np.ndarray:
    with tiff.decoding(name), _opened(page):
        return tiff.read_page(page)
