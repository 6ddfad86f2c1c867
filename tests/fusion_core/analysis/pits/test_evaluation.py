import math
from dataclasses import replace

import numpy as np
import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.analysis.pits.extremes import NoForecast, Tail
from fusion_core.methods.contract import Memo
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Gap
from tests.benchmarks.pit_extremes import POPULATIONS, coverage
from tests.support.pits import with_maps
from tests.support.surfaces import TILTED, X, bowl

DEPTHS = 1.5 - 0.3 * np.log(np.arange(1, 17) / 17)  # as 16 from an exponential distribution
PITS = sum(bowl(32 + 58 * (n // 4), 50 + 85 * (n % 4), 24, d) for n, d in enumerate(DEPTHS))
RESULT = with_maps(TILTED - PITS)
FIELD, MEMO = Field.of(RESULT), Memo()
WEIGHED = {"mass_loss_mg": 7.85, "density_g_cm3": 7.85, "exposed_area_cm2": 20}


def evaluated(field=FIELD, **settings):
    found = analyse("pits", field, Choices().with_settings("pits", settings), memo=MEMO).findings
    return {figure.name: figure for figure in found.figures}, found.charts


def test_the_pitted_area_is_a_share_of_the_specimen():
    share = evaluated()[0]["pitted_area_percent"].value
    assert share == pytest.approx(100 * np.mean(PITS > 0.13), rel=0.03)
    stopped = Field.of(replace(RESULT, gap=np.uint8(Gap.NOT_SPECIMEN * (X < 18))))
    assert evaluated(stopped)[0]["pitted_area_percent"].value == pytest.approx(share / 0.95)


def test_the_histograms_hold_every_pit():
    depths, diameters = (chart.series[0] for chart in evaluated()[1])
    assert depths.y.sum() == diameters.y.sum() == 16
    assert depths.x[-2] <= DEPTHS[0] + 0.1 and depths.y[-1] > 0


def test_the_pitting_factor():
    figures, _ = evaluated(**WEIGHED)
    deepest, factor = figures["deepest_um"], figures["pitting_factor"]
    assert figures["mean_penetration_um"].value == pytest.approx(0.5)  # 1 mm³ over 2000 mm²
    assert (factor.value, factor.uncertainty) == (2 * deepest.value, 2 * deepest.uncertainty)
    assert "pitting_factor" not in evaluated()[0]
    assert "exposed area" in evaluated(mass_loss_mg=3)[0]["pitting_factor"].reason


def test_frames_are_not_taken_for_micrometres():
    uncalibrated = Field.of(replace(RESULT, calibration=Calibration()))
    figures, _ = evaluated(uncalibrated, forecast_area_mm2=1, **WEIGHED)
    for name in ("pitting_factor", "forecast_deepest_um"):
        assert figures[name].value is None and "Calibrate" in figures[name].reason


def test_the_forecast_spans_the_true_median_and_grows_with_the_area():
    figures, charts = evaluated(forecast_area_mm2=100 * 0.096 * 0.144)
    low, median, high = (figures[f"forecast_{n}_um"].value for n in ("low", "deepest", "high"))
    assert figures["deepest_um"].value <= low < median < high and len(charts) == 3
    assert low < 1.5 + 0.3 * math.log(1600 / math.log(2)) < high < 3 * median
    assert evaluated(forecast_area_mm2=20)[0]["forecast_deepest_um"].value > median + 0.2


@pytest.mark.parametrize(
    ("depths", "bounded", "unknown", "fields", "reason"),
    [
        (DEPTHS[:14], (), 0, 10, "needs 15 pits"),
        (DEPTHS, (0,), 0, 10, "deepest pit's depth"),
        (DEPTHS, (2, 3, 4), 0, 10, "Too many"),
        (DEPTHS, (), 5, 10, "Too many"),
        (np.ones(16), (), 0, 10, "equally deep"),
        (DEPTHS, (), 0, 0.5, "smaller than the field"),
        (DEPTHS, (), 0, 20_000, "too far"),
    ],
)
def test_a_forecast_without_support_is_refused(depths, bounded, unknown, fields, reason):
    is_bound = [number in bounded for number in range(len(depths))]
    with pytest.raises(NoForecast, match=reason):
        Tail.of(depths, is_bound, unknown).deepest_on(fields)


def test_lower_bounds_in_the_tail_deepen_the_forecast():
    exact, bounded = (Tail.of(DEPTHS, np.isin(range(16), which)) for which in ((), (3, 5)))
    assert bounded.deepest_on(100).median > exact.deepest_on(100).median + 0.1


@pytest.mark.parametrize("population", ["Exponential", "Even, with a greatest depth"])
def test_the_interval_holds_the_deepest_pit(population):
    held, _ = coverage(POPULATIONS[population], 30, 100, 0, 50, np.random.default_rng(1))
    assert held >= 0.9


def test_many_pits_can_rule_out_that_the_depths_end():
    depths = -np.log(np.arange(1, 301) / 301)
    assert Tail.of(depths, np.zeros(300, bool)).deepest_on(1000).low > depths[0] + 0.5
