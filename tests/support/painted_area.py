"""An analysis that takes strokes, and gives every kind of figure, a chart and an area."""

import numpy as np

from fusion_core.analysis import ANALYSES
from fusion_core.analysis.contract import Analysis
from fusion_core.analysis.findings import Area, Chart, Figure, Findings, Mark, Series
from fusion_core.analysis.parameters import Strokes
from fusion_core.analysis.strokes import Tool, covered
from fusion_core.model.parameters import Parameter

PARAMETERS = (
    Parameter("where", "nowhere", "Which pixels", choices=("nowhere", "painted")),
    Strokes("paint", (), "Paint them", tool=Tool.BRUSH, only_with=("where", "painted")),
    Strokes("lasso", (), "Draw round them", tool=Tool.OUTLINE),
)


def run(task):
    shape = task.field.image.shape
    mask = covered(task.settings["lasso"], Tool.OUTLINE, shape)
    mask |= covered(task.settings["paint"], Tool.BRUSH, shape)
    edges, counts = np.arange(4.0), np.array([1, 5, 2])
    return Findings(
        figures=[
            Figure("count", "Pixels", int(mask.sum()), is_estimate=True),
            Figure("mean", "Mean", 1.23456, "µm", uncertainty=0.0456),
            Figure("peak", "Peak", None, reason="The field is too short."),
            Figure("small", "Small", 0.012345, "µm", group="Others"),
            Figure("noisy", "Noisy", None, reason="Noise hides it.", group="Others"),
        ],
        charts=[
            Chart("Sizes", "Size, µm", "Count", [Series(edges, counts, Mark.BARS)]),
            Chart("Curve", "x", "y", [Series(edges, np.array([1, 2, np.nan, 3]), label="Fit")]),
        ],
        area=Area("Taken", mask),
    )


ANALYSIS = Analysis("Painted area", "Counts painted pixels.", PARAMETERS, run)


def register(monkeypatch):
    monkeypatch.setitem(ANALYSES, "painted", __name__)
