"""Tiled OME-TIFF pyramids, written and read a block at a time.

Blocks are not compressed, so each has a fixed place in the file, and any order of writing will do.
"""

import itertools
import math
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import tifffile

from fusion_core.errors import InputError
from fusion_core.files.tiff import decoding
from fusion_core.model.raster import Pyramid, Raster, halved
from fusion_core.model.region import Region

BLOCK_PX = 512  # TIFF calls them tiles; here a tile is one field of a mosaic
_CLASSIC_TIFF_BYTES = 2 * 10**9  # of level 0; above it, offsets need BigTIFF's 64 bits
_UM_PER_CM = 10_000


class _Level(NamedTuple):
    shape: tuple[int, ...]  # with the channels, if it has any
    offsets: Sequence[int]  # of its blocks in the file, row by row

    def offset_of(self, top: int, left: int) -> int:
        return self.offsets[
            top // BLOCK_PX * math.ceil(self.shape[1] / BLOCK_PX) + left // BLOCK_PX
        ]


class PyramidWriter:
    """Fills a file from `create_pyramid`. Given row by row, it holds half a row of blocks."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        with tifffile.TiffFile(path) as tiff:
            self._levels = _levels_of(tiff)
        self._file = file
        self._waiting: dict[tuple[int, int, int], dict[tuple[int, int], np.ndarray]] = {}

    def put(self, top: int, left: int, block: np.ndarray, level: int = 0) -> None:
        """One of `Region.tiles(BLOCK_PX)`. A coarser block follows once all its parts are there."""
        padded = np.zeros((BLOCK_PX, BLOCK_PX, *block.shape[2:]), block.dtype)
        padded[: len(block), : block.shape[1]] = block
        self._file.seek(self._levels[level].offset_of(top, left))
        self._file.write(padded.data)
        if level + 1 == len(self._levels):
            return
        row, column = (edge // (2 * BLOCK_PX) * BLOCK_PX for edge in (top, left))
        above = Region(row, column, row + BLOCK_PX, column + BLOCK_PX)
        above = above.grown(0, self._levels[level + 1].shape)
        key = level + 1, above.top, above.left
        parts = self._waiting.setdefault(key, {})
        parts[top // 2 - above.top, left // 2 - above.left] = halved(block)
        if len(parts) == len(list(above.tiles(BLOCK_PX // 2))):
            whole = np.empty((*above.shape, *block.shape[2:]), block.dtype)
            for (row, column), part in self._waiting.pop(key).items():
                whole[row : row + len(part), column : column + part.shape[1]] = part
            self.put(above.top, above.left, whole, level + 1)


def create_pyramid(
    path: Path,
    shape: tuple[int, ...],
    dtype: np.dtype,
    pixel_um: float | None,
    notes: Mapping[str, str],
    unmeasured: bool = False,
) -> None:
    """An empty file for a `PyramidWriter`; or, if `unmeasured`, a small one of NaN everywhere."""
    shapes = [shape]
    while max(shapes[-1][:2]) > BLOCK_PX:
        shapes.append((*Region.whole(shape).at_level(len(shapes)).shape, *shape[2:]))
    metadata: dict[str, Any] = {"axes": "YXS"[: len(shape)]}
    if notes:
        metadata["Description"] = "\n".join(f"{name}={value}" for name, value in notes.items())
    if pixel_um:
        metadata |= {"PhysicalSizeX": pixel_um, "PhysicalSizeY": pixel_um}  # OME's unit is µm
    is_big = math.prod(shape) * dtype.itemsize > _CLASSIC_TIFF_BYTES
    with tifffile.TiffWriter(path, bigtiff=is_big, ome=True) as file:
        for level, level_shape in enumerate(shapes):
            layout: dict[str, Any] = {"subfiletype": 1, "metadata": None}
            if level == 0:
                layout = {"subifds": len(shapes) - 1, "metadata": metadata}
            if pixel_um:
                per_cm = _UM_PER_CM / pixel_um / 2**level
                layout |= {"resolution": (per_cm, per_cm), "resolutionunit": "centimeter"}
            if unmeasured:
                layout |= {"data": itertools.repeat(_unmeasured_block()), "compression": "zlib"}
            photometric = "rgb" if len(shape) == 3 else "minisblack"
            tile = BLOCK_PX, BLOCK_PX
            file.write(shape=level_shape, dtype=dtype, tile=tile, photometric=photometric, **layout)


@cache
def _unmeasured_block() -> bytes:
    return zlib.compress(np.full(BLOCK_PX**2, np.nan, "<f4").tobytes())


def open_pyramid(path: Path) -> Raster | None:
    """None if the file is laid out in another way."""
    with decoding(path), tifffile.TiffFile(path) as file:
        page = file.pages.first
        is_plain = page.compression == 1 and page.planarconfig == 1 and file.byteorder == "<"
        if not (is_plain and page.tile == (BLOCK_PX, BLOCK_PX) and page.dtype):
            return None
        return _StoredPyramid(path, _levels_of(file), page.dtype)


def _levels_of(file: tifffile.TiffFile) -> list[_Level]:
    first = file.pages.first
    return [_Level(page.shape, page.dataoffsets) for page in (first, *(first.pages or ()))]


class _StoredPyramid(Raster):
    """It keeps no file open, since Windows could then not replace it."""

    def __init__(self, path: Path, levels: list[_Level], dtype: np.dtype) -> None:
        self.shape = levels[0].shape[0], levels[0].shape[1]
        self._path, self._levels, self._dtype = path, levels, dtype
        self._version = self._file_version()

    def _file_version(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns

    def _read(self, region: Region, level: int) -> np.ndarray:
        last = len(self._levels) - 1
        if level > last:
            return Pyramid(self.read(level=last)).read(region.at_level(last), level - last)
        stored, wanted = self._levels[level], region.at_level(level)
        pixels = np.empty((*wanted.shape, *stored.shape[2:]), self._dtype)
        row_shape = BLOCK_PX, *stored.shape[2:]
        row_bytes = math.prod(row_shape) * self._dtype.itemsize
        top, left = (edge // BLOCK_PX * BLOCK_PX for edge in wanted[:2])
        with decoding(self._path), self._path.open("rb") as file:
            if self._file_version() != self._version:
                raise InputError(f"{self._path} has changed since it was opened; open it again.")
            for block in Region(top, left, wanted.bottom, wanted.right).tiles(BLOCK_PX):
                part = block.shared_with(wanted)
                file.seek(stored.offset_of(*block[:2]) + (part.top - block.top) * row_bytes)
                rows = np.frombuffer(file.read(part.shape[0] * row_bytes), self._dtype)
                rows = rows.reshape(part.shape[0], *row_shape)
                pixels[part.within(wanted).slices] = rows[:, part.within(block).slices[1]]
        return pixels
