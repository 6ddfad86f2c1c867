from dataclasses import replace

import cv2
import numpy as np
import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.exports import findings_record
from fusion_core.analysis.measurement import analyse
from fusion_core.model.checks import Check, Quantity, Standard, StationRecord
from tests.support.surfaces import PIXEL_UM, STEP_UM, TILTED, X, Y, bowl, result_of, roughness

LEFT, RIGHT = "20,20 120,20 120,220 20,220", "240,20 340,20 340,220 240,220"


def across(degrees):
    """Pixels from a line through the middle."""
    return (X - 180) * np.cos(np.radians(degrees)) + (Y - 120) * np.sin(np.radians(degrees))


def band(width_px, degrees=0, at=0):
    return np.abs(across(degrees) - at) < width_px / 2


def surface(relief, **fields):
    return result_of(TILTED + relief, uncertainty=np.full(X.shape, 0.05, np.float32), **fields)


def findings(result, **settings):
    return analyse("step", Field.of(result), Choices().with_settings("step", settings)).findings


def steps(result, **settings):
    found = findings(result, **settings)
    assert not found.refusal
    return findings_record(found)["steps"]


def codes(result):
    return [caution.code for caution in findings(result).cautions]


@pytest.mark.parametrize("degrees", [0, 17, 45, 90, 120])
@pytest.mark.parametrize(("rise_um", "kind"), [(-7, "groove"), (2, "ridge")])
def test_a_groove_or_ridge_at_any_angle(degrees, rise_um, kind):
    (step,) = steps(surface(rise_um * band(70, degrees)))
    assert step["kind"] == kind
    assert abs(step["height_um"] - abs(rise_um)) < step["height_u_um"] < 0.12
    assert abs(step["width_um"] - 70 * PIXEL_UM) < step["width_u_um"] < 2


def test_the_land_between_two_grooves_is_no_ridge():
    found = steps(surface(-5 * band(60, at=-70) - 9 * band(40, at=60)))
    assert [(step["kind"], round(step["height_um"], 1)) for step in found] == [
        ("groove", 5),
        ("groove", 9),
    ]


def test_the_valley_between_two_ridges_is_no_groove():
    found = steps(surface(2 * (band(50, at=-70) | band(50, at=60))))
    assert [step["kind"] for step in found] == ["ridge", "ridge"]


def test_a_staircase_gives_each_edge_and_the_last_tread_a_bound():
    found = steps(surface(-3 * np.digitize(across(10), [-90, 0, 90])))
    assert [step["kind"] for step in found] == ["edge"] * 3
    assert [step["height_um"] for step in found] == pytest.approx([3] * 3, abs=0.05)
    assert [step["width_um"] for step in found[:2]] == pytest.approx([90 * PIXEL_UM] * 2, abs=1)
    assert [step["lower_bounds"] for step in found] == [[], [], ["width_um"]]


def test_a_low_edge_in_a_steep_field():
    (step,) = steps(surface(cv2.GaussianBlur(-1.5 * (across(30) > 0), (0, 0), 4)))
    assert step["height_um"] == pytest.approx(1.5, abs=0.05)


def test_a_width_is_taken_at_half_height_and_allows_for_unmeasured_walls():
    sloping = -8 * np.clip((60 - np.abs(across(0))) / 20, 0, 1)
    assert steps(surface(sloping))[0]["width_um"] == pytest.approx(100 * PIXEL_UM, abs=1.6)
    (step,) = steps(surface(np.where(band(100) & ~band(70), np.nan, -8 * band(100))))
    assert 2 < abs(step["width_um"] - 100 * PIXEL_UM) < step["width_u_um"]


def test_a_wall_that_passes_another_groove_s_level_is_still_halved():
    sloping = -12 * np.clip((95 - np.abs(across(7) + 40)) / 40, 0, 1)
    first, _ = steps(surface(sloping - 10 * band(50, 7, at=110)))
    assert first["width_um"] == pytest.approx(150 * PIXEL_UM, abs=2.5)


