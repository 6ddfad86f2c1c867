"""The specimens on disk, the figures of those that are chosen, and the jobs that change them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from app.gui.state.session import Session
from app.jobs.documents import Document, open_document
from app.jobs.filing import copy_field, move_field
from app.jobs.fusing import StackOptions
from app.jobs.library import Library, LibraryReader
from app.jobs.pooling import measure_specimens
from app.jobs.specimen_table import write_specimen_table
from fusion_core.analysis import ANALYSES, DEFAULT_ANALYSIS
from fusion_core.analysis.specimen_figures import SpecimenFigures, specimen_figures
from fusion_core.files.results import holds_result
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress
from fusion_core.model.specimen import Specimen

MOST_SPECIMENS, MOST_FIELDS = 100, 500  # side by side; more can be neither read nor drawn quickly
_ANALYSIS_KEY = "specimens/analysis"


class SpecimensState(QObject):
    listed = Signal()  # `library` is new
    changed = Signal()  # `chosen` or `figures`

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.library: Library | None = None  # until it is first read
        self.chosen: list[Specimen] = []
        self.figures: list[SpecimenFigures] | None = None  # of the chosen, once they are read
        last = str(session.settings.value(_ANALYSIS_KEY))
        self.analysis = last if last in ANALYSES else DEFAULT_ANALYSIS
        self._reader = LibraryReader()
        self._listing, self._reading = session.worker(shown=False), session.worker(shown=False)
        self.working = session.worker()
        self.working.busy_changed.connect(self._follow_work)

    @property
    def is_too_many(self) -> bool:
        fields = sum(len(each.fields) for each in self.chosen)
        return len(self.chosen) > MOST_SPECIMENS or fields > MOST_FIELDS

    @property
    def due(self) -> int:
        """How many of the chosen fields lack figures that hold."""
        return sum(field.is_due for each in self.figures or () for field in each.fields)

    @property
    def lost_document(self) -> Document | None:
        """The open result, if its folder has been renamed or moved. `reload` finds it again."""
        document = self.session.document
        return document if document and not holds_result(document.folder) else None

    def reload(self) -> None:
        self._listing.submit(partial(self._reader.read, self.session.save_root), self._adopt)

    def choose(self, specimens: Sequence[Specimen]) -> None:
        if list(specimens) != self.chosen:
            self.chosen = list(specimens)
            self._start_afresh()

    def choose_analysis(self, name: str) -> None:
        self.analysis = name
        self.session.settings.setValue(_ANALYSIS_KEY, name)
        self._start_afresh()

    def measure(self, settings: Settings | None = None) -> None:
        job = partial(measure_specimens, self.chosen, self.analysis, settings=settings)
        self._work(job, "The fields are measured.")

    def export(self, path: Path) -> None:
        name, figures = self.analysis, self.figures or []
        self._work(lambda _: write_specimen_table(path, name, figures), f"Saved {path}.")

    def add_copy(self, folder: Path, specimen: Path) -> None:
        self._work(lambda _: copy_field(folder, specimen), f"Copied {folder} into {specimen}.")

    def move(self, folders: Sequence[Path], specimen: Path) -> None:
        """In turn with the jobs that write to the open result, which then opens where it went."""
        for folder in folders:
            self._move_field(folder, specimen)

    def _move_field(self, folder: Path, specimen: Path) -> None:
        done = partial(self._moved, folder)
        self.session.fusing.submit(lambda _: move_field(folder, specimen), done, supersede=False)

    def _moved(self, old: Path, new: Path) -> None:
        document = self.session.document
        if new != old and document and document.folder.resolve() == old:
            self._reopen(new)
        self.session.told.emit(f"Moved to {new}.")
        self.reload()

    def _reopen(self, folder: Path) -> None:
        session = self.session
        job = partial(open_document, [folder], StackOptions(), session.recipe, session.save_root)
        session.fusing.submit(job, partial(session.show, turn=False), supersede=False)

    def _work(self, job: Callable[[Progress], object], outcome: str) -> None:
        self.working.submit(job, lambda _: self.session.told.emit(outcome), supersede=False)

    def _follow_work(self, busy: bool) -> None:
        """A job that was cancelled, or failed, may have done part of its work too."""
        if not busy:
            self.session.reread()
            self.reload()

    def _adopt(self, library: Library) -> None:
        """What has not changed is not drawn again, so that the user keeps their place."""
        if not self.library or library.specimens != self.library.specimens:
            self.library = library
            self.listed.emit()
        self._read_figures()
        if (lost := self.lost_document) and not self.session.fusing.busy:
            found = library.folders_of(lost.result.date)
            if len(found) == 1:
                self._reopen(found[0])

    def _start_afresh(self) -> None:
        self.figures = None
        self.changed.emit()
        self._read_figures()

    def _read_figures(self) -> None:
        specimens, name = self.chosen, self.analysis

        def job(progress: Progress) -> list[SpecimenFigures]:
            figures = []
            for specimen in specimens:
                progress(0, "Reading")
                figures.append(specimen_figures(specimen, name))
                _ = figures[-1].pooled  # here, since it loads SciPy
            return figures

        def done(figures: list[SpecimenFigures]) -> None:
            if figures != self.figures:
                self.figures = figures
                self.changed.emit()

        if self.is_too_many:
            self._reading.cancel()
        else:
            self._reading.submit(job, done)
