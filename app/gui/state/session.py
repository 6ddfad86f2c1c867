"""What the pages share. They talk to each other only through it."""

import json
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtGui import QUndoStack

from app.failures import explain
from app.gui.state.annotations import AnnotationList
from app.gui.state.autosave import Autosave
from app.gui.state.edits import Edit
from app.gui.state.pages import PageId
from app.gui.state.worker import Worker
from app.jobs import documents
from app.jobs.documents import Document
from app.jobs.fusing import StackOptions
from app.jobs.versions import Version, put_back, set_aside
from app.settings.cameras import last_settings, remember_settings
from app.settings.folders import captures_folder, settings_folder
from app.settings.presets import check_smoothing
from fusion_core.fusion import with_defaults
from fusion_core.model.annotations import Annotation, Crop, Marks
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress
from fusion_core.model.result import Recipe
from fusion_core.model.stack import Stack
from fusion_core.render.display import Display


class Session(QObject):
    open_wanted = Signal(object)  # the paths that the user points at, for the Open dialog
    opening = Signal()
    document_changed = Signal()
    crops_changed = Signal()
    recipe_changed = Signal()
    display_changed = Signal()
    escaped = Signal()  # the window's one Escape shortcut; with a second, Qt would fire neither
    page_wanted = Signal(PageId)
    specimen_chosen = Signal(Path)  # the folder of the specimen that captures are to go into
    told = Signal(str)  # a passing note for the status bar
    failed = Signal(str)  # one sentence, which stays until it is dismissed
    station_changed = Signal(str)  # the devices and objective in use, for the status bar
    ready_early = Signal(object)  # a worker's way to `show` a document that it has yet to save
    worker_added = Signal(object)  # one whose progress belongs in the status bar

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = QSettings(str(settings_folder() / "window.ini"), QSettings.Format.IniFormat)
        self._hand_over_cameras()
        self.edits = QUndoStack(self)  # of the open document
        self.document: Document | None = None
        self.crops: list[Crop] = []
        self.display = Display()
        self.annotation_list = AnnotationList(self, self.record)
        self.annotation_list.edited.connect(self._save_marks)
        self.next_recipe = self._last_recipe()  # as the user last chose; for the next stack
        self.recipe = self.next_recipe  # for the open document, as the Result page shows it
        self.workers: list[Worker] = []
        self.fusing = self.worker(shown=False)  # for every job that replaces the document
        self.fusing.delivers_late = True  # what it has saved must be what is shown
        self.ready_early.connect(self.show)
        self._changing = False  # whether `fusing` has only edits of the open result to do
        self._autosave = Autosave(self.worker(shown=False))
        self._versions: TemporaryDirectory[str] | None = None  # of the result, for undo

    def worker(self, shown: bool = True) -> Worker:
        """A worker whose failures the window shows, and if `shown` its progress and Cancel too."""
        worker = Worker(self)
        worker.failed.connect(self.failed)
        self.workers.append(worker)
        if shown:
            self.worker_added.emit(worker)
        return worker

    @property
    def save_root(self) -> Path:
        return Path(str(self.settings.value("save_root") or captures_folder()))

    @property
    def annotations(self) -> tuple[Annotation, ...]:
        return self.annotation_list.items

    @property
    def marks(self) -> Marks:
        """As they are saved. Boxes that lie where they were suggested need no saving."""
        is_suggested = self.document and self.crops == self.document.crops
        return Marks(self.annotations, () if is_suggested else tuple(self.crops))

    def record(
        self,
        text: str,
        undo: Callable[[], object],
        redo: Callable[[], object],
        joins: Hashable = None,
    ) -> None:
        """Put an edit that has just been made on the undo stack. The menu shows "Undo `text`".

        Edits with the same `joins` that follow each other quickly, as in a drag, are one step.
        """
        self.edits.push(Edit(text, undo, redo, joins))

    def change_result(
        self, text: str, job: Callable[[Progress], Document], supersede: bool = False
    ) -> None:
        """Run a job that replaces the result in the open document's folder. It can be undone."""
        if not (old := self.document):
            return
        versions = self._versions = self._versions or TemporaryDirectory(
            prefix="metalfocus-", ignore_cleanup_errors=True
        )
        keep = partial(set_aside, old.folder, old.fusion, Path(versions.name))

        def change(progress: Progress) -> tuple[Version, Document, Version]:
            return keep(), job(progress), keep()

        def done(answer: tuple[Version, Document, Version]) -> None:
            before, new, after = answer
            if self._replace(new):
                self.record(text, partial(self._go_to, before), partial(self._go_to, after))

        self._changing = self._changing or not self.fusing.busy
        self.fusing.submit(change, done, supersede=supersede)

    def set_recipe(self, recipe: Recipe) -> None:
        self.recipe = self.next_recipe = with_defaults(recipe)
        self.settings.setValue("recipe", json.dumps(asdict(self.recipe)))
        self.recipe_changed.emit()

    def set_display(self, display: Display) -> None:
        self.display = display
        self.display_changed.emit()

    def set_crops(self, crops: Sequence[Crop]) -> None:
        self.crops = list(crops)
        self.crops_changed.emit()
        self._save_marks()

    def edit_crops(self, text: str, crops: Sequence[Crop], joins: Hashable = None) -> None:
        """As `set_crops`, for what the user does and may undo."""
        undo, redo = partial(self.set_crops, self.crops), partial(self.set_crops, crops)
        redo()
        self.record(text, undo, redo, joins)

    def show(self, document: Document, turn: bool = True) -> None:
        """Make a new document the current one, and turn to the page that shows it best."""
        self.edits.clear()
        if not self.fusing.busy:
            self._forget_versions()
        marks = self._autosave.marks_of(document)
        self.crops = list(marks.crops or document.crops)
        self.annotation_list.show(document.result, marks.annotations)
        if document.no_marks:
            self.failed.emit(
                f"The measurements and crop boxes cannot be shown. {document.no_marks}"
            )
        self.recipe = with_defaults(document.result.recipe)
        self._update(document)
        self.recipe_changed.emit()
        if turn:
            self.page_wanted.emit(PageId.RESULT if document.result.has_frames else PageId.MEASURE)

    def show_saved(self, document: Document) -> None:
        """In place of the one that was shown early, unless the user has opened another since."""
        self._replace(document)

    def reread(self) -> None:
        """Have the pages read the document's saved measurement again, which a job has changed."""
        if self.document:
            self._update(replace(self.document))

    def open(self, paths: Sequence[Path], options: StackOptions | None = None) -> None:
        """With no question asked. What a user points at goes to `open_wanted` instead."""
        self._open_by(partial(documents.open_document, paths, options or StackOptions()))

    def open_as_read(self, paths: Sequence[Path], stack: Stack) -> None:
        self._open_by(partial(documents.open_as_read, paths, stack))

    def _open_by(self, job: Callable[[Recipe, Path, Progress], Document]) -> None:
        self.opening.emit()
        self._changing = False
        self.fusing.submit(partial(job, self.next_recipe, self.save_root), self.show)

    def apply(self) -> None:
        """Fuse the whole picture with the current recipe."""
        if self.fusing.busy and not self._changing:
            self.told.emit("Another stack is being fused; wait for it, or cancel it.")
        elif (old := self.document) and old.fusion:
            if old.has_frames and self.recipe.smoothing_um and not old.result.calibration.pixel_um:
                self.failed.emit(
                    "Gaussian smoothing needs the pixel size; press Calibrate… on the Measure page."
                )
                return
            job = partial(documents.fuse_document, old.fusion, self.recipe, old.folder)
            self.change_result("Apply", job, supersede=True)

    def recalibrate(self, change: Calibration) -> None:
        """Correct the document's scale or direction, on record and on disk."""
        if old := self.document:
            job = partial(documents.recalibrate, old.folder, old.fusion, change, old.no_frames)
            is_flip = change == Calibration(bottom_up=change.bottom_up)
            text = "change of direction" if is_flip else "calibration"
            if old.result.is_large:
                done = partial(self._record_by_calibrating, text, old.result.calibration)
                self.fusing.submit(job, done, supersede=False)
            else:
                self.change_result(text, lambda _: job())

    def close(self) -> None:
        for worker in self.workers:
            worker.cancel()
        for worker in self.workers:
            worker.close()
        self._forget_versions()
        self.settings.sync()

    def _replace(self, new: Document) -> bool:
        """False if a capture has brought another document while the job ran."""
        old = self.document
        if not old or old.folder != new.folder:
            return False
        if new.result.calibration.bottom_up != old.result.calibration.bottom_up:
            # What was deepest is now highest. Boxes that the user placed stay.
            suggested = {crop.name: crop for crop in new.crops}
            self.crops = [suggested.get(crop.name, crop) for crop in self.crops]
        elif self.crops == old.crops:
            new = replace(new, crops=old.crops)  # they stay put, and are still not the user's
        if self.annotations and new.result.recipe.align != old.result.recipe.align:
            self.told.emit("Aligning shifts the picture; check where the measurements lie.")
        self.annotation_list.show(new.result, self.annotations)
        self._update(new)
        if self.marks != Marks() or new.marks != Marks():
            self._save_marks()
        return True

    def _record_by_calibrating(self, text: str, before: Calibration, new: Document) -> None:
        """Undo calibrates back, since copies of a large mosaic would take gigabytes."""
        if not self._replace(new):
            return
        after = new.result.calibration
        if after.overridden_by(before) != before:
            self.edits.clear()
            self.told.emit("Undo cannot make so large a mosaic uncalibrated again.")
            return

        def go_to(scale: Calibration) -> None:
            job = partial(documents.recalibrate, new.folder, None, scale, new.no_frames)
            self.fusing.submit(job, self._replace, self._give_up_undo, supersede=False)

        self.record(text, partial(go_to, before), partial(go_to, after))

    def _go_to(self, version: Version) -> None:
        old = self.document
        assert old

        def done(new: Document) -> None:
            if self._replace(new) and new.result.recipe != old.result.recipe:
                self.set_recipe(new.result.recipe)

        self._changing = False
        self.fusing.submit(
            lambda _: put_back(version, old), done, self._give_up_undo, supersede=False
        )

    def _give_up_undo(self, error: Exception) -> None:
        self.edits.clear()  # its steps no longer lead to what is on disk
        self.failed.emit(explain(error))

    def _forget_versions(self) -> None:
        if self._versions:
            self._versions.cleanup()
        self._versions = None

    def _save_marks(self) -> None:
        if self.document:
            self._autosave.save(self.document, self.marks)

    def _update(self, document: Document) -> None:
        self.document = document
        self.document_changed.emit()

    def _hand_over_cameras(self) -> None:
        """Version 0.1.0 kept them in the window's own settings, which only Qt can read."""
        for key in self.settings.allKeys():
            group, _, name = key.partition("/")
            if group == "camera" and not last_settings(name):
                with suppress(ValueError, TypeError):  # edited by hand
                    remember_settings(name, dict(json.loads(str(self.settings.value(key)))))

    def _last_recipe(self) -> Recipe:
        try:
            recipe = Recipe(**json.loads(str(self.settings.value("recipe", "{}"))))
            check_smoothing(recipe)
            return with_defaults(recipe)
        except ValueError, TypeError:  # edited by hand, or from another version
            return with_defaults(Recipe())
