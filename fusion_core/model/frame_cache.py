"""Decoded frames, kept for the second pass and for tuning."""

import itertools
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

MEMORY_BYTES = 400_000_000  # holds the usual stack, 100 frames of 1472 x 1472 bytes, with room
_SPARE_BYTES = 2_000_000_000  # left free on the disk, for the largest result


class FrameCache:
    """Frames stay in memory if all that are expected fit, and else go to temporary files.

    A method reads a large frame many times, a part at a time, which a mapped file allows.
    """

    def __init__(self, count: int = 0) -> None:
        self._count = count
        self._in_memory: dict[Hashable, np.ndarray] = {}
        self._on_disk: dict[Hashable, Path] = {}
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
                return np.asarray(np.load(self._on_disk[key], mmap_mode="r"))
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
                path = self._folder / f"{next(self._file_numbers)}.npy"
            if shutil.disk_usage(path.parent).free > _SPARE_BYTES + frame.nbytes:
                np.save(path, frame)
                self._on_disk[key] = path

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="metalfocus-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)
