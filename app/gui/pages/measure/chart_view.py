"""An analysis's charts, one at a time."""

from collections.abc import Sequence
from itertools import cycle

import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QWidget

from app.gui.pages.measure.plots import plain_plot
from app.gui.shell import theme
from app.gui.widgets.layout import column, label
from fusion_core.analysis.findings import Chart, Mark, Series

COLOURS = (theme.ACCENT, *theme.CROP_COLOURS)


class ChartView(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._charts: Sequence[Chart] = ()
        self.picker = QComboBox()
        self.picker.currentIndexChanged.connect(self._draw)
        self.plot = plain_plot()
        self.plot.addLegend(offset=(-10, 6))
        self.note = label(role="hint", wrap=True)
        self.setLayout(column(self.picker, self.plot, self.note, margin=4))
        self.hide()  # until it has a tab

    def show_charts(self, charts: Sequence[Chart]) -> None:
        """The one on show stays, if it is still among them."""
        self._charts, chosen = charts, self.picker.currentText()
        with QSignalBlocker(self.picker):
            self.picker.clear()
            self.picker.addItems([chart.title for chart in charts])
            self.picker.setCurrentText(chosen)
        self._draw()

    def _draw(self) -> None:
        chart = self._charts[self.picker.currentIndex()]
        self.plot.clear()
        for series, colour in zip(chart.series, cycle(COLOURS), strict=False):
            self.plot.addItem(_item(series, colour))
        self.plot.setLabels(left=chart.y_title, bottom=chart.x_title)
        self.plot.enableAutoRange()
        self.note.setText(chart.note)
        self.note.setVisible(bool(chart.note))


def _item(series: Series, colour: str) -> pg.GraphicsObject:
    x, y, name = series.x, series.y, series.label or None
    if series.mark is Mark.BARS:
        return pg.BarGraphItem(x0=x[:-1], x1=x[1:], height=y, brush=colour, pen=theme.CANVAS)
    if series.mark is Mark.POINTS:
        return pg.ScatterPlotItem(x, y, size=6, pen=None, brush=colour, name=name)
    return pg.PlotDataItem(x, y, pen=pg.mkPen(colour, width=2), connect="finite", name=name)
