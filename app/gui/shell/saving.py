"""The actions that take the open result elsewhere. It is always saved in its own folder."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFileDialog, QWidget

from app.gui.shell.status import open_outside
from app.gui.state.session import Session
from app.jobs.documents import save_copy, save_picture
from app.jobs.exporting import Subject, exports
from app.settings.folders import new_folder, safe_name
from fusion_core.analysis.choices import Choices
from fusion_core.errors import InputError

_ANNOTATED = "PNG with measurements (*.png)"
_KINDS = {
    _ANNOTATED: ".png",
    "PNG with scale bar (*.png)": ".png",
    "TIFF at full depth (*.tif)": ".tif",
}


def with_suffix(name: str, suffix: str, also: tuple[str, ...] = ()) -> Path:
    """The answer of a save dialog, with `suffix` added unless it has that or one of `also`."""
    if name.lower().endswith((suffix, *also)):
        return Path(name)
    path = Path(name + suffix)
    if path.exists():  # the dialog asked about another name
        raise InputError(f"{path} exists; choose it by its full name to replace it.")
    return path


class Saving(QObject):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._worker = session.worker()
        self.actions = []
        for text, act, keys in (
            ("&Save picture as…", self.save_picture, "Ctrl+S"),
            ("Save &measurements as…", self.save_measurements, ""),
            ("Save a &copy of the result…", self.save_copy, "Ctrl+Shift+S"),
            ("Show the result's fol&der", self.show_folder, ""),
        ):
            action = QAction(text, self, shortcut=QKeySequence(keys), enabled=False)
            action.triggered.connect(act)
            self.actions.append(action)

    def offer(self, result_in_view: bool) -> None:
        """Beside the live view, a saved picture would be taken for what the camera sees."""
        for action in self.actions:
            action.setEnabled(result_in_view and self._session.document is not None)

    def save_picture(self) -> None:
        document = self._session.document
        assert document
        start = str(document.folder / safe_name(document.result.sample))
        annotations = self._session.annotations
        kinds = ";;".join(kind for kind in _KINDS if annotations or kind != _ANNOTATED)
        name, kind = QFileDialog.getSaveFileName(self._window, "Save", start, kinds)
        if name:
            path = with_suffix(name, _KINDS[kind], also=(".png", ".tif", ".tiff"))
            drawn = annotations if kind == _ANNOTATED else ()
            self._worker.submit(
                lambda _: save_picture(document, path, drawn), self._saved, supersede=False
            )

    def save_measurements(self) -> None:
        document, export = self._session.document, exports()["measurements"]
        assert document
        subject = Subject(document.result, Choices(), (), annotations=self._session.annotations)
        export.check(subject)
        start = str(document.folder / export.file_name)
        if name := QFileDialog.getSaveFileName(self._window, export.title, start, "*.csv")[0]:
            job = partial(export.run, with_suffix(name, ".csv"), subject)
            self._worker.submit(job, self._session.told.emit, supersede=False)

    def save_copy(self) -> None:
        document = self._session.document
        assert document
        if name := QFileDialog.getExistingDirectory(self._window, "Save a copy in"):
            folder = new_folder(Path(name), document.result.sample)
            marks = self._session.marks
            self._worker.submit(
                lambda _: save_copy(document, folder, marks), self._saved, supersede=False
            )

    def show_folder(self) -> None:
        assert self._session.document
        open_outside(self._session.document.folder)

    def _saved(self, path: Path) -> None:
        self._session.told.emit(f"Saved {path}.")
