"""Metal whose detail is relief: least contrast in focus, and most to either side."""

import numpy as np
import pytest

from fusion_core import Calibration, Stack, fuse
from fusion_core.fusion import Fusion
from fusion_core.height.preview import LiveFusion
from fusion_core.model.result import Gap
from tests.benchmarks.make_stack import MARGIN_PX, render
from tests.support import optics
from tests.support.optics import metal, mirror, share_measured, share_within, share_wrong
from tests.support.stacks import rms

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("finish", "aperture", "picture", "height"),
    [("ground", 0.7, 2.5, 0.1), ("ground", 1, 2.0, 0.2), ("polished", 0.7, 1.7, 0.06)],
)
def test_wave_optics_gives_true_focus(finish, aperture, picture, height):
    stack = mirror(finish, aperture)
    result = fuse(stack.frames)
    assert rms(result.image - stack.truth) < picture
    assert rms(result.height - stack.height) < height
    assert share_measured(result) > 0.99
    assert share_within(result, stack) > 0.85 and share_within(result, stack, 0.5) < 0.7
    assert not result.warnings


@pytest.mark.parametrize(
    ("scene", "picture", "height", "measured"),
    [("coupon", 2.5, 0.35, 0.85), ("gauge", 6.5, 0.25, 0.88), ("ball", 3.5, 0.5, 0.9)],
)
def test_ray_casting_gives_true_focus(scene, picture, height, measured):
    stack = metal(scene)
    result = fuse(stack.frames)
    assert rms(result.image - stack.truth) < picture
    assert rms(result.height - stack.height) < height
    assert share_measured(result) > measured
    assert share_wrong(result, stack) < 0.005
    assert share_within(result, stack) > 0.85 and share_within(result, stack, 0.5) < 0.7


def test_a_small_pit_with_dark_walls_does_not_get_the_height_of_its_rim():
    stack = metal("coupon")
    depth = np.median(stack.height) - stack.height
    result = fuse(stack.frames)
    assert (result.height - stack.height > 1.5)[depth > 1.9].mean() < 0.016
    assert (result.gap[depth > 1.9] == Gap.HOLE).any()


@pytest.mark.parametrize(("step_um", "height"), [(0.1, 0.1), (2, 0.15), (3, 0.4)])
def test_the_step_need_not_be_the_stations(step_um, height):
    stack = mirror(step_um=step_um)
    result = fuse(Stack.of(stack.frames, calibration=Calibration(step_um=step_um)))
    assert rms(result.height - stack.height) < height
    assert share_measured(result) > 0.99 and share_within(result, stack) > 0.85


@pytest.mark.parametrize(("relief_contrast", "height"), [(1, 0.12), (0.5, 0.04)])
def test_a_field_may_mix_paint_and_relief(relief_contrast, height):
    relief = mirror()

    def same_shape(reflectance, depth):
        depth[:] = np.pad(-relief.height, MARGIN_PX, "edge")

    paint = np.array(list(render("fracture", 320, 24, sculpt=same_shape).frames))
    share = np.clip((np.arange(320) - 200) / 8, 0, 1)
    bare = 128 + relief_contrast * (relief.frames - relief.frames.mean())
    result = fuse(np.rint(paint + share * (bare - paint)).clip(0, 255).astype(np.uint8))
    assert rms(result.height - relief.height) < height
    assert share_measured(result) > 0.99


def test_drift_and_flicker_leave_true_focus():
    stack = mirror()
    lamp = 1 + 0.04 * np.random.default_rng(0).standard_normal((24, 1, 1))
    result = fuse(optics.drifting(stack.frames, 0.24, -0.18) * np.float32(lamp))
    assert rms(result.height - stack.height) < 0.1
    assert rms(result.image / result.image.mean() * stack.truth.mean() - stack.truth) < 4


def test_fast_drift_does_not_pass_for_a_change_of_focus():
    stack = mirror()
    assert rms(fuse(optics.drifting(stack.frames, 0.96, -0.72)).height - stack.height) < 0.1


def test_slow_drift_of_a_mirror_is_not_taken_for_parallax():
    stack = mirror("polished")
    assert rms(fuse(optics.drifting(stack.frames, 0.24, -0.18)).image - stack.truth) < 1.4


def test_what_alignment_leaves_of_vibration_is_in_the_uncertainty():
    stack = mirror()
    shake = np.random.default_rng(1).normal(0, 0.5, (24, 2))
    result = fuse(optics.shifted(stack.frames, shake - shake[12]))
    assert rms(result.height - stack.height) < 0.3
    assert share_within(result, stack) > 0.85


def test_the_parallax_of_a_tilted_mirror_is_not_taken_for_motion():
    assert Fusion(Stack.of(metal("ball").frames)).survey().frames.motion is None


def test_the_live_preview_finds_true_focus_too():
    stack, live = mirror(), LiveFusion(spread=1.8)
    for frame in stack.frames:
        live.add(frame)
    assert rms(live.preview() - stack.truth) < 12  # the frames of most contrast give 40
