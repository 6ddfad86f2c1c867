"""A picture to pan and zoom, with a scale bar that follows."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QLinearGradient, QMouseEvent, QPainter

from app.gui.shell import theme
from app.gui.widgets.picture_item import PictureItem
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region
from fusion_core.render.colours import PALETTE
from fusion_core.render.scale_bar import choose_bar

_PLATE = QColor(0, 0, 0, 170)  # dark enough for white text on a white picture


class PictureView(pg.GraphicsView):
    """Coordinates are the whole picture's pixels. Add outlines and handles to `box`."""

    hovered = Signal(int, int)  # row and column
    clicked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(background=theme.CANVAS)
        self.box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False)
        self.setCentralItem(self.box)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.item, self.wiped = PictureItem(), PictureItem()
        self.wipe_line = pg.InfiniteLine(movable=True, pen=pg.mkPen("w", width=2))
        self.wipe_line.sigPositionChanged.connect(self._wipe)
        self.wipe_line.setCursor(Qt.CursorShape.SplitHCursor)
        self.wipe_line.hide()
        for item in (self.item, self.wiped, self.wipe_line):
            self.box.addItem(item, ignoreBounds=True)
        self.pixel_um: float | None = None
        self._caption, self._caption_colour = "", theme.TEXT
        self._legend: tuple[str, str] | None = None
        self.fits_on_double_click = True
        self._zoom: float | None = None  # as the user chose it; None fits the picture
        self.box.sigRangeChangedManually.connect(self._keep_zoom)
        self.box.sigResized.connect(self._resized)
        self.scene().sigMouseMoved.connect(self._hover)
        self.scene().sigMouseClicked.connect(self._click)

    def set_picture(
        self,
        picture: Raster | np.ndarray | None,
        pixel_um: float | None = None,
        at: Region | None = None,
    ) -> None:
        """Show 8-bit grey or RGB. The zoom stays while the picture covers the same area."""
        before = self.item.boundingRect()
        self.item.set_picture(picture, *(at[:2] if at else ()))
        self.pixel_um = pixel_um
        if self.item.boundingRect() != before:
            self.fit()

    def set_wipe(self, picture: Raster | np.ndarray | None, at: Region | None = None) -> None:
        """Show another picture of the same area to the left of a line that can be dragged."""
        before = self.wiped.boundingRect()
        self.wiped.set_picture(picture, *(at[:2] if at else ()))
        self.wipe_line.setVisible(picture is not None)
        if (area := self.wiped.boundingRect()) != before:
            self.wipe_line.setBounds((area.left(), area.right()))
            self.wipe_line.setValue(self.box.viewRect().center().x())
            self._wipe()

    def set_caption(self, text: str, colour: str = theme.TEXT) -> None:
        self._caption, self._caption_colour = text, colour
        self.viewport().update()

    def set_legend(self, ends: tuple[str, str] | None) -> None:
        """Show the colour scale of `render.colours`, with texts for its low and high end."""
        self._legend = ends
        self.viewport().update()

    def fit(self) -> None:
        self._zoom = None
        if self.item.picture is not None:
            self.box.setRange(self.item.boundingRect(), padding=0)

    def zoom_to(self, zoom: float) -> None:
        """At 1, a pixel of the picture is one physical pixel of the screen."""
        self._zoom = zoom
        factor = self.zoom() / zoom
        self.box.scaleBy((factor, factor))

    def zoom(self) -> float:
        return self.box.width() * self.devicePixelRatioF() / self.box.viewRect().width()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.fits_on_double_click:
            self.fit()
        else:
            super().mouseDoubleClickEvent(event)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        painter.save()
        painter.resetTransform()
        painter.setFont(self.font())
        if self._caption:
            self._text(painter, self._caption, QPointF(6, 6), self._caption_colour)
        if self.item.picture is not None:
            self._draw_scale_bar(painter)
            if self._legend:
                self._draw_legend(painter, *self._legend)
        painter.restore()

    def _draw_scale_bar(self, painter: QPainter) -> None:
        shown_px = self.box.viewRect().width()
        bar = choose_bar(shown_px, self.pixel_um)
        length = bar.length_px * self.box.width() / shown_px
        width = max(length, self.fontMetrics().horizontalAdvance(bar.label)) + 12
        height = self.fontMetrics().height() + 11
        plate = QRectF(self.width() - width - 6, self.height() - height - 6, width, height)
        painter.fillRect(plate, _PLATE)
        painter.setPen(QColor("white"))
        painter.drawText(plate.adjusted(0, 0, 0, -7), Qt.AlignmentFlag.AlignCenter, bar.label)
        line = QRectF(plate.center().x() - length / 2, plate.bottom() - 7, length, 3)
        painter.fillRect(line, QColor("white"))

    def _draw_legend(self, painter: QPainter, low: str, high: str) -> None:
        top = self.height() - self.fontMetrics().height() - 10
        plate = self._text(painter, low, QPointF(6, top), theme.TEXT)
        ramp = QRectF(plate.right(), top, min(160, self.width() / 5), plate.height())
        colours = QLinearGradient(ramp.topLeft(), ramp.topRight())
        for step in range(0, 256, 15):
            colours.setColorAt(step / 255, QColor(*PALETTE[step].tolist()))
        painter.fillRect(ramp, colours)
        self._text(painter, high, ramp.topRight(), theme.TEXT)

    def _text(self, painter: QPainter, text: str, corner: QPointF, colour: str) -> QRectF:
        metrics = self.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, self.width() - 22)
        plate = QRectF(
            *corner.toTuple(), metrics.horizontalAdvance(text) + 10, metrics.height() + 4
        )
        painter.fillRect(plate, _PLATE)
        painter.setPen(QColor(colour))
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
        return plate

    def _keep_zoom(self) -> None:
        self._zoom = self.zoom()

    def _resized(self) -> None:
        if self._zoom is None:
            self.fit()
        elif self.zoom():  # a view with no width has none
            self.zoom_to(self._zoom)

    def _wipe(self) -> None:
        self.wiped.hide_right_of(self.wipe_line.value())

    def _pixel_at(self, place: QPointF) -> tuple[int, int] | None:
        point, area = self.box.mapSceneToView(place), self.item.boundingRect()
        inside = area.left() <= point.x() < area.right() and area.top() <= point.y() < area.bottom()
        return (int(point.y()), int(point.x())) if inside else None

    def _hover(self, place: QPointF) -> None:
        if pixel := self._pixel_at(place):
            self.hovered.emit(*pixel)

    def _click(self, event: pg.GraphicsScene.mouseEvents.MouseClickEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (at := self._pixel_at(event.scenePos())):
            self.clicked.emit(*at)
