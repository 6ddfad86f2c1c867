"""The atoms that a method learned, and its map of winning frames."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QWidget

from app.failures import explain
from app.gui.shell.status import JobProgress
from app.gui.state.session import Session
from app.gui.widgets.layout import column, holder, label, row, scrolled
from app.gui.widgets.picture_item import to_qimage
from app.gui.widgets.picture_view import PictureView
from app.jobs.dictionary_view import Learned, PatchClass, find_learned
from fusion_core.model.result import Recipe

_SHEET_PX = 576  # 36 for each of a line's 16 atoms
_HINT = (
    "Patches are sorted by their SIFT descriptor, and each class learns atoms of its own. "
    "In a large stack, the counts are those of a sample."
)


def show_learned(parent: QWidget, session: Session, recipe: Recipe) -> LearnedDialog:
    """Open the dialog on the session's document, for a recipe that `has_dictionary`."""
    window = parent.window()
    dialog = window.findChild(LearnedDialog) or LearnedDialog(window, session)
    dialog.load(recipe)
    dialog.show()
    return dialog


class LearnedDialog(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._session = session
        self.learned: Learned | None = None
        self.worker = session.worker(shown=False)
        self.finished.connect(self.worker.cancel)
        session.document_changed.connect(self.reject)
        progress = JobProgress()
        progress.watch(self.worker)
        progress.cancel_button.clicked.connect(self.reject)
        self.map = PictureView()
        self.map.setMinimumWidth(260)
        self.map.hovered.connect(self._name_frame)
        self.problem = label(role="warning", wrap=True)
        self._classes = scrolled(column())
        self._classes.setFixedWidth(_SHEET_PX + 24)
        atoms = column(
            label("Atoms by class", "heading"), label(_HINT, "hint", True), self._classes
        )
        halves = row(atoms, column(label("Winning frames", "heading"), self.map))
        halves.setStretch(1, 1)
        self.setLayout(column(halves, self.problem, row(None, progress), margin=10))
        self.resize(min(window.width(), 1180), min(window.height(), 620))

    def load(self, recipe: Recipe) -> None:
        assert self._session.document
        self.setWindowTitle(f"What {recipe.method} learned")
        self.learned = None
        self.problem.hide()
        self._classes.setWidget(QWidget())
        self.map.set_picture(None)
        self.map.set_caption("Fusing the whole picture…")
        self.worker.submit(
            partial(find_learned, self._session.document, recipe), self._show, self._fail
        )

    def _show(self, learned: Learned) -> None:
        self.learned = learned
        parts = [_class_view(number, one) for number, one in enumerate(learned.classes)]
        self._classes.setWidget(holder(column(*parts, None)))
        self.map.set_picture(learned.winner_picture, learned.pixel_um)
        self.map.set_legend(("Frame 1", str(learned.frame_count)))
        self.map.set_caption("")

    def _fail(self, error: Exception) -> None:
        self.map.set_caption("")
        self.problem.setText(explain(error))
        self.problem.show()

    def _name_frame(self, row: int, column: int) -> None:
        if self.learned:
            self.map.set_caption(f"Frame {self.learned.winner[row, column] + 1}")


def _class_view(number: int, one: PatchClass) -> QWidget:
    name = f"Class {number}" if number else "Class 0, no keypoint"
    sheet = label()
    pixels = np.ascontiguousarray(one.atoms)
    smooth = Qt.TransformationMode.SmoothTransformation
    sheet.setPixmap(QPixmap.fromImage(to_qimage(pixels).scaledToWidth(_SHEET_PX, smooth)))
    return holder(
        column(label(f"{name}: {one.patch_count:,} patches, {one.atom_count} atoms"), sheet)
    )
