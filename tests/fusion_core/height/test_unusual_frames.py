"""Grey levels, sizes and Z positions unlike the station's."""

import numpy as np
import pytest

from fusion_core import Stack, fuse
from fusion_core.fusion import Fusion
from fusion_core.height.slices import Slices
from fusion_core.imaging.planes import Planes
from tests.support.optics import BRIGHT, RADIUS, continuous, pit
from tests.support.stacks import rms


@pytest.mark.parametrize(
    "stored",
    [lambda grey: grey - 100, lambda grey: np.uint16(grey * 1020 / grey.max())],
    ids=["signed", "12 bits that would fit in 10"],
)
def test_the_brightest_area_is_not_saturated_unless_it_is_clipped(stored):
    frames = continuous(BRIGHT, 5.3, range(12)).frames.astype(np.float32)
    frames[..., 150:] = 240 + (frames[..., 150:] - frames.mean()) / 20
    assert "saturated" not in [note.code for note in fuse(stored(frames)).warnings]


def test_a_camera_may_clip_below_its_highest_number():
    frames = continuous(np.where(RADIUS < 12, 3, BRIGHT), 5.3, range(12)).frames
    assert [note.code for note in fuse(frames * np.uint16(15)).warnings] == ["saturated"]


def test_flicker_does_not_scale_a_pedestal():
    stack = continuous(np.where(RADIUS < 12, 3, BRIGHT), 5.3, range(12))
    lamp = 1 + 0.04 * np.random.default_rng(0).standard_normal((12, 1, 1))
    frames = np.uint16(20_000 + 8 * np.minimum(stack.frames * lamp, 240))
    light = Fusion(Stack.of(frames)).survey().cells.light + frames.min()
    assert np.median(light) == pytest.approx(np.median(frames), abs=100)


@pytest.mark.parametrize("dark_frames", [12, 15])
def test_a_lamp_may_fail_halfway(dark_frames):
    stack = continuous(BRIGHT, 5.3, range(12))
    dark = np.random.default_rng(0).integers(0, 4, (dark_frames, 256, 256), np.uint8)
    result = fuse(Stack.of(np.concatenate([stack.frames, dark])))
    assert [note.code for note in result.warnings] == ["frames_rejected"]
    assert rms(result.height - stack.height) < 0.15


def test_retakes_at_nearly_the_same_z_do_not_make_thousands_of_slices():
    contrast = Planes(np.random.default_rng(0).integers(0, 999, (6, 8, 8), np.int16))
    assert len(Slices.of(np.array([0, 0.001, 1, 1.001, 2, 2.001]), contrast)) < 50


def test_flicker_does_not_move_the_peaks():
    stack = pit()
    lamp = 1 + 0.1 * np.random.default_rng(0).standard_normal((24, 1, 1))
    assert rms(fuse(stack.frames * np.float32(lamp)).height - stack.height) < 0.1
