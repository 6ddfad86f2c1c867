"""Decoded frames, kept for the second pass and for tuning."""

import shutil
import tempfile
import threading
import weakref
from collections import Counter, OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

MEMORY_BYTES = 400_000_000  # holds the usual stack, 100 frames of 1472 x 1472 bytes, with room
_PASSES = 2  # what `surface` needs, which should not cost a copy of the stack on disk


class FrameCache:
    """The newest frames stay in memory. One that is decoded again and again goes to disk."""

    def __init__(self) -> None:
        self._recent: OrderedDict[int, np.ndarray] = OrderedDict()
        self._on_disk: dict[int, Path] = {}
        self._decodings: Counter[int] = Counter()
        self._lock = threading.Lock()

    def get(self, index: int, load: Callable[[], np.ndarray]) -> np.ndarray:
        if (frame := self._recent.get(index)) is not None:
            return frame
        if index in self._on_disk:
            return np.asarray(np.load(self._on_disk[index], mmap_mode="r"))
        frame = load()
        if frame.flags.owndata:  # else it is mapped or borrowed, and nothing was decoded
            with self._lock:
                self._keep(index, frame)
        return frame

    def _keep(self, index: int, frame: np.ndarray) -> None:
        self._recent[index] = frame
        if len(self._recent) > max(MEMORY_BYTES // frame.nbytes, 2):
            self._recent.popitem(last=False)
        self._decodings[index] += 1
        if self._decodings[index] == _PASSES + 1:
            with suppress(OSError):  # a full disk only makes it slower
                path = self._folder / f"{index}.npy"
                np.save(path, frame)
                self._on_disk[index] = path

    @cached_property
    def _folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="metalfocus-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)
