"""The surface in 3D, and its controls. The view is saved, for the exports and the report."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.pages.measure.solid_canvas import SolidCanvas
from app.gui.pages.measure.state import MeasureState
from app.gui.widgets.layout import button, column, label, row
from fusion_core.analysis.view import View
from fusion_core.render.solid.model import SurfaceModel

EXAGGERATIONS = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200)


class SolidView(QWidget):
    def __init__(self, state: MeasureState) -> None:
        super().__init__()
        self._state, self._modelling = state, state.session.worker(shown=False)
        self.show_heights = True
        self._model: SurfaceModel | None = None
        self._modelled: np.ndarray | None = None  # the heights that it is made of
        self.canvas = SolidCanvas(state.session.worker(shown=False))
        self.canvas.setToolTip("Drag to turn, wheel to zoom, right button to shift")
        self.canvas.turned.connect(lambda: self._use(self.canvas.view))
        self.exaggeration = QComboBox()
        self.exaggeration.setToolTip("Stretch the heights, to see shallow relief")
        self.exaggeration.addItem("Automatic", None)
        for factor in EXAGGERATIONS:
            self.exaggeration.addItem(f"× {factor:g}", float(factor))
        self.exaggeration.activated.connect(self._exaggerate)
        self.reset = button("Reset view", self._reset)
        controls = row(label("Exaggeration"), self.exaggeration, None, self.reset)
        layout = column(self.canvas, controls)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        state.cleared.connect(self._clear)
        state.measured.connect(self.show_layer)

    def show_layer(self) -> None:
        shown = self._state.shown
        if not (self.isVisible() and shown and shown.measurement.height is not None):
            return
        self._use(replace(self._state.choices.view, draped=not self.show_heights))
        if (measurement := shown.measurement).height is not self._modelled:
            self._modelled = measurement.height
            self._modelling.submit(lambda _: SurfaceModel.of(measurement), self._take_model)

    def showEvent(self, event: object) -> None:
        self.show_layer()

    def _take_model(self, model: SurfaceModel | None) -> None:
        self._model = model
        self.canvas.show_model(model, self.canvas.view)

    def _clear(self) -> None:
        self._modelling.cancel()
        self._modelled = None
        self._take_model(None)

    def _use(self, view: View) -> None:
        self.exaggeration.setCurrentIndex(max(self.exaggeration.findData(view.exaggeration), 0))
        self.canvas.show_model(self._model, view)
        if view != self._state.choices.view:
            self._state.mark(view=view)

    def _exaggerate(self) -> None:
        self._use(replace(self.canvas.view, exaggeration=self.exaggeration.currentData()))

    def _reset(self) -> None:
        self._use(View(draped=not self.show_heights))
        self.canvas.fit()
