import csv
from dataclasses import replace

import numpy as np
import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.exports import export_table, save_table
from fusion_core.analysis.measurement import analyse
from fusion_core.methods.contract import Memo
from fusion_core.model.calibration import Calibration
from fusion_core.model.checks import Check, Quantity, Standard, StationRecord
from tests.support.pits import darkened, disc
from tests.support.surfaces import TILTED, bowl, result_of

HEIGHTS = TILTED - bowl(60, 250, 40, 9) - bowl(150, 100, 60, 20) - bowl(190, 290, 28, 3)
THREE = Field.of(result_of(HEIGHTS))


def figures(field, choices=None, **options):
    found = analyse("pits", field, choices, **options).findings
    return {figure.name: figure for figure in found.figures}


def test_the_figures_of_a_field():
    found = figures(THREE)
    assert found["count"].value == 3
    assert found["density_per_mm2"].value == pytest.approx(3 / (0.096 * 0.144))
    assert found["mean_depth_um"].value == pytest.approx(32 / 3, abs=0.15)
    assert not any(figure.lower_bound for figure in found.values())


def test_the_mean_of_the_ten_deepest_leaves_out_the_rest():
    depths = np.arange(4, 16) / 2.5
    pits = sum(bowl(60 + 120 * (n // 6), 32 + 59 * (n % 6), 28, d) for n, d in enumerate(depths))
    found = figures(Field.of(result_of(TILTED - pits)))
    assert found["ten_deepest_um"].value == pytest.approx(depths[2:].mean(), abs=0.15)


def test_any_flagged_pit_makes_bounds_of_the_depths():
    found = figures(Field.of(result_of(HEIGHTS - bowl(120, 355, 20, 4))))
    bounds = [name for name, figure in found.items() if figure.lower_bound]
    assert bounds == ["deepest_um", "ten_deepest_um", "mean_depth_um"]


def test_a_struck_pit_stays_struck_under_other_limits_and_can_come_back():
    deepest = analyse("pits", THREE).findings.tables[0].rows[0].place
    choices = Choices().toggling("pits", deepest).with_settings("pits", {"threshold_um": 5})
    table = analyse("pits", THREE, choices).findings.tables[0]
    assert [row.values[0] for row in table.counted] == [2]
    assert figures(THREE, choices)["deepest_um"].value == pytest.approx(9, abs=0.2)
    assert choices.toggling("pits", table.rows[0].place).struck == {"pits": ()}


def test_striking_out_needs_no_new_levelling():
    memo, steps = Memo(), []
    figures(THREE, memo=memo)
    choices = Choices().toggling("pits", (150, 100))
    found = figures(THREE, choices, memo=memo, progress=lambda _, step: steps.append(step))
    assert found["count"].value == 2 and "Levelling" not in steps


def test_uncalibrated_units_are_pixels_and_frames():
    (table,) = analyse("pits", Field.of(result_of(HEIGHTS, Calibration()))).findings.tables
    assert [column.unit for column in table.columns[1:5]] == ["frames", "px", "px²", "px²·frames"]


def test_the_profile_starts_through_the_deepest_pit():
    (profile,) = analyse("pits", THREE).profiles
    rise = np.diff(profile.height[list(profile.cursors)]).item()
    assert rise == pytest.approx(-figures(THREE)["deepest_um"].value, abs=0.02)


def test_each_depth_and_volume_has_its_half_width():
    (table,) = analyse("pits", THREE).findings.tables
    assert [column.name for column in table.columns[-2:]] == ["depth_u_um", "volume_u_um3"]
    assert all(0.05 < row.values[-2] < 0.5 for row in table.rows)
    assert all(0.003 < row.values[-1] / row.values[4] < 0.2 for row in table.rows)


def test_a_dark_spot_without_heights_makes_the_count_a_bound_until_it_is_struck_out():
    field = Field.of(darkened(result_of(np.where(disc(30), np.nan, TILTED)), disc(30)))
    found = analyse("pits", field).findings
    (row,) = found.tables[1].rows
    assert [note.code for note in found.cautions] == ["dark_spots"]
    count = figures(field)["count"]
    assert (count.value, count.lower_bound) == (0, True)
    assert not figures(field, Choices().toggling("pits", row.place))["count"].lower_bound


def test_an_exported_table_has_the_cautions_and_the_saved_one_its_fixed_columns(tmp_path):
    found = analyse("pits", Field.of(result_of(HEIGHTS - bowl(120, 355, 20, 4)))).findings
    path = tmp_path / "pits.csv"

    def rows():
        return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))

    save_table(path, found.tables[0])
    assert list(rows()[0])[-2:] == ["flags", "depth_u_um"]
    export_table(path, found, {"pixel_um": 1})
    assert list(rows()[0])[-4:] == ["depth_u_um", "volume_u_um3", "warnings", "pixel_um"]
    assert {row["warnings"] for row in rows()} == set(found.cautions)
    export_table(path, replace(found, tables=()), {})
    assert (rows()[0]["name"], rows()[0]["flags"]) == ("deepest_um", "lower_bound")


def test_the_station_s_checks_widen_a_depth_s_uncertainty_and_lower_a_bound():
    scale = Check(Quantity.Z_SCALE, 1.0, 0.04, "2027-01-05", "A", Standard("S"))
    heights = TILTED - bowl(150, 100, 60, 20) - bowl(120, 355, 40, 10)
    (whole, cut), (checked_whole, checked_cut) = (
        analyse("pits", Field.of(result_of(heights, station=station))).findings.tables[0].rows
        for station in (StationRecord(), StationRecord("rig", "20x", "", 0.5, (scale,)))
    )
    assert checked_whole.values[-2] == pytest.approx(np.hypot(whole.values[-2], 0.8), abs=0.02)
    assert checked_cut.values[1] < cut.values[1] - 0.4
