"""The retouch brush on the picture. It shows what it would paint, until the result has it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from app.gui.widgets.picture_item import draw_pixels, level_for, region_of
from app.gui.widgets.picture_view import PictureView
from app.gui.widgets.stroke_tool import StrokeTool
from fusion_core.analysis.geometry import Point
from fusion_core.analysis.strokes import Tool
from fusion_core.imaging.pixels import as_rgb
from fusion_core.model.raster import Raster
from fusion_core.model.retouch import Retouch

type Paint = tuple[Raster, Retouch]  # a source frame in 8 bits, and a stroke from it


class Brush(StrokeTool):
    def __init__(self, view: PictureView) -> None:
        super().__init__(view)
        self.loaded: Paint | None = None  # the frame, and a stroke that has all but the path
        self.unsaved: list[Paint] = []
        self._pointer: Point | None = None

    def load(self, paint: Paint | None) -> None:
        self.loaded = paint
        self._view.fits_on_double_click = paint is None  # two quick dabs are no double click
        self.set_strokes([], Tool.BRUSH if paint else None)

    def forget_unsaved(self) -> None:
        self.unsaved = []
        self.update()

    def hoverEvent(self, event: pg.GraphicsScene.mouseEvents.HoverEvent) -> None:
        super().hoverEvent(event)
        self._pointer = None if event.isExit() else (int(event.pos().y()), int(event.pos().x()))
        if self.loaded:
            self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setClipRect(self.boundingRect(), Qt.ClipOperation.IntersectClip)
        for frame, stroke in self.unsaved:
            self._preview(painter, frame, stroke)
        points = self._points or ([self._pointer] if self._pointer else [])
        if self.loaded and points:
            frame, stroke = self.loaded
            self._preview(painter, frame, stroke.along(points))
            _outline(painter, points[-1], stroke.width_px / 2)

    def _preview(self, painter: QPainter, frame: Raster, stroke: Retouch) -> None:
        if box := stroke.box_in(region_of(self.getViewBox().viewRect(), frame.shape)):
            level = level_for(painter, frame)
            opacity = np.rint(255 * stroke.opacity(box, level)).astype(np.uint8)
            draw_pixels(painter, np.dstack([as_rgb(frame.read(box, level)), opacity]), box, level)


def _outline(painter: QPainter, point: Point, radius: float) -> None:
    """White in black, to show on any picture."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for colour, width in (("k", 3), ("w", 1)):
        painter.setPen(pg.mkPen(colour, width=width))
        painter.drawEllipse(QPointF(point[1] + 0.5, point[0] + 0.5), radius, radius)
