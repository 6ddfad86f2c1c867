"""A measurement on show: the views and their tools, beside the findings and the profile."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QSplitter, QStackedWidget, QWidget

from app.gui.pages.measure.findings_view import FindingsView
from app.gui.pages.measure.map_view import MapView
from app.gui.pages.measure.profile_plot import ProfilePlot
from app.gui.pages.measure.solid_view import SolidView
from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.annotating.annotator import Annotator
from app.gui.widgets.display_bar import DisplayBar
from app.gui.widgets.layout import button, column, holder, label, row
from fusion_core.analysis.parameters import Pixels, Strokes


class Workspace(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state = state
        self.map, self.solid = MapView(state), SolidView(state)
        self.findings, self.profile = FindingsView(state), ProfilePlot(state)
        self._views = QStackedWidget()
        self.tools = Annotator.of_result(self.map, state.session, self._shows_heights)
        self.tools.taken_up.connect(self.map.stop_picking)
        self.map.wants_clicks.connect(self.tools.give_way)
        self._views.addWidget(self.tools)
        self._views.addWidget(self.solid)
        self.readout = label(role="hint")
        self.readout.setMinimumWidth(1)
        self.display = DisplayBar(self.map, state.session)
        below = row(self.readout, self.display)
        below.setStretch(0, 1)
        self.map.pointed.connect(self.readout.setText)
        state.session.escaped.connect(self.map.stop_picking)

        self.heights = button("Heights", self._choose_view, "The heights, in colours")
        self.picture = button("Picture", self._choose_view, "The fused picture")
        self.in_3d = button("3D", self._choose_view, "Show the heights or the picture in 3D")
        self.area = button("", self._choose_view, "Tint these pixels")
        layers = QButtonGroup(self)
        layers.addButton(self.heights)
        layers.addButton(self.picture)
        for each in (self.heights, self.picture, self.in_3d, self.area):
            each.setCheckable(True)
        self.heights.setChecked(True)
        tools = row(self.heights, self.picture, self.in_3d, self.area, None)

        answers = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        answers.addWidget(self.findings)
        answers.addWidget(self.profile)
        answers.setSizes([5500, 4500])
        self._sides = sides = QSplitter(childrenCollapsible=False, handleWidth=10)
        sides.addWidget(holder(column(tools, self._views, below)))
        sides.addWidget(answers)
        sides.setSizes([5000, 5000])
        self.setLayout(row(sides))
        state.cleared.connect(self.readout.clear)
        state.measured.connect(self._show_tools)
        state.pixels_wanted.connect(self._pick_pixels)
        state.line_wanted.connect(lambda: self._flat().pick_line())
        state.drawing_changed.connect(lambda: state.drawing and self._flat())

    def _show_tools(self) -> None:
        measurement = self._state.measurement
        has_heights = measurement.height is not None
        self.display.form.offer_heights(self._state.shown and self._state.shown.heights)
        for tool in (self.heights, self.picture, self.in_3d, self.profile):
            tool.setVisible(has_heights)
        area = measurement.findings.area
        if area and area.title != self.area.text():
            self.area.setChecked(bool(area.parts))
        self.area.setText(area.title if area else "")
        self.area.setVisible(area is not None)
        if not has_heights:
            self._flat()
        only_figures = bool(measurement.findings.figures) and not self.findings.tabs.count()
        self._arrange(stacked=only_figures and not has_heights)
        for parameter in measurement.analysis.parameters:
            if parameter.name != measurement.findings.wanted:
                continue
            drawing = self._state.drawing
            if isinstance(parameter, Pixels) and not drawing:
                self._pick_pixels(parameter)
            # Of two drawings that are both needed, the second follows once the first has a stroke.
            elif isinstance(parameter, Strokes) and (
                not drawing or (drawing is not parameter and measurement.settings[drawing.name])
            ):
                self._state.draw(parameter)

    def _arrange(self, stacked: bool) -> None:
        """A few figures go under the picture, which then has the whole width."""
        orientation = Qt.Orientation.Vertical if stacked else Qt.Orientation.Horizontal
        if orientation != self._sides.orientation():
            self._sides.setOrientation(orientation)
            self._sides.setSizes([9000, 1000] if stacked else [5000, 5000])

    def _choose_view(self) -> None:
        self._views.setCurrentWidget(self.solid if self.in_3d.isChecked() else self.tools)
        self.display.setEnabled(not self.in_3d.isChecked())
        self.readout.clear()
        self.map.show_area = self.area.isChecked()
        for view in (self.map, self.solid):
            view.show_heights = self.heights.isChecked()
            view.show_layer()

    def _flat(self) -> MapView:
        """Points can only be picked on the flat view."""
        self.in_3d.setChecked(False)
        self._choose_view()
        return self.map

    def _pick_pixels(self, parameter: Pixels) -> None:
        self._flat().pick_pixels(parameter)

    def _shows_heights(self) -> bool:
        shown = self._state.shown
        return bool(shown and shown.heights) and self.map.show_heights
