import numpy as np
import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.analysis.pits.pitting import measure
from fusion_core.methods.contract import Memo
from tests.support.pits import darkened, disc, with_maps
from tests.support.surfaces import TILTED, bowl

# Two that touch, one apart, one at the border, one too shallow to count, and a dark spot.
DEPTH = np.maximum(bowl(70, 70, 42, 10), bowl(70, 145, 42, 8)) + bowl(70, 260, 30, 6)
DEPTH += bowl(150, 355, 30, 3) + bowl(180, 60, 30, 0.3)
SPOT = disc(22, row=180)
FIELD = Field.of(darkened(with_maps(np.where(SPOT, np.nan, TILTED - DEPTH)), SPOT))
MEMO = Memo()


def corrected(choices=None, **strokes):
    choices = (choices or Choices()).with_settings("pits", strokes)
    found = analyse("pits", FIELD, choices, memo=MEMO).findings
    names = [column.name for column in found.tables[0].columns]
    return [dict(zip(names, row.values, strict=True)) for row in found.tables[0].rows], found


def said(found):
    return " ".join(found.cautions)


def test_a_line_parts_pits_that_touch_and_loses_nothing():
    whole = corrected()[0][0]
    (first, second, *_), found = corrected(split="110,10 110,130")
    assert [first["depth_um"], second["depth_um"]] == pytest.approx([10, 8], abs=0.2)
    assert first["flags"] == second["flags"] == ("split",)
    assert first["area_um2"] + second["area_um2"] == pytest.approx(whole["area_um2"])
    assert first["volume_um3"] + second["volume_um3"] == pytest.approx(whole["volume_um3"], 0.01)
    assert "No. 1, 2 split" in said(found)


@pytest.mark.parametrize(("column", "has_gaps"), [(180, True), (181, False), (200, False)])
def test_a_cut_flags_no_piece_of_a_pit_whose_floor_was_seen(column, has_gaps):
    wall = disc(46) & ~disc(9) & has_gaps
    result = darkened(with_maps(np.where(wall, np.nan, TILTED - bowl(120, 180, 46, 12))), wall)
    pieces = measure(result, {"split": f"{column},60 {column},180"}).pits
    assert [piece.flags for piece in pieces] == [(), ()]


def test_merged_pits_have_the_greater_depth_and_the_sum_of_their_sizes():
    first, second, _ = corrected()[0]
    (both, _), _ = corrected(merge="145,70 260,70")
    assert (both["depth_um"], both["flags"]) == (first["depth_um"], ("merged",))
    for size in ("area_um2", "volume_um3"):
        assert both[size] == pytest.approx(first[size] + second[size])


def test_merging_with_a_flagged_pit_gives_a_lower_bound():
    alone = corrected()[0][1]
    (_, both), _ = corrected(merge="260,70 350,150")
    assert both["volume_um3"] < alone["volume_um3"] + corrected()[0][2]["volume_um3"] - 1
    assert both["flags"] == ("lower_bound", "border", "merged")
    assert 4.8 < both["depth_um"] < alone["depth_um"] - alone["depth_u_um"]


def test_a_drawn_pit_counts_however_shallow_and_replaces_a_dark_spot():
    (*_, shallow, dark), found = corrected(
        add="30,150 90,150 90,210 30,210; 155,155 205,155 205,205 155,205"
    )
    assert (shallow["flags"], shallow["depth_um"]) == (("added",), pytest.approx(0.3, abs=0.15))
    assert dark["flags"] == ("lower_bound", "unmeasured_floor", "added")
    assert len(found.tables) == 1


def test_a_drawn_pit_takes_in_one_that_it_overlaps():
    before, (rows, _) = corrected()[0], corrected(add="260,60 310,60 310,80 260,80")
    assert len(rows) == len(before) and rows[1]["area_um2"] > before[1]["area_um2"]


@pytest.mark.parametrize(
    "stroke",
    [{"add": "900,900 950,900 950,950"}, {"split": "260,10 260,70"}, {"merge": "260,10 260,70"}],
)
def test_a_stroke_that_changes_nothing_is_named(stroke):
    rows, found = corrected(**stroke)
    assert rows == corrected()[0]
    assert f"Strokes to {next(iter(stroke))} pits that changed nothing: 1" in said(found)


def test_a_strike_is_named_and_a_stroke_needs_no_new_levelling():
    place, steps = corrected()[1].tables[0].rows[1].place, []
    assert "by hand" not in said(corrected()[1])
    assert "by hand: No. 2 struck out" in said(corrected(Choices().toggling("pits", place))[1])
    choices = Choices().with_settings("pits", {"split": "111,10 111,130"})
    analyse("pits", FIELD, choices, lambda _, step: steps.append(step), MEMO)
    assert not steps
