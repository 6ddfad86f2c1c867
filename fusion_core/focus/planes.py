import tempfile
import threading
import weakref
from typing import IO

import numpy as np

_MEMORY_BYTES = 120_000_000


class Planes:
    """A growing list of equal float32 maps. Past a memory budget, it continues in a file."""

    def __init__(self) -> None:
        self._kept: list[np.ndarray] = []
        self._count = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._count

    def append(self, plane: np.ndarray) -> None:
        if self._count * plane.nbytes < _MEMORY_BYTES:
            self._kept.append(plane)
        else:
            with self._lock:
                self._seek(self._count).write(plane.data)
        self._count += 1

    def __getitem__(self, index: int) -> np.ndarray:
        if index < len(self._kept):
            return self._kept[index]
        if index >= self._count:
            raise IndexError(index)
        plane = np.empty_like(self._kept[0])
        with self._lock:
            self._seek(index).readinto(plane.data)  # type: ignore[attr-defined]
        return plane

    def _seek(self, index: int) -> IO[bytes]:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._file.seek((index - len(self._kept)) * self._kept[0].nbytes)
        return self._file
