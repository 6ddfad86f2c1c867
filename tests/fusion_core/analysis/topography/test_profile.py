"""Profiles of shapes whose angles and radii are known."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.findings import Findings
from fusion_core.analysis.measurement import Measurement, analyse
from fusion_core.analysis.topography import profile_readings as reasons
from fusion_core.analysis.topography.profile import MAX_PROFILES, Profile, ProfileLine
from fusion_core.analysis.topography.profile_errors import point_uncertainty
from fusion_core.analysis.topography.profile_readings import read_profile
from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration
from fusion_core.model.checks import Check, Quantity, Standard, StationRecord
from tests.support.surfaces import CALIBRATED, PIXEL_UM, TILTED, X, Y, bowl, result_of, roughness

ACROSS = (120, 30), (120, 330)
X_UM, Y_UM = (X - 180) * PIXEL_UM, (Y - 120) * PIXEL_UM


def profile_of(height, ends=ACROSS, width_px=1, cursors=(0, 1), sigma=0.05):
    line, uncertainty = ProfileLine(ends, width_px, cursors), np.full(X.shape, sigma)
    return Profile.along(line, np.float32(height), PIXEL_UM, uncertainty=uncertainty)


def read(height, calibration=CALIBRATED, **how):
    return read_profile(profile_of(height, **how), calibration)


def sphere(radius_um):
    return np.sqrt(np.clip(radius_um**2 - X_UM**2 - Y_UM**2, 0, None)) - radius_um


@pytest.mark.parametrize("width_px", [1, 4, 9])
def test_a_band_is_the_mean_of_so_many_rows(width_px):
    height = roughness(1)
    first = 120 - (width_px - 1) // 2
    expected = height[first : first + width_px, 30:331].mean(axis=0)
    assert profile_of(height, width_px=width_px).height == pytest.approx(expected, abs=1e-5)


def test_a_slanted_band_lies_square_to_its_line():
    profile = profile_of(np.abs(X - Y - 60) / math.sqrt(2), ((60, 120), (180, 240)), 41)
    assert profile.height == pytest.approx(np.full(171, 41 / 4), abs=0.2)


def test_unmeasured_pixels_are_left_out_and_a_mostly_unmeasured_band_is_a_gap():
    height = np.float32(Y)
    height[118:120, 100] = height[118:121, 200] = np.nan
    profile = profile_of(height, width_px=5)
    assert profile.height[69:72].tolist() == [120, 121, 120]
    assert np.flatnonzero(np.isnan(profile.height)).tolist() == [170]
    assert point_uncertainty(profile)[70] > 0.5 > point_uncertainty(profile)[69]


def test_what_lies_off_the_picture_is_unmeasured():
    profile = profile_of(Y, ((1, 300), (1, 400)), width_px=5)
    assert profile.height[:60].tolist() == [1.5] * 60 and np.isnan(profile.height[60:]).all()


@pytest.mark.parametrize("degrees", [-60, 0.5, 30])
def test_the_readings_on_a_ramp(degrees):
    slope = math.tan(math.radians(degrees))
    along = 0.8 * X_UM + 0.6 * Y_UM
    rise, distance, angle, radius = read(slope * along, ends=((30, 60), (210, 300))).figures
    assert (rise.value, distance.value) == pytest.approx((120 * slope, 120), rel=1e-5)
    assert angle.value == pytest.approx(degrees, abs=0.02)
    assert radius.value is None and radius.reason


@pytest.mark.parametrize("radius_um", [61, 200, -2000])
@pytest.mark.parametrize("cursors", [(0, 1), (1, 0.3)])
def test_the_radius_of_a_ball_or_a_hollow(radius_um, cursors):
    height = np.sign(radius_um) * sphere(abs(radius_um))
    readings = read(height, cursors=cursors, sigma=0.01)
    assert readings.radius.value == pytest.approx(abs(radius_um), rel=1e-4)
    assert readings.arc[150] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("width_px", [1, 41])
def test_the_uncertainty_holds_although_neighbours_share_their_error(width_px):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(4200, 360)), (0, 0), 10)
    noise *= 0.1 / noise.std()  # correlated over 20 pixels
    for name, shape in (("rise", 0 * X), ("angle", 0.05 * X_UM), ("radius", sphere(400))):
        true, *found = (
            getattr(read(shape + error, width_px=width_px, sigma=0.1), name)
            for error in (0, *(noise[top : top + 240] for top in range(0, 3900, 60)))
        )
        errors = [(each.value - true.value) / each.uncertainty for each in found]
        assert 0.25 < np.sqrt(np.mean(np.square(errors))) < 0.6  # 0.5, give or take a tenth


def test_a_wide_band_is_surer_but_a_narrow_one_hardly():
    one, five, wide = (read(0 * X, width_px=n).rise.uncertainty for n in (1, 5, 201))
    assert 0.95 * one < five < one and 0.5 * one < wide < 0.7 * one  # a bias stays


def test_scatter_that_the_map_does_not_know_of_widens_the_uncertainty():
    smooth, rough = (read(0.1 * X_UM + roughness(sigma)).angle for sigma in (0.01, 0.5))
    assert rough.uncertainty > 4 * smooth.uncertainty


def test_on_a_steep_wall_the_cursor_s_place_counts():
    assert read(3 * X_UM).rise.uncertainty > 4 * read(0 * X_UM).rise.uncertainty


@pytest.mark.parametrize(
    ("height", "how", "reason"),
    [
        (0.2 * X_UM + roughness(0.05), {}, reasons.TOO_STRAIGHT),
        (0 * X_UM, {"sigma": 0}, reasons.TOO_STRAIGHT),
        (sphere(2000), {"cursors": (0.4, 0.6)}, reasons.TOO_STRAIGHT),
        (0.3 * np.abs(X_UM), {}, reasons.NOT_AN_ARC),
        (5.0 * (X_UM > 0), {}, reasons.NOT_AN_ARC),
        (sphere(70), {"cursors": (0.45, 0.55)}, reasons.TOO_FEW),
        (np.where(np.abs(X_UM) < 40, np.nan, sphere(70)), {}, reasons.MOSTLY_GAPS),
        (sphere(70), {"calibration": Calibration(PIXEL_UM)}, reasons.UNCALIBRATED),
    ],
)
def test_why_there_is_no_radius(height, how, reason):
    readings = read(height, **how)
    assert (readings.radius.value, readings.radius.reason) == (None, reason)
    assert np.isnan(readings.arc).all()


def test_why_there_is_no_angle_or_height_difference():
    assert read(X_UM, cursors=(0.5, 0.53)).angle.reason == reasons.TOO_FEW
    assert read(X_UM, Calibration(step_um=1)).angle.reason == reasons.UNCALIBRATED
    assert read(np.where(X > 320, np.nan, X_UM)).rise.reason == reasons.IN_GAP


@pytest.mark.parametrize("ends", [((5, 5), (5, 5)), ((-50, -50), (-9, -9)), ((0, 0), (0, 1e12))])
def test_a_useless_line_gives_reasons(ends):
    readings = read(X_UM, ends=ends, width_px=3, cursors=None)
    assert readings.angle.reason and readings.radius.reason


def test_heights_without_an_uncertainty_map_claim_none():
    profile = Profile.along(ProfileLine(ACROSS, 1, (0, 1)), sphere(100), PIXEL_UM)
    rise, _, angle, radius = read_profile(profile, CALIBRATED).figures
    assert radius.value == pytest.approx(100)
    assert rise.uncertainty is angle.uncertainty is radius.uncertainty is None


def test_the_radius_is_the_specimen_s_although_the_level_is_curved():
    result = result_of(sphere(1000) - 5, uncertainty=np.full(X.shape, 0.05, np.float32))
    choices = Choices(profiles=(ProfileLine(ACROSS, 9, (0, 1)),))
    choices = choices.with_settings("pits", {"level": "curved"})
    (profile,) = analyse("pits", Field.of(result), choices).profiles
    assert np.ptp(profile.height) < 0.3
    assert read_profile(profile, CALIBRATED).radius.value == pytest.approx(1000, rel=0.03)


def test_the_automatic_profile_leaves_a_chosen_pit_that_is_struck_out():
    field = Field.of(result_of(TILTED - bowl(60, 250, 40, 9) - bowl(150, 100, 60, 20)))
    place = analyse("pits", field).findings.tables[0].rows[1].place
    chosen = Choices(chosen_row=place)
    for choices, depth in ((chosen, 9), (chosen.toggling("pits", place), 20)):
        (profile,) = analyse("pits", field, choices).profiles
        assert np.nanmin(profile.height) == pytest.approx(-depth, abs=0.3)


@pytest.mark.parametrize(
    ("quantity", "value", "uncertainty", "added"),
    [
        (Quantity.Z_SCALE, 1, 0.05, (0.05 * 24, 0.33, 0.55, 0.05 * 200)),
        (Quantity.PIXEL_SIZE, PIXEL_UM, 0.02, (0, 0.05 * 120, 0.55, 0.1 * 200)),
        (Quantity.FLATNESS, 1, None, (0.82, 0.33, 1.53, 15.4)),
    ],
)
def test_the_station_s_checks_add_to_the_uncertainties(quantity, value, uncertainty, added):
    check = Check(quantity, value, uncertainty, "2027-01-01", "", Standard())
    record = StationRecord("Lab", "20x", stage_step_um=CALIBRATED.step_um, checks=(check,))

    def half_widths(height):
        exact = np.zeros(X.shape, np.float32)
        result = replace(result_of(TILTED), height=height, uncertainty=exact, station=record)
        choices = Choices(profiles=(ProfileLine(ACROSS, 1, (0, 1)),))
        found = Measurement("pits", Field.of(result), choices, Findings())
        return [figure.uncertainty for figure in found.readings(*found.profiles).figures]

    found = *half_widths(0.2 * X_UM)[:3], half_widths(sphere(200))[3]
    assert found == pytest.approx(added, rel=0.12, abs=0.08)  # 0.33 is the cursors' rounding


def test_the_limits():
    with pytest.raises(InputError, match="pixels wide"):
        ProfileLine(ACROSS, 1001)
    with pytest.raises(InputError, match="profiles"):
        Choices(profiles=(ProfileLine(ACROSS),) * (MAX_PROFILES + 1))
