"""The chosen profile: its heights, two cursors, and what is read between them."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from app.gui.pages.measure.plots import plain_plot
from app.gui.pages.measure.profile_bar import ProfileBar
from app.gui.pages.measure.state import MeasureState
from app.gui.shell import theme
from app.gui.widgets.layout import column, label
from app.text.figures import figure_or_reason
from fusion_core.analysis.topography.profile import Profile
from fusion_core.analysis.topography.profile_readings import NO_UNCERTAINTY
from fusion_core.render.overlay import MARK

READINGS_TIP = (
    "From A to B, with 95 % uncertainties. Drag the cursors in the plot.\n"
    "The angle is that of the yellow line, and the radius that of the blue circle."
)


class ProfilePlot(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.bar = ProfileBar(state)
        self.plot = plain_plot()
        self.plot.setMinimumHeight(130)
        self.curve = self.plot.plot(pen=pg.mkPen(MARK, width=2), connect="finite")
        self.line, self.arc = (
            pg.PlotDataItem(pen=colour, connect="finite") for colour in theme.CROP_COLOURS[:2]
        )
        self.cursors = [
            pg.InfiniteLine(movable=True, pen=theme.TEXT, label=name, labelOpts={"position": 0.5})
            for name in "AB"
        ]
        for cursor in self.cursors:
            cursor.setCursor(Qt.CursorShape.SplitHCursor)
            cursor.sigDragged.connect(self._read_while_dragging)
            cursor.sigPositionChangeFinished.connect(self._keep_cursors)
        for item in (self.line, self.arc, *self.cursors):
            self.plot.addItem(item, ignoreBounds=True)
        self.readings = [label(wrap=True) for _ in range(4)]
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        for place, reading in enumerate(self.readings):
            reading.setToolTip(READINGS_TIP)
            grid.addWidget(reading, place % 2, place // 2)
        grid.setColumnStretch(0, 4)
        grid.setColumnStretch(1, 5)  # room for a reason
        self.note = label(NO_UNCERTAINTY, "hint", wrap=True)
        layout = column(self.bar, self.plot, grid, self.note)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._height: np.ndarray | None = None
        self._profile: Profile | None = None
        state.changed.connect(self._show)

    def _show(self) -> None:
        profile = self._state.profile
        for reading in self.readings:  # greyed while a mosaic's new line is being read
            reading.setEnabled(profile is not None)
        if not profile or profile is self._profile:
            return
        height, units = self._state.measurement.height, self._state.measurement.field.units
        self.curve.setData(profile.distance, profile.height)
        same_line = self._profile and self._profile.ends == profile.ends
        if height is not self._height or not same_line:  # else keep the user's zoom
            self.plot.enableAutoRange()
        self._height, self._profile = height, profile
        self.plot.setLabels(left=f"Height, {units.height}", bottom=f"Distance, {units.length}")
        for cursor, index in zip(self.cursors, profile.cursors, strict=True):
            cursor.setBounds((0, profile.distance[-1]))
            cursor.setValue(profile.distance[index])
        self.note.setVisible(profile.pixel_uncertainty is None)
        self._read(profile)

    def _read(self, profile: Profile) -> None:
        readings = self._state.measurement.readings(profile)
        self.line.setData(profile.distance, readings.line)
        self.arc.setData(profile.distance, readings.arc)
        for reading, figure in zip(self.readings, readings.figures, strict=True):
            reading.setText(f"{figure.title}: {figure_or_reason(figure)}")

    def _shares(self) -> tuple[float, float]:
        length = self.cursors[0].bounds()[1] or np.inf
        first, second = (float(cursor.value() / length) for cursor in self.cursors)
        return first, second

    def _read_while_dragging(self) -> None:
        assert self._profile
        self._read(self._profile.with_cursors(self._shares()))

    def _keep_cursors(self) -> None:
        self._state.change_profile(cursors=self._shares())
