"""A stack of equal maps that need not fit in memory."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from fusion_core.parallel import all_in_parallel

_MEMORY_BYTES = 60_000_000  # holds 100 half-size frames of the station; more go to a file
_FEWEST_PLANES = 32  # large frames come in short stacks, and a file would make their maps slow
_MOST_PLANES = 8192  # more than a stack has frames; it keeps tiny maps from reserving all that
_RUN_POINTS = 35_000  # gathered at once; their indices stay in the processor's cache

type Derivation = Callable[[np.ndarray], np.ndarray]


class Planes:
    """A growing list of equal maps. Past a memory budget, it continues in a file.

    Any thread may set a plane, in any order. Planes that are read are not copies.
    """

    def __init__(self, planes: Iterable[np.ndarray] = (), expected: int = _MOST_PLANES) -> None:
        """Room for only the `expected` count can reuse freed memory, which is faster than new."""
        self._expected = min(expected, _MOST_PLANES)
        self._slots: list[int] = []  # of each plane: in `_memory`, or counting on into the file
        self._slots_used = 0
        self._lock = threading.Lock()
        self._derived: dict[Derivation, Planes] = {}
        for plane in planes:
            self.append(plane)

    def __len__(self) -> int:
        return len(self._slots)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))

    def append(self, plane: np.ndarray) -> None:
        self[len(self)] = plane

    def __setitem__(self, index: int, plane: np.ndarray) -> None:
        for derive, derived in self._derived.items():
            derived[index] = derive(plane)
        with self._lock:
            if not self._slots_used:
                self.shape, self.dtype = plane.shape, plane.dtype
                fitting = _MEMORY_BYTES // max(plane.nbytes, 1)
                capacity = min(max(fitting, _FEWEST_PLANES), self._expected)
                # The system gives memory only to the planes that are written.
                self._memory = np.empty((capacity, *self.shape), self.dtype)
            while len(self._slots) <= index:
                self._slots.append(self._slots_used)
                self._slots_used += 1
            slot = self._slots[index]
            if slot >= len(self._memory):
                stored = np.ascontiguousarray(plane, self.dtype)
                self._file.seek((slot - len(self._memory)) * stored.nbytes)
                self._file.write(stored.data)
                return
        self._memory[slot] = plane

    def __getitem__(self, index: int) -> np.ndarray:
        slot = self._slots[index]
        if slot < len(self._memory):
            return self._memory[slot]
        plane = np.empty(self.shape, self.dtype)
        with self._lock:
            self._file.seek((slot - len(self._memory)) * plane.nbytes)
            self._file.readinto(plane.data)
        return plane

    def __delitem__(self, index: int) -> None:
        del self._slots[index]
        for derived in self._derived.values():
            del derived[index]

    def clear(self) -> None:
        """Give up the planes and their memory."""
        self._slots, self._slots_used, self._derived = [], 0, {}
        self._memory = np.empty(0)

    def derive_ahead(self, *derivations: Derivation) -> None:
        """Spend memory, and time as each plane is set, so that `derived` need not compute."""
        self._derived |= {derive: Planes(map(derive, self)) for derive in derivations}

    def derived(self, derive: Derivation, index: int) -> np.ndarray:
        """What `derive` makes of the plane at `index`."""
        return self._derived[derive][index] if derive in self._derived else derive(self[index])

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
        """For each offset, the map of each point's value in the plane nearest `index + offset`."""
        index = index.astype(np.int16, order="C")
        values = np.empty((len(offsets), *self.shape), self.dtype)
        if self._slots_used > len(self._memory):
            self._gather_by_plane(index, offsets, values)
            return values
        starts, by_point = np.array(self._slots) * index.size, values.reshape(len(offsets), -1)

        def gather(first: int) -> None:
            run = slice(first, min(first + _RUN_POINTS, index.size))
            numbers, points = index.ravel()[run].astype(np.intp), np.arange(run.start, run.stop)
            for value, offset in zip(by_point, offsets, strict=True):
                places = starts.take(numbers + offset, mode="clip")
                places += points
                self._memory.take(places, out=value[run], mode="clip")

        all_in_parallel(gather, range(0, index.size, _RUN_POINTS))
        return values

    def _gather_by_plane(
        self, index: np.ndarray, offsets: Sequence[int], values: np.ndarray
    ) -> None:
        """Read each plane once, which is all that a file can do quickly."""
        wanted = [(index + offset).clip(0, len(self) - 1) for offset in offsets]
        for number in np.flatnonzero(np.bincount(np.ravel(wanted))).tolist():
            plane = self[number]
            for value, numbers in zip(values, wanted, strict=True):
                cv2.copyTo(plane, (numbers == number).view(np.uint8), value)

    @cached_property
    def _file(self) -> Any:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
