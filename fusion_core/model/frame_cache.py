"""Decoded frames, kept for the second pass and for tuning."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

MEMORY_BYTES = 400_000_000  # holds the usual stack, 100 frames of 1472 x 1472 bytes, with room
_SPARE_BYTES = 2_000_000_000  # left free on the disk, for the largest result


class FrameCache:
    """Frames stay in memory if all `count` of them fit, and else go to temporary files.

    A method reads a large frame many times, a part at a time, which a mapped file allows.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._in_memory: dict[int, np.ndarray] = {}
        self._on_disk: dict[int, Path] = {}
        self._locks: dict[int, threading.Lock] = {}
        self._making_folder = threading.Lock()

    def get(self, index: int, load: Callable[[], np.ndarray]) -> np.ndarray:
        with self._locks.setdefault(index, threading.Lock()):
            if index in self._in_memory:
                return self._in_memory[index]
            if index in self._on_disk:
                return np.asarray(np.load(self._on_disk[index], mmap_mode="r"))
            frame = load()
            if frame.flags.owndata:  # else it is mapped or borrowed, and nothing was decoded
                self.put(index, frame)
            return frame

    def put(self, index: int, frame: np.ndarray) -> None:
        if self._count * frame.nbytes <= MEMORY_BYTES:
            self._in_memory[index] = frame
            return
        with suppress(OSError):  # a full disk only makes it slower
            with self._making_folder:
                path = self._folder / f"{index}.npy"
            if shutil.disk_usage(path.parent).free > _SPARE_BYTES + frame.nbytes:
                np.save(path, frame)
                self._on_disk[index] = path

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="metalfocus-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)
