from dataclasses import replace

import numpy as np
import pytest

from app.text.figures import cell_text, column_title, figure_text
from app.text.results import history_of
from fusion_core.analysis.findings import Column, Figure, Row
from fusion_core.model.result import Recipe
from tests.support.surfaces import TILTED, result_of


def facts(**changes):
    return dict(history_of(replace(result_of(TILTED), **changes)).facts)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "adapts to each place"),
        ({"recipe": Recipe(smoothing_um=2.5)}, "Gaussian filter with a cut-off of 2.5 µm"),
        ({"recipe": Recipe(smoothing_um=0)}, "not smoothed"),
        ({"height_version": 1}, "Thin plate through the focus peaks"),
    ],
)
def test_the_height_fit_names_its_smoothing(changes, words):
    assert words in facts(**changes)["Height fit"]


def test_the_typical_uncertainty_is_the_median_of_those_that_are_known():
    uncertainty = np.full(TILTED.shape, 0.034, np.float32)
    uncertainty[:20], uncertainty[-20:] = 9, np.nan
    assert "0.034 µm" in facts(uncertainty=uncertainty)["Height uncertainty"]
    for unknown in (None, np.full_like(uncertainty, np.nan)):
        assert "Height uncertainty" not in facts(uncertainty=unknown)


def test_a_lower_bound_is_never_rounded_up():
    bounds = [Figure("depth", "Depth", value, "µm", lower_bound=True) for value in (12.06, 0.29)]
    assert list(map(figure_text, bounds)) == ["≥ 12.0 µm", "≥ 0.29 µm"]


def test_a_large_volume_is_in_cubic_millimetres():
    column, row = Column("volume_um3", "Volume", "µm³"), Row((), lower_bounds=("volume_um3",))
    assert cell_text(column, Row(()), 6_472_117_237.0) == "6.47\N{NO-BREAK SPACE}mm³"
    assert cell_text(column, row, 12_390_000.0) == "≥ 0.0123\N{NO-BREAK SPACE}mm³"
    assert cell_text(column, Row(()), 512.0) == "512.0\N{NO-BREAK SPACE}µm³"
    assert column_title(column) == "Volume"
