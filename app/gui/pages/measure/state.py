"""The measurement on show, and the jobs that keep it in step with the result and the user."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from app.failures import explain
from app.gui.state.session import Session
from app.jobs.documents import Document
from app.jobs.exporting import Export, Subject
from app.jobs.measuring import measure_or_show, report_into
from fusion_core.analysis.pits.measurement import Measurement
from fusion_core.analysis.pits.settings import Choices
from fusion_core.analysis.pits.stored import load_choices, save_choices, why_stale
from fusion_core.model.progress import Progress
from fusion_core.render.colours import coloured
from fusion_core.render.pictures import height_span


class Shown(NamedTuple):
    document: Document
    measurement: Measurement
    colours: np.ndarray
    span: tuple[float, float]


class MeasureState(QObject):
    measured = Signal()  # the heights and pits are new
    changed = Signal()  # after that too, and when only a mark or a name has changed
    selected = Signal(int)  # a pit's id, or 0
    stale_changed = Signal(str)
    reported = Signal(Path)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.shown: Shown | None = None
        self.choices = Choices()  # as wanted: the measurement's form is "none" if it must ask
        self.measuring, self._writing = session.worker(), session.worker()
        self._keeping = session.worker(shown=False)

    @property
    def measurement(self) -> Measurement:
        assert self.shown
        return self.shown.measurement

    @property
    def needs_points(self) -> bool:
        return self.choices.form != self.measurement.choices.form

    def open(self, document: Document) -> None:
        """Measure a result with the choices that were saved with it."""
        self.shown = None

        def load(_: Progress) -> Choices:
            return load_choices(document.folder, document.result)

        def begin(choices: Choices) -> None:
            if document is self.session.document:
                self.choices = choices
                self._measure(document, self.choices)

        def begin_afresh(error: Exception) -> None:
            self.session.failed.emit(explain(error))
            begin(Choices())

        self._keeping.submit(load, begin, begin_afresh, supersede=False)  # after pending saves

    def remeasure(self, **changes: Any) -> None:
        """Change the level or the limits. If that fails or is cancelled, nothing changes."""
        if self.shown:
            self._measure(self.shown.document, replace(self.choices, **changes))

    def mark(self, **changes: Any) -> None:
        """Change what needs no new measuring: strikes, line, cursors, ruler or names."""
        if self.shown:
            self.choices = replace(self.choices, **changes)
            self._adopt(self.shown)
            self._keep()

    def write_report(self) -> None:
        assert self.shown
        folder, crops = self.shown.document.folder, list(self.session.crops)
        job = partial(report_into, folder, self.measurement, crops)
        self._writing.submit(job, self._report_written, supersede=False)

    def export(self, export: Export, path: Path) -> None:
        job = partial(export.write, path, Subject(self.measurement, list(self.session.crops)))
        note = f"{export.title}: written to {path.parent}."
        self._writing.submit(job, lambda _: self.session.told.emit(note), supersede=False)

    def _measure(self, document: Document, wanted: Choices) -> None:
        def job(progress: Progress) -> Shown:
            measurement = measure_or_show(document.result, wanted, progress)
            span = height_span(measurement.height)
            return Shown(document, measurement, coloured(measurement.height, span), span)

        def done(shown: Shown) -> None:
            if document is self.session.document:
                is_edit = self.shown is not None
                self.choices = wanted.with_marks_of(self.choices)  # those made meanwhile
                self._adopt(shown, is_new=True)
                self._keep(save=is_edit)

        self.measuring.submit(job, done)

    def _adopt(self, shown: Shown, is_new: bool = False) -> None:
        choices = shown.measurement.choices.with_marks_of(self.choices)
        self.shown = shown._replace(measurement=replace(shown.measurement, choices=choices))
        if is_new:
            self.measured.emit()
        self.changed.emit()

    def _keep(self, save: bool = True) -> None:
        """Save the choices, and find out whether the folder's report still holds."""
        assert self.shown
        folder, result, choices = self.shown.document.folder, self.measurement.result, self.choices

        def job(_: Progress) -> str:
            if save:
                save_choices(folder, result, choices)
            return why_stale(folder, result, choices)

        self._keeping.submit(job, self.stale_changed.emit, supersede=False)

    def _report_written(self, path: Path) -> None:
        if self.shown and self.shown.document.folder == path.parent:
            self._keep()
        self.reported.emit(path)