def test_a_strip_of_heights_on_a_dark_wall_is_no_level():
    wall = np.where(band(12), -5, np.nan)
    (step,) = steps(surface(np.where(band(130), wall, -10 * (across(0) > 0))))
    assert step["height_um"] == pytest.approx(10, abs=0.1)


def test_turning_marks_do_not_pass_for_tilt():
    marks = 0.25 * (X % 40) / 40
    found = steps(surface(marks - 3 * (band(60, at=-80) | band(60, at=80))))
    assert [step["height_um"] for step in found] == pytest.approx([3, 3], abs=0.1)


def test_a_wavy_level_widens_the_uncertainty():
    (step,) = steps(surface(band(90) * (0.3 * np.sin(Y * 2 * np.pi / 120) - 10)))
    assert step["height_u_um"] > 0.3


def test_rounded_edges_and_dust_are_left_out():
    rounded = cv2.GaussianBlur(-6.0 * band(90), (0, 0), 7)
    dust = 2.5 * (np.hypot(Y - 100, X - 180) < 14)
    assert steps(surface(rounded + dust))[0]["height_um"] == pytest.approx(6, abs=0.03)


def test_a_rough_floor_beside_a_smooth_top():
    (step,) = steps(surface(band(120) * (roughness(0.5, seed=3) - 20)))
    assert abs(step["height_um"] - 20) < step["height_u_um"] < 0.6


def test_a_bent_field_widens_the_uncertainty():
    (step,) = steps(surface(-10 * band(110) + 0.5 * (across(0) / 180) ** 2))
    assert 0.1 < abs(step["height_um"] - 10) < step["height_u_um"]


def test_the_true_height_lies_within_the_uncertainty():
    random, inside = np.random.default_rng(0), []
    for seed in range(30):
        height_um, degrees = random.uniform(2, 20), random.uniform(0, 180)
        lower = band(random.uniform(45, 110), degrees) if seed % 2 else across(degrees) > 0
        waves = roughness(random.uniform(0.02, 0.15), seed, random.uniform(2, 25))
        for step in steps(surface(waves - height_um * lower)):
            inside.append(abs(step["height_um"] - height_um) < step["height_u_um"])
    assert len(inside) == 30
    assert sum(inside) >= 27


@pytest.mark.parametrize(
    "relief",
    [
        0 * X,
        -bowl(120, 180, 90, 12),
        -bowl(60, 90, 45, 6) - bowl(170, 250, 50, 20),
        np.where(np.abs(bowl(120, 180, 100, 20) - 8) < 7.5, np.nan, -bowl(120, 180, 100, 20)),
        -(np.hypot(Y - 120, X - 180) ** 2) / 2000,
        2 * np.sin(across(20) / 25),
        1.08 * np.sin(across(141) / 26 + 69),  # its flanks are parallel, like treads
        2 * np.tanh(2 * np.sin(across(0) / 25)),
        roughness(4, grain_px=25) - 15,
        (roughness(3, grain_px=30) - 20) * (across(0) > 0),
        -np.clip(across(0), 0, None) / 20 - 10 * (across(0) > 0),
        -5 * band(24),
        -(10 + Y / 60) * band(90),  # a floor that falls along the groove
        np.where(band(30), np.nan, -5 * band(130)),  # a floor with no middle
    ],
)
def test_what_is_no_step_is_refused(relief):
    found = findings(surface(relief))
    assert found.refusal and not found.figures


@pytest.mark.parametrize(
    ("floor_um", "reason", "code"),
    [
        (-70, "below the captured range", "step_beyond_range"),
        (np.nan, "no height", "step_unmeasured"),
    ],
)
def test_a_floor_that_was_not_seen(floor_um, reason, code):
    unseen = np.where(band(60, at=90), floor_um, 0)
    assert reason in findings(surface(unseen)).refusal
    beside_another = surface(unseen - 4 * band(60, at=-80))
    assert [round(step["height_um"]) for step in steps(beside_another)] == [4]
    assert code in codes(beside_another)


