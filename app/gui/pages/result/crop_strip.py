"""The zoomed crops. They preview settings that have not been applied yet."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from app.gui.shell.theme import crop_colour
from app.gui.state.session import Session
from app.gui.widgets.layout import column, scrolled
from app.gui.widgets.names import ask_name
from app.gui.widgets.picture_view import PictureView
from app.jobs.documents import Document
from app.jobs.retouching import preview
from fusion_core.fusion import has_exact_crops
from fusion_core.model.progress import Progress
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.render.display import toned

_PAUSE_MS = 40  # so that a dragged box does not start a job for every pixel


class CropStrip(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.views: list[PictureView] = []
        self._layer: Raster | None = None  # in 8 bits, as is the source
        self._is_picture = True
        self._source: Raster | None = None
        self.previews: dict[Region, np.ndarray] = {}
        self.worker = session.worker()
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._request_previews)
        self._column = column()
        self.setLayout(column(scrolled(self._column)))
        self.setMinimumWidth(160)
        session.recipe_changed.connect(self._start_over)
        session.crops_changed.connect(self._refresh)

    def show_document(self) -> None:
        self._layer = self._source = None
        self._start_over()

    def show_layer(self, layer: Raster, is_picture: bool) -> None:
        self._layer, self._is_picture = layer, is_picture
        self._draw()

    def show_source(self, source: Raster | None) -> None:
        self._source = source
        self._draw()

    def _start_over(self) -> None:
        self.worker.cancel()
        self.previews = {}
        self._refresh()

    def _refresh(self) -> None:
        regions = [crop.region for crop in self._session.crops]
        self.previews = {r: picture for r, picture in self.previews.items() if r in regions}
        self._draw()
        self._timer.start()

    def _previewing(self) -> bool:
        """The smoothing of the heights does not show in the picture."""
        document = self._session.document
        if not (document and document.fusion):
            return False
        applied = document.result.recipe
        return applied != replace(self._session.recipe, smoothing_um=applied.smoothing_um)

    def _request_previews(self) -> None:
        document = self._session.document
        if not (document and self._previewing()):
            return
        self.worker.cancel()
        for region in {crop.region: None for crop in self._session.crops}:
            if region not in self.previews:
                job = partial(_preview, document, self._session.recipe, region)
                self.worker.submit(job, partial(self._previewed, region), supersede=False)

    def _previewed(self, region: Region, picture: np.ndarray) -> None:
        self.previews[region] = picture
        self._draw()

    def _draw(self) -> None:
        if not (document := self._session.document):
            return
        crops, pixel_um = self._session.crops, document.result.calibration.pixel_um
        while len(self.views) > len(crops):
            self.views.pop().deleteLater()
        while len(self.views) < len(crops):
            self._add_view()
        for index, (view, (name, region)) in enumerate(zip(self.views, crops, strict=True)):
            whole = document.display if self._layer is None else self._layer
            picture = whole.read(region)
            if self._is_picture and self._previewing():
                if region in self.previews:
                    picture = toned(self.previews[region], document.levels, self._session.display)
                name += f": {self._state(region)}"
            view.set_picture(picture, pixel_um, region)
            view.set_wipe(self._source and self._source.read(region), region)
            view.set_caption(name, crop_colour(index))

    def _state(self, region: Region) -> str:
        if region not in self.previews:
            return "not updated yet"
        return "preview" if has_exact_crops(self._session.recipe) else "approximate preview"

    def _add_view(self) -> None:
        view = PictureView()
        view.setMinimumHeight(110)
        remove = QAction("Remove this crop", view)
        remove.triggered.connect(lambda: self._remove(self.views.index(view)))
        rename = QAction("Rename…", view)
        rename.triggered.connect(lambda: self._rename(self.views.index(view)))
        view.addActions([remove, rename])
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.views.append(view)
        self._column.addWidget(view, 1)

    def _remove(self, index: int) -> None:
        crops = self._session.crops
        if len(crops) > 1:
            self._session.edit_crops("remove crop", crops[:index] + crops[index + 1 :])

    def _rename(self, index: int) -> None:
        crops = list(self._session.crops)
        name = ask_name(self, "Name of the crop", crops[index].name)
        if name and name != crops[index].name:
            crops[index] = crops[index]._replace(name=name)
            self._session.edit_crops("rename crop", crops)


def _preview(document: Document, recipe: Recipe, region: Region, progress: Progress) -> np.ndarray:
    progress(0, "Refreshing the crops")
    return preview(document, recipe, region, progress)
