"""Freehand drawing on a picture."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from app.gui.widgets.picture_view import PictureView
from fusion_core.analysis.findings import TINTS
from fusion_core.analysis.geometry import Point
from fusion_core.analysis.strokes import FEWEST_POINTS, Stroke, Tool
from fusion_core.render.overlay import MARK

BRUSH_SCREEN_PX = 28  # so that zooming in gives a finer brush
LINE_SCREEN_PX = 2
PAINT_ALPHA = 90  # the picture shows through


class StrokeTool(pg.GraphicsObject):
    """Shows strokes. While it has a tool, the left button draws, and the others still pan."""

    drawn = Signal(object)  # a Stroke, when the user lets go

    def __init__(self, view: PictureView) -> None:
        super().__init__()
        self._view = view
        self.tool: Tool | None = None
        self._tint = ""
        self.strokes: list[tuple[Tool, str, Stroke]] = []  # the text names one of `TINTS`, or none
        self._points: list[Point] = []
        self._area = QRectF()
        view.box.addItem(self, ignoreBounds=True)

    def set_strokes(
        self, strokes: list[tuple[Tool, str, Stroke]], tool: Tool | None, tint: str = ""
    ) -> None:
        self.prepareGeometryChange()
        self._tint = tint
        self.strokes, self.tool, self._area = strokes, tool, self._view.item.boundingRect()
        self.setZValue(1000 if tool else 0)  # over the handles of other tools, or under them
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def hoverEvent(self, event: pg.GraphicsScene.mouseEvents.HoverEvent) -> None:
        if self.tool and not event.isExit():
            event.acceptDrags(Qt.MouseButton.LeftButton)

    def mouseClickEvent(self, event: pg.GraphicsScene.mouseEvents.MouseClickEvent) -> None:
        if self.tool and event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self._add(event.pos())
            self._finish(self.tool)

    def mouseDragEvent(self, event: pg.GraphicsScene.mouseEvents.MouseDragEvent) -> None:
        if not self.tool or event.button() != Qt.MouseButton.LeftButton:
            self._points = []
            return
        event.accept()
        if event.isStart():
            self._add(event.buttonDownPos())
        self._add(event.pos())
        if event.isFinish():
            self._finish(self.tool)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self._area)
        begun = [(self.tool, self._tint, self._stroke())] if self.tool and self._points else []
        for tool, tint, (points, width_px) in (*self.strokes, *begun):
            painter.setPen(_pen(tool, tint, width_px))
            path = QPolygonF([QPointF(column + 0.5, row + 0.5) for row, column in points])
            if len(points) == 1:
                painter.drawPoints(path)
            elif tool is Tool.OUTLINE:
                painter.drawPolygon(path)
            else:
                painter.drawPolyline(path)

    def _add(self, place: QPointF) -> None:
        point = int(place.y() // 1), int(place.x() // 1)
        if point not in self._points[-1:]:
            self._points.append(point)
        self.update()

    def _stroke(self) -> Stroke:
        if self.tool is not Tool.BRUSH:
            return Stroke(tuple(self._points))
        width_px = BRUSH_SCREEN_PX * self._view.devicePixelRatioF() / self._view.zoom()
        return Stroke(tuple(self._points), max(round(width_px), 1))

    def _finish(self, tool: Tool) -> None:
        stroke, self._points = self._stroke(), []
        self.update()
        if len(stroke.points) >= FEWEST_POINTS[tool]:
            self.drawn.emit(stroke)


def _pen(tool: Tool, tint: str, width_px: float) -> QPen:
    if tool is not Tool.BRUSH:
        return pg.mkPen(MARK, width=LINE_SCREEN_PX, style=Qt.PenStyle.DashLine)
    colour = QColor(*TINTS.get(tint, MARK), PAINT_ALPHA)
    return QPen(colour, width_px, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
