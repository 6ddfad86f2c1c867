"""Figures that sample a specimen: how they pool, and how many fields they need."""

import math

import pytest

from fusion_core.analysis.findings import Figure
from fusion_core.analysis.pooling import more_fields_needed, pool
from fusion_core.analysis.specimen_figures import pool_figures


@pytest.mark.parametrize(
    ("values", "more"),
    # With s / mean = 0.2, t(17) s / sqrt(18) is 9.9 % of the mean, and t(16) s / sqrt(17) 10.3 %.
    [([8, 10, 12], 15), ([10, 10.1, 9.9], 0), ([10, 10], 1), ([10], None), ([0, 0], None)],
)
def test_the_fields_needed_for_ten_percent(values, more):
    assert more_fields_needed(values) == more


def test_only_an_estimate_needs_more_fields():
    fields = [[Figure("a", "A", v, is_estimate=True), Figure("b", "B", v)] for v in (8, 10, 12)]
    assert [each.more_fields for each in pool(fields).values()] == [15, None]


def test_a_logarithm_follows_from_the_mean_of_its_source():
    fields = [
        [Figure("G", "G", 2 * math.log2(320 / um), log2_of=("l", -2)), Figure("l", "L", um)]
        for um in (10, 30)
    ]
    size, length = pool(fields).values()
    assert size.mean == pytest.approx(8)
    assert size.half_width == pytest.approx(2 / math.log(2) * length.half_width / 20)


def test_only_the_systematic_uncertainty_widens_the_pooled_interval():
    fields = [[Figure("a", "A", 10.0, uncertainty=3, systematic=0.5)]] * 4
    assert pool_figures(fields)["a"].mean.uncertainty == pytest.approx(0.5)
