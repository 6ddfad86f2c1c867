"""The switch that wipes the picture as it is without denoising against the denoised one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from app.gui.state.session import Session
from app.jobs.documents import Document
from app.jobs.retouching import preview
from fusion_core.fusion import with_defaults
from fusion_core.model.progress import Progress
from fusion_core.model.raster import Pyramid, Raster
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe


class BeforeSwitch(QCheckBox):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__("Before denoising")
        self.setToolTip("Show the picture without denoising, left of a line that you can drag")
        self._session, self._worker = session, session.worker()
        self.picture: Raster | None = None
        self.toggled.connect(self._load)
        session.document_changed.connect(self._follow)
        session.recipe_changed.connect(self._follow)

    def _follow(self) -> None:
        document = self._session.document
        offered = bool(document and document.fusion and self._session.recipe.denoise)
        self.setVisible(offered)
        if not offered:
            self.setChecked(False)
        elif self.isChecked():
            self._load()

    def _load(self) -> None:
        self._worker.cancel()
        self._show(None)
        if self.isChecked() and (document := self._session.document):
            job = partial(_undenoised, document, self._session.recipe)
            self._worker.submit(job, self._show)

    def _show(self, picture: Raster | None) -> None:
        self.picture = picture
        self.changed.emit()


def _undenoised(document: Document, recipe: Recipe, progress: Progress) -> Raster:
    recipe = with_defaults(replace(recipe, denoise=False))
    if recipe == document.result.recipe:
        return document.result.raster()
    return Pyramid(preview(document, recipe, Region.whole(document.display.shape), progress))
