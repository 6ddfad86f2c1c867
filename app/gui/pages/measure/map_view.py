"""The height map or the picture, with the pits' outlines and the measuring tools on it."""

from collections.abc import Callable, Iterable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from app.gui.pages.measure.state import MeasureState
from app.gui.shell import theme
from app.gui.widgets.line_tool import LineTool
from app.gui.widgets.picture_view import PictureView
from app.report.figures import MARK, OUTLINE
from app.report.wording import ruler_reading
from fusion_core.analysis.pits.detect import Pit
from fusion_core.analysis.pits.settings import Line, Point
from fusion_core.model.units import figure

RULER = "#4cd3ff"


class MapView(PictureView):
    pointed = Signal(str)  # the place and height under the pointer, in words

    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.show_heights = True
        self._outlines = self._layer(pg.mkPen(OUTLINE))
        self._struck = self._layer(pg.mkPen(theme.DIM, style=Qt.PenStyle.DashLine))
        self.highlight = self._layer(pg.mkPen(theme.ACCENT, width=4))
        self._points = pg.ScatterPlotItem(symbol="+", size=16, pen="k", brush="w")
        self.box.addItem(self._points, ignoreBounds=True)
        self.line, self.ruler = LineTool(self, MARK), LineTool(self, RULER)
        self.line.moved.connect(lambda line: state.mark(line=line, cursors=None))
        self.ruler.moved.connect(lambda line: state.mark(ruler=line))
        self._cursors = pg.ScatterPlotItem(size=8, pen="k", brush="w")
        self.box.addItem(self._cursors, ignoreBounds=True)
        self._picked: list[Point] = []
        self._picking: tuple[int, str, Callable[[tuple[Point, ...]], None]] | None = None
        self._outlined: tuple[object, ...] = ()

        self.clicked.connect(self._take_click)
        self.hovered.connect(self._describe)
        state.measured.connect(self._show_new)
        state.changed.connect(self._show_marks)
        state.selected.connect(self._highlight)

    def _layer(self, pen: QPen) -> QGraphicsPathItem:
        item = QGraphicsPathItem()
        item.setPen(pen)
        self.box.addItem(item, ignoreBounds=True)
        return item

    def show_layer(self) -> None:
        if shown := self._state.shown:
            picture = shown.colours if self.show_heights else shown.document.picture
            self.set_picture(picture, shown.document.result.calibration.pixel_um)
            low, high = (f"{figure(end)} {shown.measurement.units.height}" for end in shown.span)
            self.set_legend((low, high) if self.show_heights else None)

    def pick_level(self) -> None:
        def level(points: tuple[Point, ...]) -> None:
            self._state.remeasure(form="points", points=points)

        self._pick(3, "Click three points on the unpitted surface, far apart", level)

    def pick_line(self) -> None:
        self._pick(2, "Click the two ends of the profile", self.line.moved.emit)

    def pick_ruler(self) -> None:
        self._pick(2, "Click the two ends of the ruler", self.ruler.moved.emit)

    def stop_picking(self) -> None:
        self._picking, self._picked = None, []
        self.viewport().unsetCursor()
        self._show_marks()

    def _pick(self, count: int, prompt: str, take: Callable[[tuple[Point, ...]], None]) -> None:
        self._picking, self._picked = (count, prompt, take), []
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self._show_marks()

    def _take_click(self, row: int, column: int) -> None:
        if not self._picking:
            pits = self._state.measurement.found
            self._state.selected.emit(
                next(
                    (p.id for p in pits if _path([p]).contains(QPointF(column + 0.5, row + 0.5))), 0
                )
            )
            return
        count, _, take = self._picking
        self._picked.append((row, column))
        if len(points := tuple(self._picked)) == count:
            self.stop_picking()
            take(points)
        self._show_marks()

    def _show_new(self) -> None:
        self.show_layer()
        self._highlight(0)
        self.stop_picking()
        if self._state.needs_points:
            self.pick_level()

    def _show_marks(self) -> None:
        if not self._state.shown:
            return
        m = self._state.measurement
        if self._outlined != (m.found, m.struck):
            self._outlined = m.found, m.struck
            self._outlines.setPath(_path(m.pits))
            self._struck.setPath(_path(pit for pit in m.found if pit.id in m.struck))
        self.line.set_line(m.profile.line)
        self.ruler.set_line(m.choices.ruler)
        self._cursors.setData(*_xy(_along(m.profile.line, m.profile.cursor_shares)))
        levelled_on = m.choices.points if m.choices.form == "points" else ()
        self._points.setData(*_xy(self._picked if self._picking else levelled_on))
        if self._picking:
            count, prompt, _ = self._picking
            self.set_caption(f"{prompt} ({len(self._picked)} of {count})", theme.WARNING)
        else:
            self.set_caption(f"Ruler: {ruler_reading(m)}" if m.choices.ruler else "", RULER)

    def _highlight(self, number: int) -> None:
        self.highlight.setPath(_path(p for p in self._state.measurement.found if p.id == number))

    def _describe(self, row: int, column: int) -> None:
        m = self._state.measurement
        height, units = m.height[row, column], m.units
        x, y = (figure((index + 0.5) * units.pixel) for index in (column, row))
        level = "unmeasured" if np.isnan(height) else f"{figure(height)} {units.height}"
        self.pointed.emit(f"X {x}, Y {y} {units.length}; height {level}")


def _along(line: Line, shares: Iterable[float]) -> list[np.ndarray]:
    return [np.add(line[0], share * np.subtract(line[1], line[0])) for share in shares]


def _xy(points: object) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.reshape(np.array(points), (-1, 2)).T + 0.5
    return columns, rows


def _path(pits: Iterable[Pit]) -> QPainterPath:
    gap = [(np.nan, np.nan)]
    loops = [part for pit in pits for loop in pit.outline for part in (loop, loop[:1], gap)]
    return pg.arrayToQPath(*_xy(np.vstack(loops)), connect="finite") if loops else QPainterPath()
