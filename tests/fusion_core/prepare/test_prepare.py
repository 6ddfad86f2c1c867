"""An imperfect station: drift, vibration, breathing, flicker, hot pixels, dust and shading."""

import cv2
import numpy as np
import pytest

from fusion_core import InputError, fuse
from fusion_core.fusion import Fusion
from fusion_core.model.progress import silent
from fusion_core.model.stack import Stack
from fusion_core.prepare.alignment import find_motion
from fusion_core.prepare.frame_pairs import FramePairs
from fusion_core.prepare.pair_motion import Step
from tests.support.stacks import rendered, rms


def motion_of(frames):
    return Fusion(Stack.of(frames)).survey().frames.motion


def dust(shape):
    shadow = np.ones(shape, np.float32)
    for x, y in np.random.default_rng(2).integers(20, shape[0] - 20, (25, 2)).tolist():
        cv2.circle(shadow, (x, y), 4, 0.5, -1)
    return cv2.GaussianBlur(shadow, (0, 0), 1)


@pytest.mark.slow
@pytest.mark.parametrize("scene", ["pit", "fracture", "polished", "steps"])
@pytest.mark.parametrize("frames", [24, 60])
def test_a_still_stack_is_not_moved(scene, frames):
    assert motion_of(rendered(scene, frames=frames).frames) is None


def test_dust_on_the_sensor_neither_moves_a_still_stack_nor_sets_a_height():
    stack = rendered("pit")
    dusty = np.rint(stack.frames * dust(stack.truth.shape)).astype(np.uint8)
    assert motion_of(dusty) is None
    assert np.mean(np.abs(fuse(dusty).height - stack.height) > 2) < 0.001


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault", [{"drift": 0.3}, {"drift": 2.0}, {"vibration": 1.0}, {"breathing": 0.002}], ids=str
)
def test_motion_is_undone_in_the_geometry_of_the_middle_frame(fault):
    stack = rendered("fracture", **fault)
    inner = np.s_[24:-24, 24:-24]
    assert rms((fuse(stack.frames).image - stack.truth)[inner]) < 3
    assert rms((fuse(stack.frames, align=False).image - stack.truth)[inner]) > 5


@pytest.mark.parametrize("jump", [(9, -14), (-40, 50)])
def test_a_bump_of_many_pixels_is_undone(jump):
    stack = rendered("fracture")
    frames = stack.frames.copy()
    frames[15:] = np.roll(frames[15:], jump, axis=(1, 2))
    assert rms((fuse(frames).image - stack.truth)[44:-44, 44:-44]) < 2


@pytest.mark.parametrize(
    ("motion_px", "side_px", "specular", "is_undone"),
    [
        ((0, 0, 0, 0.4), 640, True, False),
        ((0, 0, 0, 0.4), 640, False, True),
        ((0, 0.1, 0, 0), 240, True, False),
        ((0, 0.1, 0, 0), 1472, True, True),
    ],
)
def test_grooves_may_seem_to_turn_and_in_a_small_field_to_shift(
    motion_px, side_px, specular, is_undone, monkeypatch
):
    step = Step(np.divide(motion_px, 4), np.full(4, 1e-4), np.zeros(4), np.zeros(4), 0.9)
    monkeypatch.setattr(FramePairs, "steps", lambda *_: [step] * 9)
    focus = np.zeros((side_px // 4,) * 2, np.float32)
    motion = find_motion([None] * 10, np.arange(10), focus, focus == 0, 1.5, specular, 5, silent)
    assert (motion.matrices is not None) == is_undone


def test_frames_that_cannot_be_matched_are_named():
    frames = rendered("fracture").frames.copy()
    frames[12:] = frames[12:, ::-1]
    assert any("aligned" in note and "Frame 12" in note for note in fuse(frames).warnings)


@pytest.mark.parametrize("colour", [False, True])
def test_hot_pixels_on_a_drifting_stack_leave_no_trails_or_spikes(colour):
    stack = rendered("fracture", drift=0.3, hot_pixels=60)
    result = fuse(np.stack([stack.frames] * 3, -1) if colour else stack.frames)
    assert (np.atleast_3d(result.image)[..., 0] - stack.truth)[16:-16, 16:-16].max() < 25
    assert np.nanmax(np.abs(result.height - stack.height)[16:-16, 16:-16]) < 1.5


def test_height_does_not_jump_to_the_bright_frames_of_a_flickering_lamp():
    stack = rendered("pit", flicker=0.08)
    result = fuse(stack.frames)
    assert rms(result.height - stack.height) < 0.2
    assert rms(result.image / result.image.mean() * stack.truth.mean() - stack.truth) < 3


def test_a_flat_field_removes_shading_and_dust():
    stack = rendered("pit")
    shading = dust(stack.truth.shape) * np.linspace(0.6, 1, 384, dtype="f")
    frames = np.rint(stack.frames * shading).astype(np.uint8)
    image = fuse(Stack.of(frames, flat=200 * shading)).image
    assert rms(image / shading.mean() - stack.truth) < 1.6
    with pytest.raises(InputError, match="flat-field"):
        fuse(Stack.of(frames, flat=shading[:100]))


@pytest.mark.slow
def test_dark_and_misnumbered_frames_are_left_out_and_named():
    stack = rendered("pit", frames=60)
    frames = stack.frames.copy()
    frames[[3, 40]] = frames[[40, 3]]
    frames[25] = 2
    fusion = Fusion(Stack.of(frames))
    result = fuse(fusion.stack)
    assert "Frame 3, Frame 25, Frame 40" in result.warnings[0]
    assert np.mean(np.abs(result.height - stack.height) > 2) < 0.002
    np.testing.assert_array_equal(fusion.source(30), frames[30])


def test_a_lone_sharp_frame_is_not_taken_for_a_stray():
    sharp = rendered("fracture").truth.astype(np.uint8)
    frames = [cv2.GaussianBlur(sharp, (0, 0), 0.01 + 6 * min(abs(k - 7), 2)) for k in range(16)]
    result = fuse(frames)
    assert not result.warnings
    assert np.nanmedian(result.height) == pytest.approx(-7, abs=0.1)
