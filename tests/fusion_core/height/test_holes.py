"""Tunnels are found, and flat dark spots are told from holes where the stack allows."""

import numpy as np
import pytest

from fusion_core import Calibration, Stack, fuse
from fusion_core.analysis.pits.pitting import measure
from fusion_core.model.result import Gap
from tests.support.optics import BRIGHT, RADIUS, ROUGH, bowl, continuous


def fused(reflectance, depth, count):
    frames = continuous(reflectance, depth, range(count)).frames
    return fuse(Stack.of(frames, calibration=Calibration(0.275, 1, bottom_up=False)))


def test_a_tunnel_that_is_no_darker_than_the_floor_flags_its_pit():
    depth = 4.3 + np.where(RADIUS < 7, 16, bowl(200, 6))
    (pit,) = measure(fused(np.where(RADIUS < 100, ROUGH, BRIGHT), depth, 26)).pits
    assert pit.flags == ("unmeasured_floor",) and 5 < pit.depth < 16


@pytest.mark.parametrize(("width_px", "inside"), [(44, 0.03), (28, 0.25 * ROUGH)])
def test_a_flat_spot_that_is_wide_or_has_faint_detail_is_no_hole(width_px, inside):
    result = fused(np.where(width_px / 2 > RADIUS, inside, BRIGHT), 6.3, 16)
    assert np.isnan(result.height).any() and not (result.gap == Gap.HOLE).any()
    found = measure(result)
    assert found.pits == () and len(found.dark_spots) == 1
