import numpy as np
import pytest

from fusion_core import fuse
from fusion_core.height.blank_stripes import find_blank_stripes
from tests.support.optics import BRIGHT, VIEW, X, Y, sunken

ACROSS = np.abs(X + Y / 7 - 146)


@pytest.mark.parametrize("width", [14, 28])
def test_a_blank_groove_does_not_get_the_height_of_its_rims(width):
    height = fuse(sunken(2 * ACROSS - width < 0, 8, 18, floor=np.full_like(X, 0.6)).frames).height
    assert np.isnan(height[ACROSS[VIEW] < width / 2]).mean() > 0.99
    assert np.isfinite(height[ACROSS[VIEW] > width / 2 + 10]).all()


def test_a_flat_stripe_with_a_faint_texture_keeps_its_heights():
    faint = 0.6 + (BRIGHT[::-1] - 0.6) / 4
    assert np.isfinite(fuse(sunken(ACROSS < 13, 0, 12, floor=faint).frames).height).all()


def test_a_floor_with_a_peak_at_another_focus_keeps_it():
    log_energy, position = np.full((2, 30, 30), 8, np.float32)
    log_energy[:, 14:17], position[15:, 14:17] = 5, 12
    stripes = find_blank_stripes(position, np.ones((30, 30), bool), log_energy, 1.5)
    assert stripes[:15, 14:17].all() and not stripes[15:].any()
