"""Which frames the picture is taken from: at cliffs, at the ends of the range and at the border."""

import numpy as np
import pytest

from fusion_core import Region, Stack, fuse
from fusion_core.fusion import Fusion
from tests.support.optics import BRIGHT, ROUGH, X, continuous, metal, sunken
from tests.support.stacks import rms


@pytest.mark.parametrize("order", [1, -1])
def test_the_glow_of_a_low_cliff_ends_in_no_seam(order):
    stack = sunken(X > 128, 10, 20, floor=0.6 * ROUGH)
    image = fuse(stack.frames[::order], unveil=False).image
    glow = (image - stack.truth)[:, 129:160].mean(axis=0)
    assert np.abs(np.diff(glow)).max() < 4  # a sudden change of frame gives 19


@pytest.mark.slow
@pytest.mark.parametrize(("step_um", "picture"), [(1, 5.6), (2, 8)])
def test_a_wall_of_bare_metal_has_neither_ramp_nor_blots(step_um, picture):
    stack = metal("gauge")
    assert rms(fuse(stack.frames[::step_um]).image - stack.truth) < picture


@pytest.mark.parametrize("order", [1, -1])
def test_what_lies_beyond_averaged_frames_is_shown_from_the_outermost(order):
    stack = continuous(BRIGHT, 4 + X / 28, 0.2 * np.arange(60))
    survey = Fusion(Stack.of(stack.frames[::order])).survey()
    assert survey.slices.frames_per_slice > 2
    beyond = survey.sharpest(Region(0, 244, 256, 256))
    assert np.median(beyond) == pytest.approx(59 if order == 1 else 0, abs=0.01)


def test_the_picture_is_sharp_to_the_edge_of_the_frame_that_has_it_in_focus():
    wide = continuous(BRIGHT, 4.3, range(24))
    frames = np.array([frame[:, 2 * k : 2 * k + 200] for k, frame in enumerate(wide.frames)])
    error = fuse(frames).image - wide.truth[:, 24:224]
    assert error[:, 182:187].std() < 4.5
