import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from app.cli import main
from fusion_core import InputError
from fusion_core.analysis.contract import Field
from fusion_core.analysis.exports import findings_record
from fusion_core.files.images import read_image, write_image
from fusion_core.model.calibration import Calibration
from hardware.simulator.sections.indents import Indent, hardened_case, indented
from tests.support.hardness import hardness, indents_in

ONE = Indent((90, 100), 100, angle_deg=17)


def picture(*indents, shape=(180, 200), pores=0):
    return (255 * indented(shape, indents, pores)).clip(0, 255).astype(np.uint8)


def diagonals(indent):
    return indent["d1_um"], indent["d2_um"]


@pytest.fixture(scope="module")
def row():
    """The indents, and one field, so that it is searched once."""
    indents = hardened_case((120, 1100))
    return indents, Field(picture(*indents, shape=(120, 1100)), Calibration(0.5))


@pytest.mark.parametrize(
    "changes",
    [
        {"angle_deg": 44},
        {"diagonal_px": 42},
        {"bow": -0.06, "crack": 0.3},
        {"bow": 0.05, "cross": 0},
        {"facets": (0.1, 0.1, 0.15, 1), "cross": 0},
        {"diagonal_px": 50, "angle_deg": 45, "cross": 0},
    ],
    ids=["turned", "small", "sunk in, cracked", "piled up", "lit from the side", "plain, upright"],
)
def test_an_indent_is_measured_within_its_uncertainty(changes):
    truth = replace(ONE, **changes)
    (found,) = indents_in(picture(truth))
    assert diagonals(found) == pytest.approx((truth.diagonal_px,) * 2, abs=1.5)
    assert 1.5 < found["d_u_um"] < 4


def test_depth_and_polarity_change_nothing():
    (found,) = indents_in(40 * (255 - picture(ONE).astype(np.uint16)))
    assert diagonals(found) == pytest.approx((100, 100), abs=1.5)


def test_the_command_gives_hv_for_the_typed_load(tmp_path, capsys):
    path = str(tmp_path / "indent.png")
    write_image(path, picture(ONE))
    assert main(["analyse", "hardness", path, "--pixel-um", "0.5", "--set", "load_kgf=0,3"]) == 0
    (indent,) = json.loads(capsys.readouterr().out)["fields"][0]["indents"]
    assert indent["hv"] == pytest.approx(1.8544 * 0.3 / 0.05**2, rel=0.02)
    assert indent["hv_u"] / indent["hv"] == pytest.approx(2 * indent["d_u_um"] / 50, rel=0.02)


@pytest.mark.parametrize(
    ("pixel_um", "load_kgf", "reason"), [(1, 0, "load"), (None, 1, "pixel size")]
)
def test_neither_load_nor_scale_is_guessed(pixel_um, load_kgf, reason):
    record = findings_record(hardness(picture(ONE), pixel_um, load_kgf=load_kgf))
    assert record["mean_hv"] is record["indents"][0]["hv"] is None
    assert reason in record["refused"]["mean_hv"]
    assert record["mean_d_um"] == pytest.approx(100, abs=1.5)


def test_broken_rules_are_noted():
    uneven = Indent((70, 70), 80, angle_deg=80, unequal=0.08)
    pair = picture(uneven, Indent((110, 200), 70, 10, cross=0), shape=(180, 280))
    findings = hardness(pair, 0.1, load_kgf=1)
    first, second = findings_record(findings)["indents"]
    assert diagonals(first) == pytest.approx((7.68, 8.32), abs=0.15)  # the one across comes first
    assert first["flags"] == ("unequal", "size", "close", "implausible")
    assert second["flags"] == ("size", "close", "implausible", "no_facets")
    assert findings.cautions[0].startswith("Indent 1: the diagonals differ by more than 5 %")
    assert "Indents 1, 2: another indent's centre" in findings.cautions[2]


@pytest.mark.parametrize(
    ("light", "flags"),
    [
        (np.where(np.arange(260) < 80, 0.2, 1), ("near_edge",)),
        (np.where(np.arange(260) < 50, 0.2, 1), ()),
        (np.interp(np.arange(260), (60, 180), (0.1, 1)), ()),
    ],
    ids=["an edge 2.2 diagonals away", "2.8 diagonals away", "uneven light"],
)
def test_an_indent_near_the_specimens_edge_is_noted(light, flags):
    (found,) = indents_in(np.uint8(light * picture(Indent((60, 190), 50), shape=(120, 260))))
    assert found["flags"] == flags


def test_a_larger_neighbour_is_no_edge_of_the_specimen():
    pair = picture(Indent((80, 40), 44), Indent((80, 160), 130, 45), shape=(160, 260))
    assert [each["flags"] for each in indents_in(pair)] == [("close",), ("close",)]


def test_a_row_is_plotted_against_distance(row):
    indents, field = row
    findings = hardness(field, load_kgf=0.1)
    assert not findings.cautions
    series = findings.charts[0].series[0]
    columns = np.array([each.centre[1] for each in indents])
    assert series.x == pytest.approx((columns - columns[0]) / 2, abs=0.5)
    assert series.y == pytest.approx([185_440 / (e.diagonal_px / 2) ** 2 for e in indents], 0.05)


def test_distances_count_from_the_origin_and_light_metals_need_more_room(row):
    indents, field = row
    found = indents_in(field, origin="1090,10", metal="light")
    expected = [(1090 - each.centre[1]) / 2 for each in reversed(indents)]
    assert [each["distance_um"] for each in found] == pytest.approx(expected, abs=0.5)
    assert all(each["flags"] == ("close",) for each in found)


