"""The 3D view's picture, which the mouse turns, shifts and zooms. A worker draws it."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.gui.state.worker import Worker
from app.gui.widgets.picture_item import to_qimage
from fusion_core.analysis.view import ELEVATIONS_DEG, View
from fusion_core.render.solid import Sheet, solid_picture
from fusion_core.render.solid.axes import SCREEN
from fusion_core.render.solid.model import SurfaceModel

DEGREES_PER_PX = 0.4  # a drag across the view turns it about half way round
ZOOM_PER_NOTCH, NOTCH = 1.25, 120  # Qt counts eighths of a degree
MAX_ZOOM = 16  # by then the model's pixels show
LETTER_PX = 13
# About so many pixels are drawn: few enough to follow the mouse, or enough for smooth edges.
MOVING_PIXELS, STILL_PIXELS = 160_000, 3_000_000


class SolidCanvas(QWidget):
    turned = Signal()  # when the user lets go

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.setMinimumSize(200, 200)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.view = View()
        self.picture: np.ndarray | None = None
        self._worker = worker
        self._model: SurfaceModel | None = None
        self._zoom, self._shift = 1.0, QPointF()
        self._held_at: QPointF | None = None
        self._drawn: tuple[SurfaceModel, View, Sheet] | None = None  # or being drawn
        worker.busy_changed.connect(self._draw, Qt.ConnectionType.QueuedConnection)

    def show_model(self, model: SurfaceModel | None, view: View) -> None:
        self._model, self.view = model, view
        if model is None:
            self._worker.cancel()
            self.picture = self._drawn = None
            self.update()
        self._draw()

    def fit(self) -> None:
        self._zoom, self._shift = 1.0, QPointF()
        self._draw()

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(*SCREEN.background))
            if (picture := self.picture) is not None:
                image = to_qimage(picture)
                image.setDevicePixelRatio(self.devicePixelRatioF())
                painter.drawImage(0, 0, image)

    def resizeEvent(self, event: object) -> None:
        self._draw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held_at = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held_at is None:
            return
        moved, self._held_at = event.position() - self._held_at, event.position()
        if event.buttons() == Qt.MouseButton.LeftButton:
            turn = math.remainder(self.view.turn_deg + moved.x() * DEGREES_PER_PX, 360)
            elevation = np.clip(
                self.view.elevation_deg + moved.y() * DEGREES_PER_PX, *ELEVATIONS_DEG
            )
            self.view = replace(self.view, turn_deg=turn, elevation_deg=float(elevation))
        else:
            self._shift += moved
        self._draw()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held_at = None
        self.turned.emit()
        self._draw()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """What is under the pointer stays there."""
        zoom = min(self._zoom * ZOOM_PER_NOTCH ** (event.angleDelta().y() / NOTCH), MAX_ZOOM)
        if zoom <= 1:
            self.fit()
            return
        pointer = event.position() - QPointF(self.rect().center())
        self._shift = pointer + (self._shift - pointer) * (zoom / self._zoom)
        self._zoom = zoom
        self._draw()

    def _sheet(self) -> Sheet:
        ratio = self.devicePixelRatioF()
        width, height = round(self.width() * ratio), round(self.height() * ratio)
        pixels, most = (STILL_PIXELS, 2) if self._held_at is None else (MOVING_PIXELS, 1)
        fineness = min(math.sqrt(pixels / (width * height)), most)
        shift = self._shift.x() * ratio, self._shift.y() * ratio
        return Sheet(width, height, round(LETTER_PX * ratio), SCREEN, self._zoom, shift, fineness)

    def _draw(self) -> None:
        """One picture at a time. If each cancelled the last, none would show during a drag."""
        if self._model is None or self._worker.busy:
            return
        if (wanted := (self._model, self.view, self._sheet())) != self._drawn:
            self._drawn = wanted
            self._worker.submit(lambda _: solid_picture(*wanted), self._show)

    def _show(self, picture: np.ndarray) -> None:
        self.picture = picture
        self.update()
