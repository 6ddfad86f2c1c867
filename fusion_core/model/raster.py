"""Pictures and maps that are read by region and zoom level, so that none need be held whole."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.region import Region

OVERVIEW_PIXELS = 10_000_000  # at most; a quarter of it is still finer than a screen or a page
POINTS_PER_READ = 256  # along a line, so that a long one reads only a narrow strip


class Raster(ABC):
    """Level 0 is the full size. A pixel of level n is the mean of 2**n by 2**n of those."""

    shape: tuple[int, int]  # rows and columns at level 0

    @property
    def coarsest_level(self) -> int:
        """The level at which the shorter side is one or two pixels."""
        return min(self.shape).bit_length() - 1

    def read(self, region: Region | None = None, level: int = 0) -> np.ndarray:
        """The pixels of `level` that cover `region`, which is counted in pixels of level 0.

        Without a region, all of them. The array may be a view, so copy it before changing it.
        """
        region = region or Region.whole(self.shape)
        if min(region.shape) <= 0 or region.grown(0, self.shape) != region:
            rows, columns = self.shape
            raise InputError(f"{region} does not lie inside {rows} rows and {columns} columns.")
        if not 0 <= level <= self.coarsest_level:
            raise InputError(f"The level must be from 0 to {self.coarsest_level}, not {level}.")
        return self._read(region, level)

    @cached_property
    def overview(self) -> np.ndarray:
        """All of it, at the finest level that is quick to hold. It is for showing."""
        halvings = math.ceil(math.log(math.prod(self.shape) / OVERVIEW_PIXELS, 4))
        return self.read(level=min(max(halvings, 0), self.coarsest_level))

    def value_at(self, row: int, column: int) -> Any:
        return self.read(Region(row, column, row + 1, column + 1))[0, 0]

    def along(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The values at pixels that follow a line along their first axis."""
        parts = []
        for start in range(0, len(rows), POINTS_PER_READ):
            down, across = (each[start : start + POINTS_PER_READ] for each in (rows, columns))
            box = Region(*map(int, (down.min(), across.min(), down.max() + 1, across.max() + 1)))
            parts.append(self.read(box)[down - box.top, across - box.left])
        return np.concatenate(parts)

    def prepared(self) -> Self:
        """With all its levels made. Call it in a worker, so that drawing need not wait."""
        self.read(level=self.coarsest_level)
        return self

    def mapped(self, convert: Callable[[np.ndarray], np.ndarray]) -> Raster:
        """This raster with a function of each pixel, such as a colour map, applied on reading."""
        return _Mapped(self, convert)

    @abstractmethod
    def _read(self, region: Region, level: int) -> np.ndarray: ...


class Pyramid(Raster):
    """An array in memory. Each level is made when it is first read."""

    def __init__(self, array: np.ndarray) -> None:
        self.shape = array.shape[0], array.shape[1]
        self._levels = {0: array}

    def _read(self, region: Region, level: int) -> np.ndarray:
        return self._level(level)[region.at_level(level).slices]

    def _level(self, level: int) -> np.ndarray:
        if level not in self._levels:
            self._levels[level] = halved(self._level(level - 1))
        return self._levels[level]


class Fetched(Raster):
    """An array that is asked for at each read and not kept, such as a mapped file."""

    def __init__(self, fetch: Callable[[], np.ndarray]) -> None:
        self.shape, self._fetch = Pyramid(fetch()).shape, fetch

    def _read(self, region: Region, level: int) -> np.ndarray:
        return Pyramid(self._fetch()).read(region, level)


class Computed(Raster):
    """Each read is worked out by a function of the region and the level."""

    def __init__(self, shape: tuple[int, int], work: Callable[[Region, int], np.ndarray]) -> None:
        self.shape, self._work = shape, work

    def _read(self, region: Region, level: int) -> np.ndarray:
        return self._work(region, level)


class _Mapped(Raster):
    def __init__(self, source: Raster, convert: Callable[[np.ndarray], np.ndarray]) -> None:
        self.shape, self._source, self._convert = source.shape, source, convert

    def _read(self, region: Region, level: int) -> np.ndarray:
        return self._convert(self._source.read(region, level))


def halved(array: np.ndarray) -> np.ndarray:
    """The mean of each 2 x 2 pixels, leaving out NaN. It is NaN where most of them are."""
    if array.dtype in (np.uint8, np.uint16):
        return _block_means(array)
    values = array.astype(np.float32)
    if array.dtype.kind != "f":
        return np.rint(_block_means(values)).astype(array.dtype)
    known = np.isfinite(values)
    values[~known] = 0
    share_known = _block_means(known.astype(np.float32))
    share_known[share_known < 0.5] = np.nan
    return (_block_means(values) / share_known).astype(array.dtype, copy=False)


def _block_means(array: np.ndarray) -> np.ndarray:
    rows, columns = array.shape[:2]
    if rows % 2 or columns % 2:
        array = cv2.copyMakeBorder(array, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(array, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
