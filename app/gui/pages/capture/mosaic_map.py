"""The growing mosaic: its tiles so far, the planned ones, and where the camera looks."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainterPath, QPixmap, QTransform
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsPixmapItem, QGraphicsRectItem

from app.gui.shell import theme
from app.gui.widgets.picture_item import to_qimage
from app.gui.widgets.picture_view import PictureView

_PADDING = 0.12  # of the view, so that the caption covers no tile


class MosaicMap(PictureView):
    """Its boxes may be in any one unit."""

    def __init__(self) -> None:
        self.tiles: list[QGraphicsPixmapItem] = []
        self.planned, self.here = QGraphicsPathItem(), QGraphicsRectItem()
        super().__init__()
        self.planned.setPen(pg.mkPen(theme.LINE))
        for order, item in ((-1, self.planned), (1, self.here)):
            self.box.addItem(item, ignoreBounds=True)
            item.setZValue(order)
        self.hide()

    def begin(self, planned: Sequence[QRectF] = ()) -> None:
        """With no tile yet."""
        while self.tiles:
            self.box.removeItem(self.tiles.pop())
        outlines = QPainterPath()
        for area in planned:
            outlines.addRect(area)
        self.planned.setPath(outlines)
        self.fit()

    def add_tile(self, picture: np.ndarray, area: QRectF) -> None:
        tile = QGraphicsPixmapItem(QPixmap.fromImage(to_qimage(picture).copy()))
        tile.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        tile.setPos(area.topLeft())
        rows, columns = picture.shape[:2]
        tile.setTransform(QTransform.fromScale(area.width() / columns, area.height() / rows))
        self.box.addItem(tile, ignoreBounds=True)
        tile.setZValue(0)
        self.tiles.append(tile)
        self._follow()

    def show_here(self, area: QRectF | None, colour: str = theme.ACCENT) -> None:
        """None where the place is unknown."""
        self.here.setVisible(area is not None)
        if area is not None:
            self.here.setRect(area)
            self.here.setPen(pg.mkPen(colour, width=2))
            if not self.box.viewRect().contains(area):
                self._follow()

    def fit(self) -> None:
        super().fit()
        whole = self.planned.path().boundingRect()
        for tile in self.tiles:
            whole |= tile.mapRectToParent(tile.boundingRect())
        if self.here.isVisible():
            whole |= self.here.rect()
        if not whole.isEmpty():
            self.box.setRange(whole, padding=_PADDING)

    def _follow(self) -> None:
        if self._zoom is None:  # or else the user has chosen what to look at
            self.fit()
