import numpy as np
import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from tests.support.surfaces import TILTED, X, Y, bowl, result_of, roughness

FLAT = TILTED - 10
CORNERS = "8,8 @24; 351,8 @24; 8,231 @24; 351,231 @24"


def findings(height, **settings):
    choices = Choices().with_settings("pits", settings)
    return analyse("pits", Field.of(result_of(height)), choices).findings


def deepest(found):
    return next(each.value for each in found.figures if each.name == "deepest_um")


def test_paint_levels_what_automatic_levelling_will_not():
    nearly_all_floor = FLAT - 10 * (bowl(120, 180, 185, 1) > 0)
    assert "paint it" in findings(nearly_all_floor).refusal
    found = findings(nearly_all_floor, reference=CORNERS)
    assert deepest(found) == pytest.approx(10, abs=0.25)
    assert found.used["level"].startswith("Plane fitted to an area painted by hand")


def test_a_brush_that_strays_into_a_pit_takes_none_of_it():
    pit = bowl(40, 180, 45, 8)
    found = findings(FLAT - pit, reference="20,40 340,40 340,200 20,200 @30")
    assert deepest(found) == pytest.approx(8, abs=0.2)
    taken = found.area.mask
    assert taken[200, 30:330].all() and not taken[pit > 0.5].any() and not taken[120, 60:300].any()


def test_a_painted_tube_is_curved():
    tube = FLAT + 6 * ((X - 180) / 180) ** 2
    found = findings(tube - bowl(120, 180, 70, 8), reference="0,20 359,20 @40; 0,220 359,220 @40")
    assert deepest(found) == pytest.approx(8, abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_dabs_on_a_rough_plane_make_no_curve(seed):
    found = findings(FLAT + roughness(0.3, seed + 2, grain_px=6), reference=CORNERS)
    assert found.used["level"].startswith("Plane")


@pytest.mark.parametrize(
    ("strokes", "cause"),
    [
        ("", "Too little"),
        ("330,120 @30", "Too little"),
        ("-500,-500 @30", "Too little"),
        ("8,15 22,15 @14", "too small or narrow"),
        ("30,30 270,30 270,210 30,210 30,30 @40", "more than one surface"),
    ],
)
def test_useless_paint_is_refused_and_more_is_asked_for(strokes, cause):
    chequered = FLAT - 5 * ((X // 30 + Y // 30) % 2)
    found = findings(np.where(X > 300, np.nan, chequered), level="painted", reference=strokes)
    assert cause in found.refusal and found.wanted == "reference"


def test_the_findings_show_what_automatic_levelling_took():
    pit = bowl(120, 180, 60, 8)
    taken = findings(FLAT - pit).area.mask
    assert taken[pit == 0].mean() > 0.9 and not taken[pit > 0.5].any()
