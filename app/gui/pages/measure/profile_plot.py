"""Heights along the line, with two cursors."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from app.gui.pages.measure.state import MeasureState
from app.gui.shell import theme
from app.gui.widgets.layout import column, label
from app.report.figures import MARK
from app.report.wording import cursor_reading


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
        self._plotted: object = None
        state.changed.connect(self._show)

    def _show(self) -> None:
        m = self._state.measurement
        profile = m.profile
        self.curve.setData(profile.distance, profile.height)
        if self._plotted != (m.form, profile.line):  # else keep the user's zoom
            self._plotted = m.form, profile.line
            self.plot.enableAutoRange()
        self.plot.setLabels(left=f"Height, {m.units.height}", bottom=f"Distance, {m.units.length}")
        for cursor, index in zip(self.cursors, profile.cursors, strict=True):
            cursor.setBounds((0, profile.distance[-1]))
            cursor.setValue(profile.distance[index])
        self.reading.setText(cursor_reading(m))

    def _shares(self) -> tuple[float, ...]:
        length = self._state.measurement.profile.distance[-1] or np.inf
        return tuple(float(cursor.value() / length) for cursor in self.cursors)

    def _read(self) -> None:
        m = self._state.measurement
        first, second = self._shares()
        moved = replace(m, choices=replace(m.choices, cursors=(first, second)))
        self.reading.setText(cursor_reading(moved))
