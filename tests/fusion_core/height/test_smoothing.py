"""The adaptive window, the set cut-off, and the unsmoothed heights."""

import numpy as np
import pytest

from fusion_core import Calibration, InputError, Stack, fuse
from tests.support import optics
from tests.support.optics import BRIGHT, RADIUS, ROUGH, X, continuous, share_within
from tests.support.stacks import rms

pytestmark = pytest.mark.slow

CALIBRATION = Calibration(pixel_um=0.275, step_um=1)


def kept_amplitude(result, stack, band):
    """Of the waves of the ray-cast scene, in one of its bands."""
    inside = np.s_[80 * band + 16 : 80 * band + 64, 16:-16]
    true, found = (each[inside] - each[inside].mean() for each in (stack.height, result.height))
    return (true * found).sum() / (true * true).sum()


def test_waves_of_10_and_5_um_keep_their_shape():
    stack = optics.metal("waves")
    result = fuse(stack.frames)
    assert kept_amplitude(result, stack, 1) > 0.9 and kept_amplitude(result, stack, 3) > 0.5
    assert rms(result.height - stack.height) < 0.13
    assert 0.85 < share_within(result, stack) < 0.995


def test_a_plane_is_far_quieter_than_its_unsmoothed_heights():
    stack = optics.mirror()
    result = fuse(stack.frames)
    assert 5 * rms(result.height - stack.height) < rms(result.raw_height - stack.height) < 0.5


def test_a_set_cut_off_passes_half_of_that_wavelength():
    stack = optics.metal("waves")
    frames = Stack.of(stack.frames, calibration=CALIBRATION)
    raw, smooth = fuse(frames, smoothing_um=0), fuse(frames, smoothing_um=10)
    np.testing.assert_allclose(raw.height[100:140], raw.raw_height[100:140], atol=1e-5)
    ratio = kept_amplitude(smooth, stack, 1) / kept_amplitude(raw, stack, 1)
    assert ratio == pytest.approx(0.5, abs=0.05)
    assert share_within(smooth, stack) > 0.85  # what the filter takes is in the uncertainty
    assert smooth.recipe.smoothing_um == 10
    assert share_within(fuse(frames, smoothing_um=40), stack) > 0.85


@pytest.mark.parametrize(
    ("length_um", "pixel_um", "cause"),
    [(-1, 0.275, "from 0"), (np.nan, 0.275, "from 0"), (5, None, "pixel size")],
)
def test_an_impossible_smoothing_is_refused(length_um, pixel_um, cause):
    stack = Stack.of(optics.pit().frames, calibration=Calibration(pixel_um))
    with pytest.raises(InputError, match=cause):
        fuse(stack, smoothing_um=length_um)


def test_recalibration_scales_every_map_of_heights():
    before = fuse(Stack.of(optics.pit().frames, calibration=CALIBRATION), smoothing_um=5)
    after = before.recalibrated(Calibration(pixel_um=0.55, step_um=2, bottom_up=True))
    np.testing.assert_allclose(after.raw_height, -2 * before.raw_height)
    np.testing.assert_allclose(after.uncertainty, 2 * before.uncertainty)
    assert after.recipe.smoothing_um == pytest.approx(10)


def test_a_slope_runs_on_to_the_border():
    stack = continuous(BRIGHT, 12 + X / 4, range(84))
    error = (fuse(stack.frames).height - stack.height)[16:-16]
    assert np.nanmax(np.abs(error.mean(axis=0))) < 0.4


def test_detail_that_lies_off_centre_does_not_roughen_a_slope():
    stack = continuous(0.25 * (ROUGH / 0.3) ** 2, 10 + X / 6, range(58))
    assert rms(fuse(stack.frames).raw_height - stack.height) < 0.125


def test_a_cliff_does_not_let_noise_into_the_levels_beside_it():
    stack = optics.metal("gauge")
    assert rms((fuse(stack.frames).height - stack.height)[:, 200:270]) < 0.09


@pytest.mark.parametrize("step_um", [0.18, 0.045])
def test_steps_far_finer_than_the_depth_of_field_are_no_worse(step_um):
    usual, fine = optics.pit(), optics.pit(round(24 / step_um), step_um)
    result = fuse(Stack.of(fine.frames, calibration=Calibration(step_um=step_um)))
    assert np.isfinite(result.height).all()
    assert rms(result.height - fine.height) <= rms(fuse(usual.frames).height - usual.height)


def test_a_floor_near_the_last_frame_is_not_drawn_towards_it():
    stack = continuous(BRIGHT, 4.3 + np.minimum(optics.bowl(240, 22), 11.2), range(18))
    error = fuse(stack.frames).height - stack.height
    assert abs(error[RADIUS[optics.VIEW] < 50].mean()) < 0.15


@pytest.mark.parametrize("order", [1, -1])
def test_a_wide_peak_just_inside_the_range_has_a_height_and_one_outside_has_none(order):
    stack = continuous(BRIGHT, np.clip((X - 100) / 50, -3, 9), 0.5 * np.arange(40))
    height = fuse(stack.frames[::order]).height
    found, true = -height if order == 1 else 39 + height, -2 * stack.height
    just_inside = (true > 1) & (true < 2)
    assert np.mean(np.abs(found - true)[just_inside] < 0.5) > 0.9
    assert np.isnan(found[true < 0]).all()


def test_the_noise_of_a_faint_texture_does_not_draw_it_into_the_range():
    faint = 0.3 + (BRIGHT - 0.6) / 8
    stack = continuous(faint, np.clip((X - 100) / 50, -3, 9), 0.7 * np.arange(40))
    assert np.isfinite(fuse(stack.frames).height[stack.height > 0]).mean() < 0.005


def test_the_heights_do_not_ring_beside_a_cliff():
    stack = optics.sunken(X + optics.Y / 5 > 150, 12, 24, floor=BRIGHT[::-1])
    assert rms(fuse(stack.frames).height - stack.height) < 0.06
