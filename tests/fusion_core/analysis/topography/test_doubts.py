"""Which of a field's surfaces is the undamaged one, and when that cannot be known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from fusion_core import fuse
from fusion_core.analysis.pits.pitting import measure
from fusion_core.analysis.topography.doubts import Doubt
from fusion_core.analysis.topography.evidence import best_for_each_surface, follows_slopes
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.fitting import Fit, refined
from fusion_core.analysis.topography.form import CURVED, PLANE
from fusion_core.analysis.topography.levelling import NoFlatSurface
from fusion_core.analysis.topography.samples import Samples
from fusion_core.files.stacks import read_stack
from fusion_core.model.calibration import Calibration
from tests.support.random_surfaces import random_specimen
from tests.support.surfaces import TILTED, X, Y, bowl, result_of, roughness

FLAT = TILTED - 16
PIT = bowl(40, 40, 25, 6)
RADIUS = np.hypot(Y - 120, X - 180)
LOBES = 130 - 70 * np.cos(4 * np.arctan2(Y - 120, X - 180))


def disc(row, column, radius_px):
    return bowl(row, column, radius_px, 1) > 0


def groove(width_px, depth_um=10):
    return depth_um * np.clip(1 - (2 * (X - 180) / width_px) ** 2, 0, None)


def run_together(radius_px, depth_um):
    """Pits over about 97 % of the field."""
    rng = np.random.default_rng(1)
    count = round(3.5 * 300 * 420 / (np.pi * radius_px**2))
    places = rng.uniform((-30, -30), (270, 390), (count, 2))
    return np.max([bowl(*place, radius_px, depth_um) for place in places], axis=0)


def small_pits(share):
    """On so much of the field, and blurred as the heights of a stack are."""
    rng, depth = np.random.default_rng(1), np.zeros((260, 380))
    pit = bowl(10, 10, 10, 1)[:21, :21]
    for row, column in rng.integers((240, 360), size=(round(-275 * np.log(1 - share)), 2)):
        place = depth[row : row + 21, column : column + 21]
        np.maximum(place, rng.uniform(1.2, 2.4) * pit, out=place)
    return cv2.GaussianBlur(depth[10:-10, 10:-10], (0, 0), 3.4)


def depths(height, **settings):
    return [pit.depth for pit in measure(result_of(height), settings).pits]


def doubt(result, **settings):
    with pytest.raises(NoFlatSurface) as refusal:
        measure(result, settings)
    return Doubt(str(refusal.value))


@pytest.mark.parametrize(
    "part",
    [
        pytest.param(bowl(120, 200, 83, 12), id="a mound on a quarter"),
        pytest.param(bowl(120, 210, 112, 12), id="a mound on nearly half"),
        pytest.param(12 * bowl(120, 200, 120, 1) ** 3, id="a mound with a gentle foot"),
        pytest.param(bowl(239, 359, 110, 8), id="a mound on a corner"),
        pytest.param(4 * disc(30, 220, 85), id="a disc at the border"),
        pytest.param(4 * (np.abs(X - 200) < 45), id="a rib"),
        pytest.param(bowl(120, 200, 83, 40), id="a mound that leaves the range"),
    ],
)
def test_the_level_is_the_flat_beside_a_raised_part(part):
    assert depths(FLAT + part) == []
    assert depths(FLAT + part - PIT) == pytest.approx([6], abs=0.2)


@pytest.mark.parametrize("width_px", [200, 290])
def test_a_wide_groove_is_no_tube(width_px):
    (at_least,) = depths(FLAT - groove(width_px))  # the border cuts it
    assert 9.5 < at_least < 10


def test_a_ball_on_its_base_is_the_specimen():
    ball = 0.2 * np.sqrt(np.maximum(200**2 - RADIUS**2, 200**2 - 135**2)) - 45
    found = measure(result_of(ball - bowl(100, 150, 25, 6)))
    assert len(found.pits) == 1
    assert np.abs(found.form.level - ball)[RADIUS < 120].max() < 0.1


def test_a_warped_sheet_has_no_pit_in_its_sag():
    sheet = FLAT + 1.5 * np.sin((Y - 120) / 48)
    assert depths(sheet - bowl(120, 180, 40, 6)) == pytest.approx([6], abs=0.2)


def test_a_rough_ball_is_round_to_its_corners():
    ball = 0.2 * np.sqrt(480**2 - RADIUS**2) - 100
    form = measure(result_of(ball + roughness(0.15, seed=3))).form
    assert np.abs(form.level - ball).max() < 0.15  # a parabola errs by 0.24


@pytest.mark.parametrize(
    ("sag", "is_curve"), [((RADIUS / 170) ** 2, True), (1.0 * (RADIUS > 100), False)]
)
def test_a_curve_through_flat_terraces_is_no_curve(sag, is_curve):
    result = result_of(np.where((RADIUS < 70) | (np.abs(RADIUS - 170) < 20), FLAT - sag, np.nan))
    samples = Samples.of(result, FilteredHeights.of(result))
    dome = refined(samples, np.zeros(CURVED), band=50)
    assert dome.is_dome and follows_slopes(dome) == is_curve


def test_a_curve_that_only_grazes_a_flat_does_not_replace_it():
    sag = 4.5 * ((X - 60) / 300) ** 2
    result = result_of(-10 + sag * (X > 120))
    samples = Samples.of(result, FilteredHeights.of(result))
    flat, curve = (
        Fit(samples, np.zeros(count), level[samples.grid], 0.04, samples.measured)
        for count, level in ((PLANE, -10 + 0 * sag), (CURVED, -10 + sag))
    )
    assert best_for_each_surface([flat, curve]) == [flat, curve]


@pytest.mark.parametrize("depth_um", [0.7, 1])
def test_a_shallow_step_is_no_warp(depth_um):
    form = measure(result_of(FLAT - depth_um * (X > 140))).form
    assert np.abs(form.level - FLAT).max() < 0.1


def test_a_very_rough_surface_is_found_beside_a_smooth_pit():
    pit = bowl(120, 180, 120, 30)
    assert len(depths(FLAT + np.where(pit, -pit, roughness(2.5, seed=3, grain_px=1.5)))) == 1


def test_a_fracture_is_no_plane_even_if_the_user_says_so():
    assert doubt(result_of(FLAT + roughness(3, seed=2, grain_px=30)), level="plane") == Doubt.UNEVEN


@pytest.mark.parametrize(
    ("height", "reason"),
    [
        pytest.param(
            FLAT + 0.1 * np.maximum(RADIUS - LOBES, 0), Doubt.FLOOR, id="a floor with lobes"
        ),
        pytest.param(
            FLAT + 4 * disc(120, 200, 105) - bowl(120, 200, 20, 3) - PIT,
            Doubt.LARGE_PART,
            id="a large part with a pit",
        ),
        pytest.param(FLAT - groove(335), Doubt.FALLS_AWAY, id="a groove with narrow flats"),
        pytest.param(FLAT - 8 * (X > 25), Doubt.FLOOR, id="a floor with a rim on one side"),
        pytest.param(
            FLAT - 8 * (X > 25) - 2 * ((X - 180) / 180) ** 2,
            Doubt.FLOOR,
            id="the same on a tube",
        ),
        pytest.param(FLAT - run_together(45, 6), Doubt.UNEVEN, id="97 % pitted"),
        pytest.param(
            FLAT - run_together(22, 4) - bowl(120, 180, 30, 20),
            Doubt.UNEVEN,
            id="97 % pitted, and one deep pit",
        ),
        pytest.param(FLAT - small_pits(0.97), Doubt.UNEVEN, id="small pits all over"),
        pytest.param(FLAT - small_pits(0.78), Doubt.UNEVEN, id="small pits, and flats between"),
        pytest.param(
            FLAT - np.minimum(run_together(45, 30), 5),
            Doubt.REMNANTS,
            id="97 % pitted to one depth",
        ),
        pytest.param(
            FLAT + 4 * disc(120, 180, 60) * ~disc(120, 205, 50), Doubt.REMNANTS, id="one remnant"
        ),
        pytest.param(
            FLAT + 4 * (disc(50 + 140 * (Y > 120), 55 + 250 * (X > 180), 42)),
            Doubt.REMNANTS,
            id="four pads",
        ),
        pytest.param(
            FLAT + 4 * disc(120, 180, 60) - bowl(120, 180, 20, 3),
            Doubt.LARGE_PART,
            id="the only pit is in a raised part",
        ),
        pytest.param(FLAT + 4 * disc(120, 180, 135), Doubt.FALLS_AWAY, id="a part on its base"),
        pytest.param(
            FLAT - 8 * np.clip((X - 260) / 100, 0, None) ** 4 * (Y / 240) ** 2,
            Doubt.FALLS_AWAY,
            id="a corner that droops",
        ),
        pytest.param(
            FLAT + 30 * ~disc(120, 180, 100), Doubt.OUT_OF_RANGE, id="a surface above the range"
        ),
    ],
)
def test_a_doubt_is_named(height, reason):
    assert doubt(result_of(height)) == reason


@pytest.mark.parametrize(
    ("floor", "grey", "tunnel"),
    [
        pytest.param(disc(120, 180, 40), 200, 0, id="a small pit"),
        pytest.param(disc(120, 180, 100), 5, 0, id="a dark mirror"),
        pytest.param((np.abs(X - 180) < 150) & (np.abs(Y - 120) < 92), 200, 3, id="a tunnel"),
        pytest.param(X > 60, 200, 0, id="on one side"),
        pytest.param(
            np.hypot((X + 90) % 180 - 90, (Y + 60) % 120 - 60) < 42, 200, 3, id="nine pits"
        ),
    ],
)
def test_a_floor_in_a_mirror_is_not_the_level(floor, grey, tunnel):
    result = result_of(np.where(floor, FLAT - bowl(120, 180, 20, tunnel), np.nan))
    result.image[~floor] = grey
    assert doubt(result) == Doubt.MIRROR


def test_the_dark_beyond_a_specimens_edge_is_no_mirror():
    result = result_of(np.where(X > 60, FLAT, np.nan))
    result.image[X <= 60] = 5
    assert measure(result).pits == ()


def test_the_user_can_say_that_a_surface_is_only_rough():
    assert depths(FLAT - small_pits(0.97), level="plane") == []


def test_random_roughness_is_no_pitting():
    assert depths(FLAT + roughness(0.8, grain_px=3)) == []


def test_roughness_may_hide_a_pit_that_leaves_the_range():
    height = -5 + roughness(0.8, grain_px=3) - bowl(120, 180, 40, 20)
    assert doubt(result_of(height, range_um=9)) == Doubt.UNEVEN


def test_gaps_in_a_raised_part_do_not_make_it_a_remnant():
    gaps = disc(120, 230, 18) | disc(120, 270, 18)
    height = np.where(gaps, np.nan, FLAT + 4 * disc(120, 250, 50) - PIT)
    assert depths(height) == pytest.approx([6], abs=0.2)


def test_the_flat_beside_a_groove_that_fills_the_field_is_no_pit():
    assert doubt(random_specimen(5000).result) == Doubt.FALLS_AWAY


def test_a_hollow_within_the_uncertainty_of_a_curve_over_a_mound_is_no_pit():
    assert doubt(random_specimen(6144).result) == Doubt.LITTLE_SURFACE


def test_a_small_corner_that_the_form_cannot_follow_is_no_pit():
    assert doubt(random_specimen(2100).result) == Doubt.FALLS_AWAY


def test_the_heights_own_noise_is_no_pitting():
    result = result_of(FLAT - small_pits(0.97))
    assert measure(replace(result, uncertainty=np.full(X.shape, 0.8, np.float32))).pits == ()


def test_no_depth_exceeds_the_scan():
    steep = 0.08 * (X - 240) - 1 - 30 * disc(120, 320, 25)
    points = {"level": "points", "points": ((10, 150), (230, 150), (120, 235))}
    with pytest.raises(NoFlatSurface, match="exceed what was scanned"):
        measure(result_of(steep, range_um=10), points)


@pytest.mark.slow
def test_a_real_plate_is_the_level_between_its_slot_and_a_raised_disc(data):
    result = fuse(read_stack(data / "stacks" / "metal_plate_slot"))
    found = measure(result.recalibrated(Calibration(5, 100, bottom_up=True)))
    assert len(found.form.coefficients) == PLANE
    (slot,) = found.pits
    assert 580 < slot.depth < 730
