"""Saves annotations and crop boxes as they change."""

from functools import partial
from pathlib import Path

from app.failures import explain
from app.gui.state.worker import Worker
from app.jobs.documents import Document
from fusion_core.files.annotations import write_marks
from fusion_core.model.annotations import Marks
from fusion_core.model.progress import Progress

NOT_SAVED = (
    "The measurements and crop boxes are not saved. {} "
    "To keep them, choose File > Save a copy of the result."
)


class Autosave:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._unsaved: dict[tuple[Path, str], Marks] = {}  # by folder and time of fusion

    def marks_of(self, document: Document) -> Marks:
        """Those that could not be saved come back as long as the window is open."""
        return self._unsaved.get(_key(document), document.marks)

    def save(self, document: Document, marks: Marks) -> None:
        key = _key(document)
        self._unsaved[key] = marks

        def write(_: Progress) -> None:
            if self._unsaved.get(key) is marks:  # of the many in one drag, only the newest
                write_marks(document.folder, document.result, marks)

        self._worker.submit(write, partial(self._saved, key, marks), self._warn, supersede=False)

    def _saved(self, key: tuple[Path, str], marks: Marks, _: None) -> None:
        if self._unsaved.get(key) is marks:
            del self._unsaved[key]

    def _warn(self, error: Exception) -> None:
        self._worker.failed.emit(NOT_SAVED.format(explain(error)))


def _key(document: Document) -> tuple[Path, str]:
    return document.folder, document.result.created
