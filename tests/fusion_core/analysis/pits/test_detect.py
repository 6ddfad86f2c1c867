import math

import numpy as np
import pytest

from fusion_core.analysis.pits.pitting import measure
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Cancelled
from tests.support.surfaces import PIXEL_UM, TILTED, X, bowl, result_of, roughness

THREE = TILTED - bowl(60, 250, 40, 9) - bowl(150, 100, 60, 20) - bowl(190, 290, 15, 3)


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


@pytest.mark.parametrize(
    ("height", "flag", "depth_um"),
    [
        (TILTED - bowl(120, 350, 50, 12), "border", 12),
        (-6 - bowl(120, 180, 80, 60), "beyond_range", 43.5),
        (-6 - 60 * (bowl(120, 180, 40, 1) > 0), "beyond_range", 43.5),
        (
            np.where(bowl(120, 180, 40, 1), np.nan, -6 - bowl(120, 180, 80, 20)),
            "unmeasured_floor",
            15,
        ),
    ],
)
def test_a_flagged_depth_is_a_lower_bound(height, flag, depth_um):
    found = measure(result_of(height))
    assert [pit.flags for pit in found.pits] == [(flag,)]
    assert found.pits[0].depth == pytest.approx(depth_um, abs=0.4)


def test_a_gap_in_the_wall_is_bridged_and_flags_nothing():
    height = TILTED - bowl(120, 180, 80, 20)
    whole = measure(result_of(height)).pits[0]
    height[(bowl(120, 180, 70, 1) > 0) & (bowl(120, 180, 60, 1) == 0)] = np.nan
    (pit,) = measure(result_of(height)).pits
    assert pit.flags == ()
    assert pit.volume == pytest.approx(whole.volume, rel=0.01)


@pytest.mark.parametrize(("tunnel_px", "flags"), [(0, ()), (12, ("unmeasured_floor",))])
def test_a_dark_wall_around_a_measured_floor_flags_nothing(tunnel_px, flags):
    dark = (bowl(120, 180, 90, 1) > 0) & (bowl(120, 180, 66, 1) == 0)
    if tunnel_px:
        dark |= bowl(120, 220, tunnel_px, 1) > 0
    result = result_of(np.where(dark, np.nan, TILTED - bowl(120, 180, 80, 20)))
    result.image[dark] = 3
    (pit,) = measure(result).pits
    assert (pit.flags, pit.depth) == (flags, pytest.approx(20, abs=0.3))


def test_a_dark_hole_is_a_pit_with_no_invented_depth():
    hole = bowl(120, 180, 30, 1) > 0
    result = result_of(np.where(hole, np.nan, TILTED))
    result.image[hole] = 3
    (pit,) = measure(result).pits
    assert (pit.flags, pit.depth) == (("unmeasured_floor",), pytest.approx(0, abs=0.2))
    assert pit.diameter == pytest.approx(60 * PIXEL_UM, rel=0.03)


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
