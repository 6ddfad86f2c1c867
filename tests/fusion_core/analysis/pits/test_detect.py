import math

import cv2
import numpy as np
import pytest

from fusion_core.analysis.pits.pitting import measure
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Cancelled
from fusion_core.model.result import Gap
from tests.support.pits import darkened, disc, with_maps
from tests.support.surfaces import PIXEL_UM, TILTED, X, Y, bowl, result_of, roughness

THREE = TILTED - bowl(60, 250, 40, 9) - bowl(150, 100, 60, 20) - bowl(190, 290, 28, 3)


def test_sizes_match_the_geometry():
    found = measure(result_of(THREE))
    assert [pit.id for pit in found.pits] == [1, 2, 3]
    assert [pit.depth for pit in found.pits] == pytest.approx([20, 9, 3], abs=0.2)
    pit, radius_um = found.pits[0], 60 * PIXEL_UM
    assert pit.diameter == pytest.approx(2 * radius_um, rel=0.01)
    assert pit.volume == pytest.approx(math.pi * radius_um**2 * 20 / 2, rel=0.01)
    assert (pit.x, pit.y) == pytest.approx((100.5 * PIXEL_UM, 150.5 * PIXEL_UM), abs=0.1)


def test_threshold_and_size_drop_pits_without_resizing_the_rest():
    result = result_of(THREE)
    areas = [pit.area for pit in measure(result).pits]
    assert [pit.area for pit in measure(result, {"threshold_um": 5}).pits] == areas[:2]
    assert [pit.area for pit in measure(result, {"min_diameter_um": 40}).pits] == areas[:1]


def test_a_deeper_outline_parts_pits_that_touch():
    result = result_of(TILTED - np.maximum(bowl(120, 140, 42, 10), bowl(120, 220, 42, 8)))
    assert len(measure(result).pits) == 1
    assert len(measure(result, {"outline_depth_um": 2}).pits) == 2


def test_noisy_pixels_make_no_pit_and_set_no_depth():
    height = TILTED - bowl(150, 100, 60, 20)
    height[149:152, 99:102] = height[30, 300] = -49
    height[140:146, 80:90], height[143, 85] = np.nan, -49  # alone in a gap
    assert [pit.depth for pit in measure(result_of(height)).pits] == pytest.approx([20], abs=0.2)


def test_patches_of_stronger_noise_raise_the_threshold_rather_than_become_pits():
    noise = roughness(0.2, seed=4, grain_px=4) * np.where(X < 60, 2.6, 1)
    assert measure(result_of(TILTED + noise)).pits == ()


def test_a_corner_above_the_captured_range_is_no_pit():
    assert measure(result_of(-12 + 0.04 * X)).pits == ()


def test_a_bright_patch_without_texture_is_no_pit_but_is_counted():
    found = measure(result_of(np.where(bowl(120, 180, 30, 1), np.nan, TILTED)))
    assert (found.pits, found.blind_spots) == ((), 1)


def test_uncalibrated_sizes_are_in_pixels_and_frames():
    found = measure(result_of(THREE, Calibration()))
    assert found.pits[0].diameter == pytest.approx(120, rel=0.015)


def test_measuring_can_be_cancelled():
    def cancel(done, step):
        if step == "Levelling":
            raise Cancelled

    with pytest.raises(Cancelled):
        measure(result_of(np.zeros(X.shape) - 5), progress=cancel)


def test_a_dark_rim_gives_the_outline_where_the_heights_are_blurred():
    blurred = cv2.GaussianBlur(bowl(120, 180, 40, 14), (0, 0), 5)
    (pit,) = measure(darkened(with_maps(TILTED - blurred), disc(40))).pits
    assert pit.diameter == pytest.approx(80 * PIXEL_UM, abs=1.2)


def test_a_dark_wall_belongs_to_the_pit_though_it_has_the_height_of_the_rim():
    (pit,) = measure(darkened(with_maps(TILTED - bowl(120, 180, 34, 6)), disc(40))).pits
    assert pit.diameter == pytest.approx(80 * PIXEL_UM, abs=0.4)


