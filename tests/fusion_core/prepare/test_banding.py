import numpy as np
import pytest

from fusion_core import Stack, fuse
from fusion_core.fusion import Fusion
from tests.support import optics
from tests.support.stacks import rms


@pytest.mark.parametrize(("period_px", "colour"), [(60, False), (25, True)])
def test_bands_from_a_dimmed_led_leave_flat_metal_flat(period_px, colour):
    stack = optics.continuous(optics.BRIGHT, 9.3, range(20))
    phases = np.random.default_rng(0).random((20, 1, 1))
    lamp = 1 + 0.15 * np.sin(2 * np.pi * (np.arange(256)[:, None] / period_px + phases))
    frames = np.rint(stack.frames * lamp).clip(0, 255).astype(np.uint8)
    result = fuse(np.stack([frames] * 3, axis=-1) if colour else frames)
    assert rms(result.height - stack.height) < 0.05
    assert rms(np.atleast_3d(result.image)[..., 0] - stack.truth) < 7  # a frame's bands give 16


@pytest.mark.parametrize("periods_a_frame", [0.04, 0.15, 0.9])
def test_so_do_bands_that_roll_slowly(periods_a_frame):
    stack = optics.continuous(optics.BRIGHT, 9.3, range(20))
    phases = periods_a_frame * np.arange(20)[:, None, None]
    lamp = 1 + 0.15 * np.sin(2 * np.pi * (np.arange(256)[:, None] / 60 + phases))
    frames = np.rint(stack.frames * lamp).clip(0, 255).astype(np.uint8)
    assert rms(fuse(frames).height - stack.height) < 0.06


@pytest.mark.parametrize("drift_px", [0, 1])
@pytest.mark.parametrize("frames", [slice(7, 18), slice(None)])
def test_the_grooves_of_ground_metal_are_not_taken_for_bands(frames, drift_px):
    grooves = optics.mirror().frames[frames, :, 160:161]
    moved = [np.roll(frame, drift_px * index, axis=0) for index, frame in enumerate(grooves)]
    endless = np.repeat(moved, 200, axis=2)
    assert Fusion(Stack.of(endless)).survey().frames.row_gains is None
