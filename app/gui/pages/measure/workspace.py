"""The Measure page once there is a measurement: the views, the figures and the controls."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QSplitter, QStackedWidget, QWidget

from app.gui.pages.measure.map_view import MapView
from app.gui.pages.measure.panel import MeasurePanel
from app.gui.pages.measure.pit_table import PitTable
from app.gui.pages.measure.profile_plot import ProfilePlot
from app.gui.pages.measure.solid_view import SolidView
from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.layout import button, column, holder, label, row
from app.report.wording import headline


class Workspace(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.map, self.solid = MapView(state), SolidView(state)
        self.table, self.profile = PitTable(state), ProfilePlot(state)
        self.panel = MeasurePanel(state)
        self.panel.points_wanted.connect(lambda: self._flat().pick_level())
        self._views = QStackedWidget()
        self._views.addWidget(self.map)
        self._views.addWidget(self.solid)
        self.readout = label(role="hint")
        self.readout.setMinimumWidth(1)
        self.map.pointed.connect(self.readout.setText)
        state.session.escaped.connect(self.map.stop_picking)

        self.heights = button("Heights", self._choose_view, "The levelled heights, in colours")
        self.picture = button("Picture", self._choose_view, "The fused picture")
        self.in_3d = button("3D", self._choose_view, "Show the heights or the picture in 3D")
        self.line = button("Line", lambda: self._flat().pick_line(), "Draw the profile's line anew")
        self.ruler = button("Ruler", self._toggle_ruler, "Measure a distance on the picture")
        layers = QButtonGroup(self)
        layers.addButton(self.heights)
        layers.addButton(self.picture)
        for each in (self.heights, self.picture, self.in_3d, self.ruler):
            each.setCheckable(True)
        self.heights.setChecked(True)
        tools = row(self.heights, self.picture, self.in_3d, None, self.line, self.ruler)

        self.figures = [(label(role="hint"), label(role="title")) for _ in range(4)]
        answers = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        headlines = row()
        for pair in self.figures:
            headlines.addLayout(column(*pair))
            headlines.addStretch()
        answers.addWidget(holder(column(headlines, self.table)))
        answers.addWidget(self.profile)
        answers.setSizes([5500, 4500])
        sides = QSplitter(childrenCollapsible=False, handleWidth=10)
        sides.addWidget(holder(column(tools, self._views, self.readout)))
        sides.addWidget(answers)
        sides.setSizes([5000, 5000])
        self.setLayout(row(sides, self.panel, margin=6))
        state.changed.connect(self._show_figures)

    def _choose_view(self) -> None:
        self._views.setCurrentIndex(self.in_3d.isChecked())
        self.readout.clear()
        for view in (self.map, self.solid):
            view.show_heights = self.heights.isChecked()
            view.show_layer()

    def _flat(self) -> MapView:
        """Points can only be picked on the flat view."""
        self.in_3d.setChecked(False)
        self._choose_view()
        return self.map

    def _toggle_ruler(self) -> None:
        if self.ruler.isChecked():
            self._flat().pick_ruler()
        else:
            self.map.stop_picking()
            self._state.mark(ruler=None)

    def _show_figures(self) -> None:
        measurement = self._state.measurement
        self.ruler.setChecked(measurement.choices.ruler is not None)
        for labels, texts in zip(self.figures, headline(measurement), strict=True):
            for each, text in zip(labels, texts, strict=True):
                each.setText(text)
