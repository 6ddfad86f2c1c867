"""Heights along the line, with two cursors."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from app.gui.pages.measure.state import MeasureState
from app.gui.shell import theme
from app.gui.widgets.layout import column, label
from app.text import cursor_reading
from fusion_core.analysis.geometry import Line
from fusion_core.render.overlay import MARK


class ProfilePlot(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.plot = pg.PlotWidget(enableMenu=False)
        self.plot.showGrid(x=True, y=True, alpha=0.15)
        self.plot.setMinimumHeight(130)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.curve = self.plot.plot(pen=pg.mkPen(MARK, width=2), connect="finite")
        self.cursors = [
            pg.InfiniteLine(movable=True, pen=theme.TEXT, label=name, labelOpts={"position": 0.5})
            for name in "AB"
        ]
        for cursor in self.cursors:
            cursor.setCursor(Qt.CursorShape.SplitHCursor)
            cursor.sigDragged.connect(self._read)
            cursor.sigPositionChangeFinished.connect(lambda: state.mark(cursors=self._shares()))
            self.plot.addItem(cursor, ignoreBounds=True)
        self.reading = label(wrap=True)
        self.reading.setToolTip("Drag the cursors A and B in the plot")
        self.setLayout(column(self.plot, self.reading))
        self._height: np.ndarray | None = None  # what the plot was last fitted to
        self._line: Line | None = None
        state.changed.connect(self._show)

    def _show(self) -> None:
        shown = self._state.shown
        if not (shown and (profile := shown.measurement.profile)):
            return
        height, units = shown.measurement.height, shown.measurement.field.units
        self.curve.setData(profile.distance, profile.height)
        if height is not self._height or profile.line != self._line:  # else keep the user's zoom
            self._height, self._line = height, profile.line
            self.plot.enableAutoRange()
        self.plot.setLabels(left=f"Height, {units.height}", bottom=f"Distance, {units.length}")
        for cursor, index in zip(self.cursors, profile.cursors, strict=True):
            cursor.setBounds((0, profile.distance[-1]))
            cursor.setValue(profile.distance[index])
        self.reading.setText(cursor_reading(profile, units))

    def _shares(self) -> tuple[float, float]:
        length = self.cursors[0].bounds()[1] or np.inf
        first, second = (float(cursor.value() / length) for cursor in self.cursors)
        return first, second

    def _read(self) -> None:
        measurement = self._state.measurement
        moved = replace(measurement, choices=replace(measurement.choices, cursors=self._shares()))
        assert moved.profile
        self.reading.setText(cursor_reading(moved.profile, moved.field.units))
