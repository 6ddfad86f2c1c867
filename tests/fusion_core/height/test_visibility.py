"""Only what a frame shows of the specimen counts."""

import cv2
import numpy as np
import pytest

from fusion_core import Calibration, Stack, fuse
from fusion_core.analysis.pits.pitting import measure
from fusion_core.model.result import Gap
from tests.support import optics
from tests.support.optics import BRIGHT, RADIUS, VIEW, continuous, drifting, share_wrong
from tests.support.stacks import overhang


def scale_bar(frames):
    frames[:, 215:245, 150:240] = 0
    frames[:, 236:241, 156:234] = 255
    return np.s_[215:245, 150:240]


def field_stop(frames):
    inside = cv2.GaussianBlur(np.float32(RADIUS[VIEW] < 124), (0, 0), 1.5)
    dark = np.random.default_rng(0).normal(6, 1, frames.shape)
    frames[:] = np.rint(frames * inside + dark * (1 - inside))
    return RADIUS[VIEW] > 126


def aligners_margin(frames):
    for index, frame in enumerate(frames):
        frame[:, : 2 * index] = 0
        frame[len(frame) - 30 + index :] = 0
    return np.s_[:, :24]


@pytest.mark.parametrize("drift_px", [0, 1])
@pytest.mark.parametrize("overlay", [scale_bar, field_stop, aligners_margin])
def test_what_is_not_the_specimen_has_no_height_and_is_no_pit(overlay, drift_px):
    stack = optics.pit()
    frames = drifting(stack.frames, drift_px)
    foreign = overlay(frames)
    result = fuse(Stack.of(frames, calibration=Calibration(0.275, 1, bottom_up=False)))
    assert np.mean(result.gap[foreign] == Gap.NOT_SPECIMEN) > 0.99 or overlay is aligners_margin
    assert share_wrong(result, stack, 1.2) < 0.001
    assert not result.beyond.any() and not result.warnings
    (pit,) = measure(result).pits
    assert pit.depth == pytest.approx(12, abs=0.5)


def test_a_stamp_in_the_later_frames_is_not_the_specimen():
    stack = optics.pit(40)
    stamp = cv2.putText(np.zeros((256, 256), np.uint8), "TRIAL", (20, 60), 0, 2, 255, 3)
    frames = stack.frames.copy()
    frames[15:] = np.maximum(frames[15:], stamp)
    assert share_wrong(fuse(frames), stack) < 0.001


def test_a_place_that_had_drifted_out_of_view_at_its_focus_has_no_height():
    wide = continuous(BRIGHT, 4.3, range(24))
    frames = np.array([frame[:, 2 * k : 2 * k + 200] for k, frame in enumerate(wide.frames)])
    result = fuse(frames)
    assert np.nanmax(np.abs(result.height + 4.3)) < 0.5
    assert np.isnan(result.height[:, -12:]).all() and np.isfinite(result.height[16:-16, :170]).all()


def test_such_a_place_is_shown_from_a_frame_that_saw_it():
    reflectance = np.where(optics.X > 214, 0.9, BRIGHT)
    wide = continuous(reflectance, 4.3, range(24))
    frames = np.array([frame[:, 2 * k : 2 * k + 200] for k, frame in enumerate(wide.frames)])
    assert fuse(frames).image[:, -4:].mean() > 205  # the edge's pixels, smeared, would give 155


def test_a_peak_needs_both_of_its_flanks_in_view():
    wide = continuous(optics.ROUGH, 2.3 + optics.Y.clip(0) / 14, range(24))
    frames = np.array([frame[:, 2 * k : 2 * k + 200] for k, frame in enumerate(wide.frames)])
    assert np.nanmax(np.abs(fuse(frames).height - wide.height[:, 24:224])) < 0.5


def test_the_edge_of_a_margin_is_not_taken_for_a_second_level():
    frames = overhang(grey=120, drop=30).copy()
    for index in range(10):
        frames[index, :, : 124 - 12 * index] = 0
    assert np.isfinite(fuse(frames).height[:, :110]).mean() > 0.93
