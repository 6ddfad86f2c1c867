from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from app.failures import explain
from app.gui.shell.opening import PICTURES
from app.gui.shell.status import JobProgress
from app.gui.state.session import Session
from app.gui.widgets.layout import button, column, label, row
from app.gui.widgets.thumbnail import Thumbnail
from app.jobs.denoising import choose_basis, chosen_basis, learn_from, own_basis_path
from fusion_core.features.basis import basis_picture, shipped_basis
from fusion_core.model.progress import Progress

_HINT = (
    "Denoising keeps what these 255 patterns describe well, and shrinks the rest. To fit them to "
    "your specimens, learn from a few sharp, well-lit pictures, such as earlier fused.tif files."
)


def show_basis_dialog(window: QWidget, session: Session) -> BasisDialog:
    dialog = window.findChild(BasisDialog) or BasisDialog(window, session)
    dialog.refresh()
    dialog.show()
    return dialog


class BasisDialog(QDialog):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.setWindowTitle("Denoising basis")
        self._session = session
        self.worker = session.worker(shown=False)
        self.finished.connect(self.worker.cancel)
        progress = JobProgress()
        progress.watch(self.worker)
        self.source, self.problem = label(role="heading"), label(role="warning", wrap=True)
        self.tiles = Thumbnail()
        self.reset = button(
            "Use the shipped basis",
            lambda: self._change(lambda _: None),
            "Forget the basis learned from your pictures",
        )
        learn = button("Learn from pictures…", self._choose, "Takes a few seconds", "primary")
        buttons = row(learn, self.reset, None, button("Close", self.accept))
        hint = label(_HINT, "hint", wrap=True)
        self.setLayout(
            column(self.source, hint, self.tiles, self.problem, progress, buttons, margin=12)
        )
        self.resize(540, min(690, self.screen().availableGeometry().height() - 60))

    def refresh(self) -> None:
        self.problem.hide()
        self.reset.setEnabled(own_basis_path().exists())
        self.worker.submit(lambda _: chosen_basis(), self._show, self._fail, supersede=False)

    def learn(self, paths: Sequence[Path]) -> None:
        self._change(lambda progress: learn_from(paths, progress))

    def _choose(self) -> None:
        start = str(self._session.save_root)
        if files := QFileDialog.getOpenFileNames(self, "Pictures to learn from", start, PICTURES)[
            0
        ]:
            self.learn([Path(file) for file in files])

    def _change(self, make: Callable[[Progress], np.ndarray | None]) -> None:
        self.worker.submit(lambda progress: choose_basis(make(progress)), self._changed, self._fail)

    def _changed(self, _: None) -> None:
        self.refresh()
        self._session.recipe_changed.emit()  # previews were denoised with the old basis
        self._session.told.emit("Denoising uses this basis from now on.")

    def _show(self, own: np.ndarray | None) -> None:
        source = "the shipped basis" if own is None else "a basis learned from your pictures"
        self.source.setText(f"In use: {source}")
        self.tiles.show_picture(basis_picture(shipped_basis() if own is None else own))

    def _fail(self, error: Exception) -> None:
        self.problem.setText(explain(error))
        self.problem.show()
