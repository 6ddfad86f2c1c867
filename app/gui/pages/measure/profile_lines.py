"""The profiles' lines on the map, each with its number and the band that it averages."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QColor, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsLineItem,
    QGraphicsPolygonItem,
    QGraphicsRectItem,
    QGraphicsSimpleTextItem,
)

from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.line_tool import LineTool
from app.gui.widgets.picture_view import PictureView
from fusion_core.analysis.geometry import Line, Point, band_corners, distance_to
from fusion_core.analysis.topography.profile import MAX_PROFILES
from fusion_core.render.overlay import MARK

BAND_ALPHA = 70  # of 255: the map shows through
REACH_PX = 6  # of the screen: a click so near a line chooses it
NUMBER_AT_PX = 6, -24  # of the screen, from the line's start: clear of its handle


class NumberedLine(QGraphicsLineItem):
    """Made of Qt's own items, since a dozen of pyqtgraph's would stall the window."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.setPen(pg.mkPen(MARK))
        self.band = QGraphicsPolygonItem(self)
        self.band.setPen(pg.mkPen((*MARK, 2 * BAND_ALPHA)))
        self._plate = QGraphicsRectItem(self)
        self._plate.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self._plate.setPen(pg.mkPen(None))
        self._plate.setBrush(QColor(*MARK))
        text = QGraphicsSimpleTextItem(f" {number} ", self._plate)
        text.setBrush(QColor("black"))
        text.setPos(*NUMBER_AT_PX)
        self._plate.setRect(text.boundingRect().translated(text.pos()))
        self.hide()

    def place(self, ends: Line, width_px: int) -> None:
        start, end = _points(np.array(ends))
        self.setLine(QLineF(start, end))
        self.band.setPolygon(QPolygonF(_points(band_corners(ends, width_px))))
        self._plate.setPos(start)


class ProfileLines:
    """The chosen line can be dragged, and its band is tinted."""

    def __init__(self, view: PictureView, state: MeasureState) -> None:
        self._view, self._state = view, state
        self.items = [NumberedLine(number + 1) for number in range(MAX_PROFILES)]
        for item in self.items:
            view.box.addItem(item, ignoreBounds=True)
        self.tool = LineTool(view, QColor(*MARK).name())
        self.tool.roi.sigRegionChanged.connect(self._follow_tool)
        self.tool.moved.connect(self._move)

    def show(self) -> None:
        lines, chosen = self._state.measurement.profile_lines, self._state.profile_index
        self.tool.set_line(lines[chosen].ends if lines else None)
        for item, line in zip(self.items, lines, strict=False):
            assert line.ends
            item.place(line.ends, line.width_px)
        for index, item in enumerate(self.items):
            item.setVisible(index < len(lines))
            item.band.setBrush(pg.mkBrush((*MARK, BAND_ALPHA) if index == chosen else None))

    def choose_at(self, point: Point) -> bool:
        """Whether a line other than the chosen one lies there."""
        reach = REACH_PX * self._view.devicePixelRatioF() / self._view.zoom()
        for index, line in enumerate(self._state.measurement.profile_lines):
            assert line.ends
            if index != self._state.profile_index and distance_to(line.ends, point) <= reach:
                self._state.choose_profile(index)
                return True
        return False

    def _follow_tool(self) -> None:
        self.items[self._state.profile_index].place(self.tool.line(), self._state.line.width_px)

    def _move(self, ends: Line) -> None:
        self._state.change_profile(ends=ends)


def _points(pixels: np.ndarray) -> list[QPointF]:
    return [QPointF(column, row) for row, column in pixels + 0.5]