def test_a_stain_around_a_pit_is_no_part_of_it():
    (pit,) = measure(darkened(with_maps(TILTED - bowl(120, 180, 34, 6)), disc(60))).pits
    assert pit.diameter == pytest.approx(68 * PIXEL_UM, abs=0.6)


def test_the_surface_that_smoothing_draws_down_beside_an_unseen_wall_is_no_part_of_it():
    wall = disc(40) & ~disc(15)
    height = TILTED - np.maximum(bowl(120, 180, 40, 9), 0.7 * disc(50))
    (pit,) = measure(darkened(with_maps(np.where(wall, np.nan, height)), wall)).pits
    assert pit.diameter == pytest.approx(80 * PIXEL_UM, abs=0.4)


def test_a_deeper_outline_also_parts_dark_pits():
    depth = np.maximum(bowl(120, 140, 42, 10), bowl(120, 220, 42, 8))
    result = darkened(with_maps(TILTED - depth), depth > 0)
    assert len(measure(result, {"outline_depth_um": 2}).pits) == 2


def test_heights_bridged_across_a_wide_gap_do_not_widen_a_pit():
    height = np.where((X > 200) & (Y < 200), np.nan, TILTED - bowl(120, 180, 40, 12))
    (pit,) = measure(with_maps(height)).pits
    assert pit.diameter < 90 * PIXEL_UM


def test_false_heights_along_a_dark_edge_or_the_border_make_no_pit():
    height = np.where(disc(26), np.nan, TILTED - 1.5 * (disc(30) | (X + Y < 20)))
    found = measure(darkened(with_maps(height), disc(30)), {"min_diameter_um": 3})
    assert found.pits == () and len(found.dark_spots) == 1


@pytest.mark.parametrize("is_flat", [True, False])
def test_a_dark_spot_is_listed_and_is_no_pit(is_flat):
    height = np.where(disc(30) & (not is_flat), np.nan, TILTED)
    found = measure(darkened(with_maps(height), disc(30), 0.03))
    (spot,) = found.dark_spots
    assert (found.pits, spot.is_flat, found.blind_spots) == ((), is_flat, 0)
    assert spot.outline.diameter == pytest.approx(60 * PIXEL_UM, rel=0.03)


@pytest.mark.parametrize(
    ("dark", "light", "kinds"),
    [
        (disc(9), 0.2, [False]),
        (disc(9), 0.58, [False]),
        (disc(20), 0.6, []),  # a stain
        ((abs(X - 180) < 22) & (abs(Y - 120) < 5), 0.2, [True]),  # a scratch
        (disc(9) | disc(20, 40) | disc(20, 200) | disc(20, column=60), 0.2, [True] * 4),
    ],
)
def test_a_narrow_round_spot_may_be_a_hole_unless_the_surface_is_mottled(dark, light, kinds):
    found = measure(darkened(with_maps(TILTED), dark, light))
    assert [spot.is_flat for spot in found.dark_spots] == kinds


def test_shading_makes_no_dark_spot_and_hides_none():
    result = darkened(with_maps(TILTED), disc(15, column=60), 0.45)
    result.image[:] = result.image * (1 - 0.6 * X / X.max()) * (1 - 0.5 * bowl(120, 200, 110, 1))
    assert [round(spot.outline.middle[1], -1) for spot in measure(result).dark_spots] == [60]


def test_a_narrow_hole_is_a_pit_with_no_invented_depth_whatever_the_threshold():
    result = darkened(with_maps(np.where(disc(12), np.nan, TILTED)), disc(12))
    result.gap[disc(12)] = Gap.HOLE
    (pit,) = measure(result, {"threshold_um": 5}).pits
    assert (pit.flags, pit.depth) == (("unmeasured_floor",), 0)


@pytest.mark.parametrize(("depth_um", "is_flat"), [(0, True), (0.35, False)])
def test_a_dark_spot_that_lies_a_little_low_may_be_a_pit(depth_um, is_flat):
    spot = bowl(120, 180, 26, 1) > 0
    result = result_of(TILTED - depth_um * spot)
    result.image[spot] = 30
    assert [each.is_flat for each in measure(result).dark_spots] == [is_flat]