def test_indents_that_form_no_row_are_not_plotted():
    indents = [Indent(centre, 50) for centre in ((40, 40), (40, 160), (140, 100))]
    findings = hardness(picture(*indents), load_kgf=1)
    assert (len(findings.tables[0].rows), findings.charts) == (3, [])


def test_a_struck_indent_leaves_the_figures(row):
    indents, field = row
    record = findings_record(hardness(field, struck=[each.centre for each in indents[:5]]))
    assert (record["count"], record["indents"][0]["id"]) == (1, 6)
    assert record["mean_d_um"] == pytest.approx(indents[5].diagonal_px / 2, abs=0.5)


@pytest.mark.parametrize("centre", [(90, 38), (178, 100)], ids=["a tip", "half"])
def test_an_indent_that_the_border_cuts_is_named_and_not_measured(centre):
    findings = hardness(picture(Indent(centre, 100, 5)))
    assert "is cut by the border" in findings.refusal
    assert [shape.label for shape in findings.shapes] == ["cut"]


def blank():
    return np.full((180, 200), 190, np.uint8)


def rounded_pore():
    y, x = np.abs(np.mgrid[-90:90, -100:100])
    return np.where((x + y) ** 4 + (x - y) ** 4 < 55**4, 40, 190).astype(np.uint8)


def triangle():
    return cv2.fillPoly(blank(), [np.array([(40, 40), (150, 60), (60, 150)])], 40)


UNSUITABLE = {
    "blank": blank,
    "black": lambda: 0 * blank(),
    "tiny": lambda: picture(ONE)[:3, :5],
    "noise": lambda: np.random.default_rng(0).integers(0, 255, (180, 200), np.uint8),
    "pores": lambda: picture(pores=14),
    "rounded pore": rounded_pore,
    "triangle": triangle,
    "label box": lambda: cv2.rectangle(blank(), (60, 60), (130, 130), 255, -1),
    "small square inclusion": lambda: picture(replace(ONE, diagonal_px=38, cross=0)),
    "Knoop indent": lambda: picture(replace(ONE, unequal=0.8)),
    "the middle of an indent": lambda: picture(replace(ONE, diagonal_px=600)),
}


@pytest.mark.parametrize("name", UNSUITABLE)
def test_what_is_no_indent_is_declined(name):
    assert hardness(UNSUITABLE[name]()).refusal.startswith("No Vickers indent")


def test_a_hidden_corner_is_found_from_the_edges_while_half_of_each_shows():
    def hidden(radius):
        return cv2.circle(picture(replace(ONE, angle_deg=0)), (147, 90), radius, 76, -1)

    assert diagonals(*indents_in(hidden(30))) == pytest.approx((100, 100), abs=2.5)
    assert "has unclear edges" in hardness(hidden(42)).refusal


def test_a_missed_indent_is_added_from_a_rough_line():
    small = picture(Indent((90, 100), 30, cross=0))
    assert not indents_in(small)
    findings = hardness(small, add="85,91 114,89; 20,30 60,30")
    (added,) = findings_record(findings)["indents"]
    assert added["flags"] == ("no_facets", "added")
    assert diagonals(added) == pytest.approx((30, 30), abs=2)
    assert "around the line at 40,30" in findings.cautions[-1]


def test_corners_set_by_hand_replace_the_fit():
    drawn = "100,30 100,150; 45,90 80,70 155,90; 100,146 100,34; 10,10 40,10"
    findings = hardness(picture(ONE), corners=drawn)
    (indent,) = findings_record(findings)["indents"]
    assert (*diagonals(indent), indent["flags"]) == (110, 112, ("corners_set",))
    assert "until the other diagonal is drawn" in findings.cautions[0]


@pytest.mark.parametrize(("line", "words"), [("5,5 6,6", "long"), ("5,5 900,5", "in the picture")])
def test_a_line_that_can_be_no_diagonal_is_refused(line, words):
    with pytest.raises(InputError, match=words):
        hardness(blank(), add=line)


def test_a_large_picture_is_searched_in_blocks(monkeypatch):
    monkeypatch.setattr("fusion_core.analysis.hardness.blocks.BLOCK_PX", 250)
    monkeypatch.setattr("fusion_core.analysis.hardness.blocks.MARGIN_PX", 40)
    on_border, larger_than_margin = Indent((60, 251), 50), Indent((250, 380), 200, 30)
    findings = hardness(picture(on_border, larger_than_margin, shape=(380, 500)))
    found = findings_record(findings)["indents"]
    cells = [each[name] for each in found for name in ("y_um", "x_um", "d1_um")]
    assert cells == pytest.approx([60, 251, 50, 250, 380, 200], abs=3.5)
    assert not findings.shapes


@pytest.mark.slow
def test_real_indents_agree_with_their_masks(data):
    errors = []
    with (data / "vickers/diagonals.csv").open(encoding="utf-8") as file:
        for each in csv.DictReader(file):
            mask = float(each["mask_d1_px"]) + float(each["mask_d2_px"])
            found = indents_in(read_image(data / "vickers" / each["file"]))
            errors += [abs(sum(diagonals(indent)) / mask - 1) for indent in found]
    assert max(errors) < 0.15
    assert sum(error <= 0.04 for error in errors) >= 10
