"""A stack of equal maps that need not fit in memory."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np

_MEMORY_BYTES = 60_000_000  # holds 100 half-size frames of the station; more go to a file


class Planes:
    """A growing list of equal maps. Past a memory budget, it continues in a file."""

    def __init__(self, planes: Iterable[np.ndarray] = ()) -> None:
        self._planes: list[np.ndarray | int] = []  # a map, or its offset in the file
        self._lock = threading.Lock()
        for plane in planes:
            self.append(plane)

    def __len__(self) -> int:
        return len(self._planes)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))

    def append(self, plane: np.ndarray) -> None:
        if not self._planes:
            self.shape, self.dtype = plane.shape, plane.dtype
        plane = plane.astype(self.dtype, copy=False)
        if len(self) * plane.nbytes < _MEMORY_BYTES:
            self._planes.append(plane)
            return
        with self._lock:
            self._planes.append(self._file.seek(0, os.SEEK_END))
            self._file.write(plane.data)

    def __getitem__(self, index: int) -> np.ndarray:
        kept = self._planes[index]
        if not isinstance(kept, int):
            return kept
        plane = np.empty(self.shape, self.dtype)
        with self._lock:
            self._file.seek(kept)
            self._file.readinto(plane.data)
        return plane

    def __delitem__(self, index: int) -> None:
        del self._planes[index]

    def nearest(self, index: int) -> np.ndarray:
        """The plane at `index`; beyond the ends, the first or the last."""
        return self[min(max(index, 0), len(self) - 1)]

    def reduce(self, combine: np.ufunc) -> np.ndarray:
        """The planes combined point by point, as by `np.maximum`."""
        total = self[0].copy()
        for index in range(1, len(self)):
            combine(total, self[index], out=total)
        return total

    def around(self, index: np.ndarray, offsets: Sequence[int]) -> np.ndarray:
        """For each offset, the map of each point's value in plane `index + offset`.

        Beyond the ends, the first and the last plane repeat.
        """
        index = index.astype(np.int16)
        values = np.empty((len(offsets), *self.shape), self.dtype)
        for own in np.flatnonzero(np.bincount(index.ravel())).tolist():
            mask = (index == own).view(np.uint8)
            rows = np.flatnonzero(mask.any(axis=1))
            span = slice(rows[0], rows[-1] + 1)
            for value, offset in zip(values, offsets, strict=True):
                cv2.copyTo(self.nearest(own + offset)[span], mask[span], value[span])
        return values

    @cached_property
    def _file(self) -> Any:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
