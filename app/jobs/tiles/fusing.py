"""Fuses a run's tiles in a thread of its own. A failure is noted, and stops nothing."""

import shutil
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Event

from app.failures import explain
from app.jobs.fusing import Existing, fuse_and_save
from fusion_core.files.captures import FRAMES, read_capture
from fusion_core.files.results import holds_result
from fusion_core.fusion import Fusion
from fusion_core.model.progress import Progress
from fusion_core.model.result import Recipe
from hardware.errors import Stopped
from hardware.waiting import pause


def until(stop: Event) -> Progress:
    """A hook that shows nothing, and cancels on Stop."""
    return lambda done, step: pause(0, stop)


class TileFusion:
    def __init__(
        self, recipe: Recipe, keep_frames: bool, stop: Event, fused: Callable[[Path], None]
    ) -> None:
        self._recipe, self._keep_frames, self._stop, self._fused = recipe, keep_frames, stop, fused
        self._thread = ThreadPoolExecutor(1, "tile fusion")
        self._queued: list[Future[None]] = []
        self.failures: dict[str, str] = {}  # each tile's name, and why

    def add(self, folder: Path, fusion: Fusion | None = None) -> None:
        """When fusion lags, a tile waits on the disk, so that the queue takes no memory."""
        self._queued = [future for future in self._queued if not future.done()]
        lags = len(self._queued) > 1
        self._queued.append(self._thread.submit(self._fuse, folder, None if lags else fusion))

    def close(self) -> None:
        """Wait for the last tile, or for Stop."""
        self._thread.shutdown()

    def _fuse(self, folder: Path, fusion: Fusion | None) -> None:
        try:
            pause(0, self._stop)
            if not holds_result(folder):
                fusion = fusion or Fusion(read_capture(folder))
                fuse_and_save(fusion, self._recipe, folder, Existing.REPLACE, until(self._stop))
            if not self._keep_frames:
                shutil.rmtree(folder / FRAMES, ignore_errors=True)
            self._fused(folder)
        except Stopped:
            pass
        except Exception as error:
            self.failures[folder.name] = explain(error)
