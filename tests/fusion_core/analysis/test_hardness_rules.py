"""Each rule for declining, on evidence that is made up to break it alone."""

from dataclasses import replace

import numpy as np
import pytest

from fusion_core.analysis.hardness.edges import Fit
from fusion_core.analysis.hardness.evidence import Evidence
from fusion_core.analysis.hardness.indents import Indent, best_of
from fusion_core.analysis.hardness.outline import Outline
from fusion_core.analysis.hardness.verdict import Verdict, judge_found

CLEAR = Evidence(
    contrast=1, direction=1, cross=8, run_on=0, texture=0, tips=1, disagreement=0, is_cut=False
)


def square(size=100, bow=0, stretch=0):
    corners = Outline.square((0, 0), (0, size / 2)).corners
    corners[0] *= 1 + stretch
    return Outline(corners, np.full(4, bow))


def verdict(size=100, bow=0, stretch=0, signs=(1, 1, 1, 1), **evidence):
    outline = square(size, bow, stretch)
    return judge_found(Fit(outline, outline, np.array(signs)), replace(CLEAR, **evidence))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"contrast": 0.65, "direction": 0.6}, Verdict.MEASURED),
        ({"contrast": 0.75, "direction": 0.7, "cross": 2.4}, Verdict.MEASURED),
        ({"contrast": 0.5}, Verdict.MEASURED),
        ({"cross": 0, "contrast": 0.6}, Verdict.MEASURED),
        ({"cross": 0, "stretch": 0.14}, Verdict.MEASURED),
        ({"cross": 0, "contrast": 0.6, "stretch": 0.14}, Verdict.UNCLEAR),
        ({"stretch": 0.22}, Verdict.MEASURED),
        ({"contrast": 0.7, "stretch": 0.22}, Verdict.UNCLEAR),
        ({"cross": 0, "contrast": 0.8}, Verdict.MEASURED),
        ({"contrast": 0.65, "direction": 0.6, "cross": 3}, Verdict.UNCLEAR),
        ({"contrast": 0.5, "stretch": 0.14}, Verdict.UNCLEAR),
        ({"direction": 0.5}, Verdict.UNCLEAR),
        ({"stretch": 0.35}, Verdict.UNCLEAR),
        ({"disagreement": 0.07}, Verdict.UNCLEAR),
        ({"cross": 0, "direction": 0.835}, Verdict.UNCLEAR),
        ({"bow": -0.13}, None),
        ({"run_on": 0.8, "texture": 0.3}, None),
        ({"is_cut": True, "direction": 0.7}, Verdict.CUT),
        ({"is_cut": True, "direction": 0.7, "signs": (1, 1, 0, 0)}, None),
        ({"cross": 0, "texture": 0.3}, None),
        ({"cross": 0, "tips": 0.3}, None),
        ({"cross": 0, "size": 38}, None),
        ({"cross": 0, "bow": 0.08}, None),
        ({"cross": 0, "signs": (1, 1, -1, 1)}, None),
    ],
    ids=str,
)
def test_the_verdict_follows_the_evidence(changes, expected):
    assert verdict(**changes) is expected


def settled(*sizes_and_clarities):
    (best,) = best_of([Indent(square(size), 2, clarity=each) for size, each in sizes_and_clarities])
    return best


def test_outlines_that_are_as_clear_and_differ_much_are_not_measured():
    assert settled((100, 1.5), (115, 1.48)).verdict is Verdict.UNCLEAR
    assert settled((100, 1.5), (115, 1.2)).verdict is Verdict.MEASURED


def test_outlines_that_differ_a_little_give_the_middle_one_and_widen_its_interval():
    best = settled((100, 1.5), (102, 1.48), (105, 1.49))
    assert (best.outline.size, best.half_width_px) == pytest.approx((102, np.hypot(2, 3)))
