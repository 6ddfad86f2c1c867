"""The look that the page's plots share."""

import pyqtgraph as pg


def plain_plot() -> pg.PlotWidget:
    """With a faint grid and no menu. The axes' titles name their units, so they get no prefix."""
    plot = pg.PlotWidget(enableMenu=False)
    plot.showGrid(x=True, y=True, alpha=0.15)
    for side in ("left", "bottom"):
        plot.getAxis(side).enableAutoSIPrefix(False)
    return plot