def test_a_narrow_groove_beside_a_wide_one_is_named():
    assert "narrow_areas" in codes(surface(-4 * (band(70, at=-60) | band(16, at=90))))


def test_heights_that_are_known_to_err_more_widen_the_uncertainty():
    level = -6 - 10 * band(90)
    clear = replace(result_of(level), uncertainty=np.full(X.shape, 0.05, np.float32))
    near_end = replace(clear, span_steps=16.5 / STEP_UM)
    no_peaks = replace(clear, raw_height=np.full(X.shape, np.nan, np.float32))
    unsure = replace(clear, uncertainty=np.full(X.shape, 0.5, np.float32))
    first, *others = (steps(each)[0]["height_u_um"] for each in (clear, near_end, no_peaks, unsure))
    assert first < 0.1 and min(others) > 0.35


def test_the_station_s_checks_widen_the_uncertainty():
    scale = Check(Quantity.Z_SCALE, 1.0, 0.02, "2027-01-05", "A", Standard("S"))
    station = StationRecord("rig", "20x", "2027-01-06", STEP_UM, (scale,))
    unchecked, checked = surface(-20 * band(90)), surface(-20 * band(90), station=station)
    own, whole = (steps(each)[0]["height_u_um"] for each in (unchecked, checked))
    assert whole == pytest.approx(np.hypot(own, 0.4), abs=0.002)
    assert (codes(unchecked), codes(checked)) == (["z_scale_unchecked"], [])


def test_the_pixel_size_s_check_widens_that_of_a_width():
    unchecked = surface(-20 * band(90))
    pixel_um, micrometer = unchecked.calibration.pixel_um, Standard("M", 100, 5)
    check = Check(Quantity.PIXEL_SIZE, pixel_um, None, "2027-01-05", "A", micrometer)
    checked = replace(unchecked, station=StationRecord(checks=(check,)))
    own, whole = (steps(each)[0] for each in (unchecked, checked))
    expected = np.hypot(own["width_u_um"], 0.05 * own["width_um"])
    assert whole["width_u_um"] == pytest.approx(expected, rel=0.01)


def test_the_areas_used_are_shown_and_the_heights_levelled():
    found = findings(surface(-7 * band(90)))
    used = np.abs(across(0)[2::4, 2::4][found.area.mask])
    assert used.min() < 5 and used.max() > 120
    assert not ((used > 20) & (used < 70)).any()
    assert np.abs(found.height + 7 * band(90)).max() < 0.3


@pytest.mark.parametrize(
    ("first", "second", "kind"), [(LEFT, RIGHT, "below"), (RIGHT, LEFT, "above")]
)
def test_two_drawn_areas(first, second, kind):
    ramp = -4 * np.clip(across(0) / 100 + 0.5, 0, 1)
    (step,) = steps(surface(ramp), reference=first, compared=second)
    assert (step["kind"], step["width_um"]) == (kind, None)
    assert abs(step["height_um"] - 4) < step["height_u_um"] < 0.15


@pytest.mark.parametrize(
    ("relief", "compared", "reason"),
    [
        (0, "", "Outline the level to measure"),
        (0, "100,20 300,20 300,200", "overlap"),
        (0, "500,20 600,20 600,200", "at least 500 pixels"),
        (-70 * (X > 180), RIGHT, "beyond the captured range"),
        (np.where(X > 180, np.nan, 0), RIGHT, "has no height"),
        (-6 * (X > 290), RIGHT, "not flat and parallel"),
    ],
)
def test_drawn_areas_that_cannot_be_compared(relief, compared, reason):
    assert reason in findings(surface(relief), reference=LEFT, compared=compared).refusal
