"""The height map or the picture, with the analysis's overlay and the measuring tools on it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from app.gui.pages.measure.profile_lines import ProfileLines
from app.gui.pages.measure.state import MeasureState
from app.gui.shell import theme
from app.gui.widgets.boxes import CropBoxes
from app.gui.widgets.picture_view import PictureView
from app.gui.widgets.stroke_tool import StrokeTool
from fusion_core.analysis.findings import TINTS, Row, Shape
from fusion_core.analysis.geometry import Point
from fusion_core.analysis.parameters import Box, Pixels, Strokes
from fusion_core.analysis.strokes import Stroke, Tool
from fusion_core.errors import InputError
from fusion_core.model.units import figure
from fusion_core.render.display import draw_heights, draw_picture
from fusion_core.render.overlay import OUTLINE, TINT_SHARE, labelled

LABEL_PLATE = (0, 0, 0, 140)
AREA_COLOURS = [(0, 0, 0, 0), *((*tint, 255 * TINT_SHARE) for tint in TINTS.values())]


class _Picking(NamedTuple):
    clicks: int
    prompt: str
    take: Callable[[tuple[Point, ...]], None]


class MapView(PictureView):
    pointed = Signal(str)  # the place and height under the pointer, in words
    wants_clicks = Signal(bool)  # for picking pixels or drawing strokes

    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.show_heights = True
        self.show_area = False
        self.area = pg.ImageItem(lut=np.uint8(AREA_COLOURS))
        self.box.addItem(self.area, ignoreBounds=True)
        self.strokes = StrokeTool(self)
        self.strokes.drawn.connect(state.add_stroke)
        self.overlay = self._layer(pg.mkPen(OUTLINE))
        self._struck = self._layer(pg.mkPen(theme.DIM, style=Qt.PenStyle.DashLine))
        self.highlight = self._layer(pg.mkPen(theme.ACCENT, width=4))
        self.labels: list[pg.TextItem] = []
        self._points = pg.ScatterPlotItem(symbol="+", size=16, pen="k", brush="w")
        self.box.addItem(self._points, ignoreBounds=True)
        self.lines = ProfileLines(self, state)
        self._cursors = pg.ScatterPlotItem(size=8, pen="k", brush="w")
        self.box.addItem(self._cursors, ignoreBounds=True)
        self.crops = CropBoxes(self, state.session)
        self._picked: list[Point] = []
        self._picking: _Picking | None = None

        self.clicked.connect(self._take_click)
        self.hovered.connect(self._describe)
        state.measured.connect(self._show_new)
        state.session.display_changed.connect(self._draw_picture)
        state.changed.connect(self._show_marks)
        state.drawing_changed.connect(self._end_clicks)
        state.selected.connect(self._highlight)
        state.session.crops_changed.connect(self._show_crops)

    def _layer(self, pen: QPen) -> QGraphicsPathItem:
        item = QGraphicsPathItem()
        item.setPen(pen)
        self.box.addItem(item, ignoreBounds=True)
        return item

    def _draw_picture(self) -> None:
        if not (shown := self._state.shown):
            return
        document, display = shown.document, self._state.session.display
        if shown.heights and self.show_heights:
            drawn = draw_heights(shown.heights, display)
        else:
            drawn = draw_picture(document.result.raster(), document.levels, display, shown.heights)
        self.set_picture(drawn.picture, shown.measurement.field.calibration.pixel_um)
        self.set_legend(drawn.legend)

    def show_layer(self) -> None:
        if not (shown := self._state.shown):
            return
        self._draw_picture()
        area = shown.measurement.findings.area
        self.area.setVisible(self.show_area and area is not None)
        if area and self.show_area:
            self.area.setImage(area.mask.view(np.uint8), levels=(0, len(AREA_COLOURS)))
            self.area.setRect(self.item.boundingRect())

    def pick_pixels(self, parameter: Pixels) -> None:
        def take(points: tuple[Point, ...]) -> None:
            self._state.edit({parameter.name: points})

        self._pick(_Picking(parameter.count, f"Click: {parameter.help}", take))

    def pick_line(self) -> None:
        def take(points: tuple[Point, ...]) -> None:
            if points[0] != points[1]:  # as after a double click
                self._state.add_profile((points[0], points[1]))

        self._pick(_Picking(2, "Click the two ends of the profile", take))

    def stop_picking(self) -> None:
        self._state.draw(None)

    def _end_clicks(self) -> None:
        self._picking, self._picked = None, []
        self._show_marks()

    def _pick(self, picking: _Picking) -> None:
        self.stop_picking()
        self._picking = picking
        self._show_marks()

    def _rows(self) -> list[Row]:
        return [row for table in self._state.measurement.findings.tables for row in table.rows]

    def _take_click(self, row: int, column: int) -> None:
        if self._state.drawing:
            return
        if not self._picking:
            if self.lines.choose_at((row, column)):
                return
            point = QPointF(column + 0.5, row + 0.5)
            hits = (each for each in self._rows() if _path([each.shape]).contains(point))
            self._state.selected.emit(next(hits, None))
            return
        count, _, take = self._picking
        self._picked.append((row, column))
        if len(points := tuple(self._picked)) == count:
            self.stop_picking()
            take(points)
        self._show_marks()

    def _show_new(self) -> None:
        self.show_layer()
        self._show_overlay()
        self._show_crops()
        self._highlight(None)
        self._end_clicks()

    def _show_overlay(self) -> None:
        shapes = self._state.measurement.findings.overlay
        self.overlay.setPath(_path(shapes))
        self._struck.setPath(_path(row.shape for row in self._rows() if row.struck))
        while self.labels:
            self.box.removeItem(self.labels.pop())
        for shape in labelled(shapes):
            row, column = shape.label_place
            self.labels.append(pg.TextItem(shape.label, theme.TEXT, fill=LABEL_PLATE))
            self.labels[-1].setPos(column + 0.5, row + 0.5)
            self.box.addItem(self.labels[-1], ignoreBounds=True)

    def _show_crops(self) -> None:
        takes_box = any(isinstance(each, Box) for each in self._state.analysis.parameters)
        for box in self.crops.boxes:
            box.setVisible(takes_box)

    def _show_marks(self) -> None:
        drawing = self._state.drawing
        self.wants_clicks.emit(bool(self._picking or drawing))
        cursor = Qt.CursorShape.CrossCursor if self._picking or drawing else None
        self.viewport().setCursor(cursor or Qt.CursorShape.ArrowCursor)
        if not self._state.shown:
            return
        profile = self._state.profile
        self.lines.show()
        self._cursors.setData(*_xy(profile.points[list(profile.cursors)] if profile else ()))
        self._points.setData(*_xy(self._picked if self._picking else self._points_in_use()))
        tool, tint = (drawing.tool, drawing.tint) if drawing else (None, "")
        self.strokes.set_strokes(self._strokes_in_use(), tool, tint)
        if drawing:
            self.set_caption(f"{drawing.help} (Escape ends)", theme.WARNING)
        elif self._picking:
            count, prompt, _ = self._picking
            self.set_caption(f"{prompt} ({len(self._picked)} of {count})", theme.WARNING)
        else:
            self.set_caption("")

    def _points_in_use(self) -> list[Point]:
        settings = self._state.settings
        return [
            point
            for parameter in self._state.analysis.parameters
            if isinstance(parameter, Pixels) and parameter.applies(settings)
            for point in settings[parameter.name]
        ]

    def _strokes_in_use(self) -> list[tuple[Tool, str, Stroke]]:
        settings = self._state.settings
        return [
            (parameter.tool, parameter.tint, stroke)
            for parameter in self._state.analysis.parameters
            if isinstance(parameter, Strokes) and parameter.applies(settings)
            for stroke in settings[parameter.name]
        ]

    def _highlight(self, row: Row | None) -> None:
        self.highlight.setPath(_path([row.shape] if row else []))

    def _describe(self, row: int, column: int) -> None:
        if not self._state.shown:
            return
        heights, units = self._state.shown.heights, self._state.measurement.field.units
        x, y = (figure((index + 0.5) * units.pixel) for index in (column, row))
        words = f"X {x}, Y {y} {units.length}"
        if heights is not None:
            with suppress(InputError):  # a mosaic's files are just being replaced
                height = heights.raster.value_at(row, column)
                level = "unmeasured" if np.isnan(height) else f"{figure(height)} {units.height}"
                words += f"; height {level}"
        self.pointed.emit(words)


def _xy(points: object) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.reshape(np.array(points), (-1, 2)).T + 0.5
    return columns, rows


def _path(shapes: Iterable[Shape | None]) -> QPainterPath:
    gap = np.full((1, 2), np.nan)
    parts = []
    for shape in filter(None, shapes):
        for points in shape.paths:
            parts += [points, points[:1], gap] if shape.closed else [points, gap]
    return pg.arrayToQPath(*_xy(np.vstack(parts)), connect="finite") if parts else QPainterPath()
