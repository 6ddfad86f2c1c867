"""The profiles' lines on the map, each with its number and the band that it averages."""

from dataclasses import replace
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.line_tool import LineTool
from app.gui.widgets.picture_view import PictureView
from fusion_core.analysis.geometry import Line, Point, band_corners, distance_to
from fusion_core.render.overlay import MARK

BAND_ALPHA = 60  # of 255: the map shows through
OTHERS_OPACITY = 0.6  # of the lines that are not on show in the plot
REACH_PX = 6  # of the screen: a click so near a line chooses it


class NumberedLine(LineTool):
    def __init__(self, view: PictureView, number: int) -> None:
        super().__init__(view, QColor(*MARK).name())
        self._width_px = 1
        self.band = QGraphicsPolygonItem()
        self.band.setPen(pg.mkPen(None))
        self.band.setBrush(QColor(*MARK, BAND_ALPHA))
        self.number = pg.TextItem(str(number), "k", fill=MARK, anchor=(0, 1.2))
        for item in (self.band, self.number):
            view.box.addItem(item, ignoreBounds=True)
        self.roi.sigRegionChanged.connect(self._follow)

    def place(self, ends: Line | None, width_px: int = 1, chosen: bool = False) -> None:
        """None hides it."""
        self._width_px = width_px
        self.set_line(ends)
        self._follow()
        for item in (self.roi, self.band, self.number):
            item.setVisible(ends is not None)
            item.setOpacity(1 if chosen else OTHERS_OPACITY)

    def _follow(self) -> None:
        ends = self.line()
        corners = band_corners(ends, self._width_px) + 0.5
        self.band.setPolygon(QPolygonF([QPointF(column, row) for row, column in corners]))
        self.number.setPos(ends[0][1] + 0.5, ends[0][0] + 0.5)


class ProfileLines:
    def __init__(self, view: PictureView, state: MeasureState) -> None:
        self._view, self._state = view, state
        self.tools: list[NumberedLine] = []  # those past the last profile are hidden

    def show(self) -> None:
        lines = self._state.measurement.profile_lines
        for index in range(len(self.tools), len(lines)):
            self.tools.append(NumberedLine(self._view, index + 1))
            self.tools[index].moved.connect(partial(self._move, index))
        for index, line in enumerate(lines):
            self.tools[index].place(line.ends, line.width_px, index == self._state.profile_index)
        for tool in self.tools[len(lines) :]:
            tool.place(None)

    def choose_at(self, point: Point) -> bool:
        """Whether a line other than the chosen one lies there."""
        reach = REACH_PX * self._view.devicePixelRatioF() / self._view.zoom()
        for index, line in enumerate(self._state.measurement.profile_lines):
            assert line.ends
            if index != self._state.profile_index and distance_to(line.ends, point) <= reach:
                self._state.choose_profile(index)
                return True
        return False

    def _move(self, index: int, ends: Line) -> None:
        self._state.set_profile(index, replace(self._state.choices.profiles[index], ends=ends))
