"""Fields that lack a phase are pooled with those that have it."""

import pytest

from fusion_core.analysis.findings import Figure
from fusion_core.analysis.phases.matching import matched
from fusion_core.analysis.pooling import pool


def field(shares, levels):
    return [
        Figure(f"phase_{number}_of_{len(shares)}_{ending}", "", value)
        for ending, values in (("percent", shares), ("level", levels))
        for number, value in enumerate(values, 1)
        if value is not None
    ]


@pytest.mark.parametrize(
    ("full", "lacking", "means"),
    [
        (field([4, 36, 60], [10, 40, 70]), field([2, 98], [20, 72]), [3, 18, 79]),
        (field([90, 10], [50, 90]), field([0, 100], [None, 52]), [95, 5]),
        # These are pooled apart: one is exposed differently, and one has a phase painted by hand.
        (field([4, 36, 60], [10, 40, 70]), field([2, 98], [8, 55]), [4, 36, 60]),
        (field([4, 36, 60], [10, 40, 70]), field([2, 98], [None, 70]), [4, 36, 60]),
    ],
)
def test_phases_are_told_by_their_grey_levels(full, lacking, means):
    pooled = pool(matched([full, [], lacking]))
    assert [pooled[each.name].mean for each in full[: len(means)]] == means
