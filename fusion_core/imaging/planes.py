import os
import tempfile
import threading
import weakref
from functools import cached_property
from typing import Any

import numpy as np

_MEMORY_BYTES = 120_000_000


class Planes:
    """A growing list of equal float32 maps. Past a memory budget, it continues in a file."""

    def __init__(self) -> None:
        self._planes: list[np.ndarray | int] = []  # a map, or its offset in the file
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._planes)

    def append(self, plane: np.ndarray) -> None:
        self._shape = plane.shape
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
        plane = np.empty(self._shape, np.float32)
        with self._lock:
            self._file.seek(kept)
            self._file.readinto(plane.data)
        return plane

    def __delitem__(self, index: int) -> None:
        del self._planes[index]

    @cached_property
    def _file(self) -> Any:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
