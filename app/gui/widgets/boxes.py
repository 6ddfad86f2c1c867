"""The crop boxes on the main picture."""

import pyqtgraph as pg
from PySide6.QtCore import QObject, QRectF

from app.gui.shell.theme import crop_colour
from app.gui.state.session import Session
from app.gui.widgets.picture_view import PictureView
from fusion_core.model.annotations import Crop, free_name
from fusion_core.model.region import Region
from fusion_core.model.stack import MIN_SIDE
from fusion_core.render.crops import crop_at

MOSAIC_SIDE = 2000  # at most, on a large mosaic: a crop is read whole as its box moves


class CropBoxes(QObject):
    def __init__(self, view: PictureView, session: Session) -> None:
        super().__init__(view)
        self._view, self._session = view, session
        self.boxes: list[pg.ROI] = []
        session.document_changed.connect(self._draw)
        session.crops_changed.connect(self._draw)
        if session.document:
            self._draw()

    def add(self) -> None:
        """A new crop in the middle of what is in view."""
        if document := self._session.document:
            centre = self._view.box.viewRect().center()
            name = self._free_name(len(self._session.crops) + 1)
            region = crop_at(centre.y(), centre.x(), document.display.shape)
            self._session.edit_crops("add crop", [*self._session.crops, Crop(name, region)])

    def _free_name(self, first: int) -> str:
        return free_name("Crop", [crop.name for crop in self._session.crops], first)

    def _draw(self) -> None:
        assert self._session.document
        rows, columns = self._session.document.display.shape
        while len(self.boxes) > len(self._session.crops):
            self._view.box.removeItem(self.boxes.pop())
        while len(self.boxes) < len(self._session.crops):
            self.boxes.append(self._new_box(crop_colour(len(self.boxes))))
        for box, crop in zip(self.boxes, self._session.crops, strict=True):
            box.maxBounds = QRectF(0, 0, columns, rows)
            box.blockSignals(True)
            box.setPos((crop.region.left, crop.region.top))
            box.setSize(crop.region.shape[::-1])
            box.blockSignals(False)

    def _new_box(self, colour: str) -> pg.ROI:
        box = pg.ROI(
            (0, 0),
            pen=pg.mkPen(colour, width=2),
            hoverPen=pg.mkPen("w", width=2),
            handlePen=pg.mkPen(colour),
            translateSnap=True,
            scaleSnap=True,
            rotatable=False,
        )
        box.addScaleHandle((1, 1), (0, 0))
        box.setToolTip("Drag to move; drag the corner to resize")
        box.sigRegionChanged.connect(self._moved)
        self._view.box.addItem(box, ignoreBounds=True)
        return box

    def _moved(self, box: pg.ROI) -> None:
        (left, top), (width, height) = map(round, box.pos()), map(round, box.size())
        assert self._session.document
        if self._session.document.result.is_large and max(width, height) > MOSAIC_SIDE:
            width, height = min(width, MOSAIC_SIDE), min(height, MOSAIC_SIDE)
            box.setSize((width, height), update=False)
        bottom = min(top + max(height, MIN_SIDE), int(box.maxBounds.height()))
        right = min(left + max(width, MIN_SIDE), int(box.maxBounds.width()))
        region = Region(min(top, bottom - MIN_SIDE), min(left, right - MIN_SIDE), bottom, right)
        crops, index = list(self._session.crops), self.boxes.index(box)
        if region != crops[index].region:
            name = crops[index].name
            if name in dict(self._session.document.crops):  # "Deepest" was true of its old place
                name = self._free_name(index + 1)
            crops[index] = Crop(name, region)
            self._session.edit_crops("move crop", crops, joins=box)
