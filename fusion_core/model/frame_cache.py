"""Decoded frames, kept for the second pass and for tuning."""

import itertools
import mmap
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

MEMORY_BYTES = 400_000_000  # holds the usual stack, 100 frames of 1472 x 1472 bytes, with room
_SPARE_BYTES = 2_000_000_000  # left free on the disk, for the largest result


class _Stored(NamedTuple):
    """A frame's bytes in a file. It has no header, which would be parsed at every reading."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype

    def mapped(self) -> np.ndarray:
        """Mapped anew each time, since what was read counts as memory while the map lasts."""
        with self.path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.ndarray(self.shape, self.dtype, content)


class FrameCache:
    """Frames stay in memory if all that are expected fit, and else go to temporary files.

    A method reads a large frame many times, a part at a time, which a mapped file allows.
    """

    def __init__(self, count: int = 0) -> None:
        self._count = count
        self._in_memory: dict[Hashable, np.ndarray] = {}
        self._on_disk: dict[Hashable, _Stored] = {}
        self._locks: dict[Hashable, threading.Lock] = {}
        self._file_numbers = itertools.count()
        self._making_folder = threading.Lock()

    def expect(self, count: int) -> None:
        self._count = max(self._count, count)

    def get(self, key: Hashable, load: Callable[[], np.ndarray]) -> np.ndarray:
        with self._locks.setdefault(key, threading.Lock()):
            if key in self._in_memory:
                return self._in_memory[key]
            if key in self._on_disk:
                return self._on_disk[key].mapped()
            frame = load()
            if frame.flags.owndata:  # else it is mapped or borrowed, and nothing was decoded
                self.put(key, frame)
            return frame

    def put(self, key: Hashable, frame: np.ndarray) -> None:
        frame.flags.writeable = False
        if self._count * frame.nbytes <= MEMORY_BYTES:
            self._in_memory[key] = frame
            return
        self._in_memory.pop(key, None)  # it may take the place of a smaller one
        self._on_disk.pop(key, None)
        with suppress(OSError):  # a full disk only makes it slower
            with self._making_folder:
                path = self._folder / str(next(self._file_numbers))
            if shutil.disk_usage(path.parent).free > _SPARE_BYTES + frame.nbytes:
                frame.tofile(path)
                self._on_disk[key] = _Stored(path, frame.shape, frame.dtype)

    def remove_files(self) -> threading.Thread:
        """In a thread, since it may take seconds. A frame is decoded again if it is needed."""
        paths, self._on_disk = [each.path for each in self._on_disk.values()], {}
        removing = threading.Thread(target=_remove, args=(paths,))
        removing.start()
        return removing

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="metalfocus-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # Windows keeps one that is mapped; it goes with the folder
            path.unlink()
