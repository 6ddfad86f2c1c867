"""Thumbnails that are made in a worker, and only once they are in view."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from app.failures import explain
from app.gui.state.worker import Worker
from app.jobs.reviewing import Tile, thumbnail
from fusion_core.imaging.pixels import Levels

MOST_KEPT = 400  # more than a 4K screen shows; 50 MB at most at 150 % scaling


class Thumbnails(QObject):
    arrived = Signal()
    failed = Signal()  # `errors` has one more

    def __init__(self, parent: QObject, worker: Worker, is_in_view: Callable[[Tile], bool]) -> None:
        super().__init__(parent)
        self._worker, self._is_in_view = worker, is_in_view
        self.levels: Levels | None = None
        self.pictures: dict[str, np.ndarray] = {}  # by the tile's name; the latest shown is last
        self.errors: dict[str, str] = {}  # likewise
        self._wanted: dict[str, tuple[Tile, int]] = {}
        self._round = 0  # so that an answer from before `clear` is dropped
        self._is_loading = False

    def get(self, tile: Tile, longest_px: int) -> np.ndarray | None:
        """None until it has arrived."""
        if tile.name in self.pictures:
            self.pictures[tile.name] = self.pictures.pop(tile.name)
            return self.pictures[tile.name]
        if tile.load and tile.name not in self.errors:
            self._wanted[tile.name] = tile, longest_px
            self._load_next()
        return None

    def clear(self) -> None:
        self.levels, self.pictures, self._wanted = None, {}, {}
        self.forget_errors()

    def forget_errors(self) -> None:
        """A frame that did not fit one stack may fit the next."""
        self.errors, self._wanted = {}, {}
        self._round += 1

    def _load_next(self) -> None:
        while self._wanted and not self._is_loading:
            tile, longest_px = self._wanted.pop(next(iter(self._wanted)))
            is_known = tile.name in self.pictures or tile.name in self.errors
            if tile.load and not is_known and self._is_in_view(tile):
                self._is_loading = True
                take = partial(self._take, self._round, tile.name)
                job = partial(_made, tile.load, longest_px, self.levels)
                self._worker.submit(job, take, take)

    def _take(self, asked_in: int, name: str, answer: np.ndarray | Exception) -> None:
        self._is_loading = False
        if asked_in == self._round:
            if isinstance(answer, Exception):
                self.errors[name] = explain(answer)
                self.failed.emit()
            else:
                self.pictures[name] = answer
                if len(self.pictures) > MOST_KEPT:
                    del self.pictures[next(iter(self.pictures))]
        self.arrived.emit()
        self._load_next()


def _made(
    load: Callable[[], np.ndarray], longest_px: int, levels: Levels | None, progress: object
) -> np.ndarray:
    return thumbnail(load(), longest_px, levels)
