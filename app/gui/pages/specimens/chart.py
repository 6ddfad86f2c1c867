"""One figure of several specimens: each field's value, and the mean with its interval."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QSizePolicy, QWidget

from app.gui.pages.measure.plots import plain_plot
from app.gui.shell import theme
from app.gui.widgets.layout import column, label
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.pooling import number_of
from fusion_core.analysis.specimen_figures import SpecimenFigures

LEGEND = (
    "Blue: the mean over the fields, with its 95 % confidence interval. Grey: each field. "
    "A triangle is a lower bound. Click a column of the table to chart it."
)
_BESIDE = 0.1  # of the distance between specimens, so that a mean hides no field
_NAME_LETTERS = 16  # the axis leaves out names that overlap


class SpecimenChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot = plain_plot()
        self.plot.showGrid(x=False)
        self.plot.setMouseEnabled(x=False, y=False)
        self.plot.hideButtons()
        # A plot asks for so much height that it would squeeze the table.
        self.plot.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        layout = column(self.plot, label(LEGEND, "hint", wrap=True))
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_figure(self, specimens: Sequence[SpecimenFigures], shown: Figure | None) -> None:
        self.plot.clear()
        self.setVisible(shown is not None)
        if shown is None:
            return
        places = list(enumerate(specimens))
        fields = [
            (at + _BESIDE, figure)
            for at, each in places
            for field in each.fields
            for figure in field.figures
            if figure.name == shown.name and number_of(figure) is not None
        ]
        means = [(at, e.pooled[shown.name].mean) for at, e in places if shown.name in e.pooled]
        self._add_points(fields, theme.DIM, size=7)
        self._add_points(means, theme.ACCENT, size=12)
        if sure := [
            (at, mean.value, 2 * mean.uncertainty) for at, mean in means if mean.uncertainty
        ]:
            x, y, height = np.array(sure).T
            pen = pg.mkPen(theme.ACCENT, width=2)
            self.plot.addItem(pg.ErrorBarItem(x=x, y=y, height=height, beam=_BESIDE / 2, pen=pen))
        self.plot.addLine(y=0, pen=theme.LINE)  # keeps zero in view, so small differences look so
        names = [(at, each.specimen.name[:_NAME_LETTERS]) for at, each in places]
        self.plot.getAxis("bottom").setTicks([[], names])
        self.plot.setLabel("left", f"{shown.title}, {shown.unit}" if shown.unit else shown.title)
        self.plot.setXRange(-0.5, len(specimens) - 0.5, padding=0)
        self.plot.enableAutoRange(y=True)

    def _add_points(self, points: Sequence[tuple[float, Figure]], colour: str, size: int) -> None:
        spots = [
            {"pos": (at, figure.value), "symbol": "t1" if figure.lower_bound else "o"}
            for at, figure in points
        ]
        self.plot.addItem(pg.ScatterPlotItem(spots, size=size, pen=None, brush=colour))
