"""A height is right or missing: beside strong edges, in holes and under glints."""

import numpy as np
import pytest

from fusion_core import Calibration, Stack, fuse
from fusion_core.analysis.pits.pitting import measure
from tests.support import optics
from tests.support.optics import (
    BRIGHT,
    RADIUS,
    ROUGH,
    X,
    Y,
    continuous,
    share_measured,
    share_wrong,
    sunken,
)
from tests.support.stacks import rendered, rms


def fused(frames):
    return fuse(Stack.of(frames, calibration=Calibration(0.275, 1, bottom_up=False)))


def test_a_dark_spot_with_detail_of_its_own_is_no_hole():
    stack = continuous(np.where(RADIUS < 14, ROUGH, BRIGHT), 6.3, range(14))
    result = fused(stack.frames)
    assert np.isfinite(result.height).all() and not measure(result).pits


def test_a_faint_floor_does_not_take_the_height_of_a_bright_rim():
    stack = sunken(RADIUS < 50, 25, 36, floor=0.6 * ROUGH)
    assert share_wrong(fuse(stack.frames), stack) < 0.012


def test_a_low_step_has_no_heights_between_its_levels():
    for drop_um in (3.5, 6):
        stack = sunken(X + Y / 5 > 150, drop_um, 18, floor=BRIGHT[::-1])
        assert share_wrong(fuse(stack.frames), stack, 0.3 * drop_um) < 0.004


def test_a_step_of_two_focus_widths_is_not_smoothed_into_a_slope():
    stack = sunken(X + Y / 5 > 150, 5, 18, floor=BRIGHT[::-1])
    assert share_wrong(fuse(stack.frames), stack, 1) < 0.003


def test_the_brink_of_a_level_that_is_not_seen_has_no_height():
    stack = sunken(X > 128, 40, 12, floor=0.3 * ROUGH)
    assert share_wrong(fuse(stack.frames), stack) < 0.02


def test_the_glow_of_a_bright_line_gives_faint_metal_no_height_of_its_own():
    faint = 0.25 + (BRIGHT - 0.6) / 12
    stack = continuous(np.where((X % 64 < 4) | (RADIUS < 9), 0.95, faint), 14.3, range(30))
    result = fuse(stack.frames)
    assert share_wrong(result, stack, 1) < 0.002
    assert share_measured(result) > 0.9


def test_the_blur_of_a_bright_spot_is_not_taken_for_relief():
    stack = continuous(np.where(RADIUS < 7, 0.95, 0.05 + (BRIGHT - 0.6) / 20), 14.3, range(30))
    assert share_wrong(fuse(stack.frames), stack, 1) < 0.03


def test_dark_metal_beside_a_bright_area_is_not_taken_from_the_frames_of_its_halo():
    stack = continuous(np.where(X > 128, 0.9, 0.05 + (BRIGHT - 0.6) / 30), 14.3, range(30))
    assert rms(fuse(stack.frames).image - stack.truth) < 1


@pytest.mark.slow
def test_a_steep_slope_keeps_its_heights():
    stack = continuous(ROUGH, 10 + 0.7 * np.clip(X - 100, 0, 60), range(60))
    assert np.isfinite(fuse(stack.frames).height).mean() > 0.985


def test_lone_peaks_of_noise_do_not_dent_a_polished_surface():
    stack = rendered("polished")
    assert rms(fuse(stack.frames).height - stack.height) < 0.09


@pytest.mark.parametrize(("radius_px", "aside_px"), [(8, 0), (12, 22)])
def test_a_glint_leaves_a_pit_its_depth_and_is_named(radius_px, aside_px):
    facet = np.hypot(X - 128 - aside_px, Y - 128) < radius_px
    reflectance = np.select([facet, RADIUS < 75], [30, ROUGH], BRIGHT)
    stack = continuous(reflectance, 4.3 + optics.bowl(150, 12), range(36))
    result = fused(stack.frames)
    (pit,) = measure(result).pits
    assert 10.8 < pit.depth < 12 if pit.flags else pit.depth == pytest.approx(12, abs=0.3)
    assert [note.code for note in result.warnings] == ["saturated"]
    assert rms(result.image - stack.truth) < 2


@pytest.mark.parametrize("depth_um", [12, 12.4, 14])
def test_a_floor_at_the_end_of_the_range_is_never_bounded_above_the_truth(depth_um):
    stack = continuous(BRIGHT, 4.3 + np.minimum(optics.bowl(200, 30), depth_um), range(18))
    (pit,) = measure(fused(stack.frames)).pits
    assert "beyond_range" in pit.flags and 10 < pit.depth <= depth_um + 0.05


def test_a_floor_one_frame_inside_the_range_has_its_depth():
    stack = continuous(BRIGHT, 4.3 + np.minimum(optics.bowl(200, 30), 11.6), range(18))
    (pit,) = measure(fused(stack.frames)).pits
    assert not pit.flags and pit.depth == pytest.approx(11.6, abs=0.3)


def test_a_wire_has_no_pits_along_its_flanks():
    radius_um, across_um = 47, (X - 128) * 0.275
    stack = continuous(BRIGHT, 4.3 + radius_um - np.sqrt(radius_um**2 - across_um**2), range(28))
    assert not measure(fused(stack.frames)).pits


@pytest.mark.parametrize("seed", range(3))
def test_a_flickering_lamp_gives_a_blank_area_no_height(seed):
    rng = np.random.default_rng(seed)
    stack = continuous(np.where(X > 200, BRIGHT, 0.1), 4.3, range(12))
    steady = stack.frames.astype(np.float32)
    steady[..., :170] = 26
    lamp = 1 + 0.08 * rng.standard_normal((12, 1, 1))
    frames = np.rint(steady * lamp + rng.normal(0, 1.8, steady.shape)).astype(np.uint8)
    assert np.isfinite(fuse(frames).height[:, :140]).mean() < 0.01


def test_flicker_gives_a_wide_window_no_peak_in_a_featureless_grain():
    steady = continuous(np.where(X > 200, BRIGHT, 0.5), 4.3, range(24)).frames.astype(np.float32)
    steady[..., :170] = 128
    for seed in range(6):
        rng = np.random.default_rng(seed)
        lamp = 1 + 0.15 * rng.standard_normal((24, 1, 1))
        frames = (steady * lamp + rng.normal(0, 1.8, steady.shape)).round().clip(0, 255)
        assert np.isfinite(fuse(frames.astype(np.uint8)).height[:, :140]).mean() < 0.01


def test_a_dark_gap_is_not_bridged_though_it_is_narrow():
    stack = sunken(np.abs(X - 128) < 14, 30, 14, floor=0.05 * ROUGH)
    assert np.isnan(fuse(stack.frames).height[:, 127:130]).mean() > 0.9


def test_the_picture_at_a_cliff_comes_from_one_level_or_the_other():
    stack = rendered("steps", frames=50)
    assert rms(fuse(stack.frames, unveil=False).image - stack.truth) < 17.6


@pytest.mark.parametrize(("side", "count", "seed"), [(32, 8, 2), (128, 60, 3)])
def test_noise_gets_no_height_in_a_small_field_or_a_corner(side, count, seed):
    grey = 120 if seed % 2 else 10
    frames = np.random.default_rng(seed).normal(grey, 1.8, (count, side, side))
    assert np.isnan(fuse(np.uint8(np.rint(frames).clip(0))).height).all()
