"""Annotations drawn over a picture, at the same size on the screen whatever the zoom."""

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from app.gui.shell import theme
from app.gui.state.annotations import AnnotationList
from app.gui.widgets.picture_view import PictureView
from fusion_core.analysis.annotations.geometry import distance_to_path
from fusion_core.analysis.annotations.shapes import shape_of
from fusion_core.analysis.findings import Shape
from fusion_core.analysis.geometry import Point
from fusion_core.model.annotations import Annotation
from fusion_core.model.units import Units
from fusion_core.render.overlay import ANNOTATION

# On the screen:
TICK_PX, HANDLE_PX, GRIP_PX = 5, 3, 7
EVERYWHERE = QRectF(-1e7, -1e7, 2e7, 2e7)  # labels and circles reach beyond the picture
PLATE = QColor(0, 0, 0, 170)
SELECTED = QColor("white")


class Hit(NamedTuple):
    item: int
    point: int | None  # None for its line or its label


class AnnotationLayer(pg.GraphicsObject):
    def __init__(self, view: PictureView, annotations: AnnotationList) -> None:
        super().__init__()
        self._view, self._annotations = view, annotations
        # What the pointer is making or dragging, and the index of the one that it stands in for.
        self.draft: tuple[int, Annotation] | None = None
        self.placed: list[Point] = []  # with the pointer's own, as it would snap
        self.hint = ""
        self.setZValue(900)  # over crop boxes, and under a brush that is in use
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        view.box.addItem(self, ignoreBounds=True)

    @property
    def screen_px(self) -> float:
        """The size of a pixel of the screen, in the picture's pixels."""
        return self._view.devicePixelRatioF() / self._view.zoom()

    def point_at(self, place: QPointF) -> Point:
        """Of a place in the view."""
        point = self._view.box.mapSceneToView(place)
        return point.y() - 0.5, point.x() - 0.5

    def hit_at(self, place: QPointF) -> Hit | None:
        """Points come before lines, and the selected annotation before the others."""
        items, selected = self._annotations.items, self._annotations.selected
        point, grip = np.array(self.point_at(place)), GRIP_PX * self.screen_px
        order = sorted(range(len(items)), key=lambda index: (index != selected, -index))
        for index in order:
            distances = np.linalg.norm(items[index].points - point, axis=1)
            if distances.min() <= grip:
                return Hit(index, int(distances.argmin()))
        for index in order:
            shape = self._shape(items[index])
            on_line = any(distance_to_path(path, point) <= grip for path in shape.paths)
            if on_line or (shape.label and self._label_plate(shape).contains(place)):
                return Hit(index, None)
        return None

    def boundingRect(self) -> QRectF:
        return EVERYWHERE

    def paint(self, painter: QPainter, *_: object) -> None:
        if self._view.item.picture is None:
            return
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._view.font())
        shown = dict(enumerate(self._annotations.items)) | dict(filter(None, [self.draft]))
        selected = self._annotations.selected
        shapes = [
            (self._shape(annotation), SELECTED if index == selected else QColor(*ANNOTATION))
            for index, annotation in shown.items()
        ]
        for shape, colour in shapes:
            _paint_lines(painter, [self._on_screen(path) for path in shape.paths], colour)
        for shape, colour in shapes:  # after all lines, so that none strikes out a figure
            if shape.label:
                _paint_text(painter, self._label_plate(shape), shape.label, colour)
        if selected is not None:
            self._paint_handles(painter, shown[selected].points)
        if self.placed:
            _paint_lines(painter, [self._on_screen(self.placed)], SELECTED)
            self._paint_handles(painter, self.placed)
        if self.hint:
            plate = self._plate(self.hint)
            plate.moveTopRight(QPointF(self._view.width() - 6, 6))
            _paint_text(painter, plate, self.hint, QColor(theme.WARNING))

    def _paint_handles(self, painter: QPainter, points: object) -> None:
        painter.setPen(QPen(Qt.GlobalColor.black))
        painter.setBrush(Qt.GlobalColor.white)
        for place in self._on_screen(points).toList():
            painter.drawEllipse(place, HANDLE_PX, HANDLE_PX)

    def _shape(self, annotation: Annotation) -> Shape:
        return shape_of(annotation, Units.of(self._annotations.scale), TICK_PX * self.screen_px)

    def _on_screen(self, points: object) -> QPolygonF:
        path = QPolygonF([QPointF(x, y) for y, x in (np.array(points) + 0.5).tolist()])
        return self._view.box.childGroup.sceneTransform().map(path)

    def _label_plate(self, shape: Shape) -> QRectF:
        """Moved into the view, unless its place lies outside."""
        corner, plate = self._on_screen([shape.label_place]).toList()[0], self._plate(shape.label)
        room = QRectF(self._view.viewport().rect())
        plate.moveTopLeft(corner)
        if room.adjusted(0, 0, GRIP_PX, GRIP_PX).contains(corner):
            plate.moveRight(min(plate.right(), room.right()))
            plate.moveBottom(min(plate.bottom(), room.bottom()))
        return plate

    def _plate(self, text: str) -> QRectF:
        metrics = self._view.fontMetrics()
        return QRectF(0, 0, metrics.horizontalAdvance(text) + 8, metrics.height() + 2)


def _paint_lines(painter: QPainter, paths: list[QPolygonF], colour: QColor) -> None:
    for pen in (QPen(PLATE, 3.5), QPen(colour, 1.5)):  # the dark edge shows on bright metal
        painter.setPen(pen)
        for path in paths:
            painter.drawPolyline(path)


def _paint_text(painter: QPainter, plate: QRectF, text: str, colour: QColor) -> None:
    painter.fillRect(plate, PLATE)
    painter.setPen(colour)
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
