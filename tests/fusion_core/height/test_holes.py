"""Tunnels are found, and flat dark spots are told from holes where the stack allows."""

import numpy as np
import pytest

from fusion_core import Calibration, Stack, fuse
from fusion_core.analysis.pits.pitting import measure
from fusion_core.model.result import Gap
from tests.support.optics import (
    BRIGHT,
    RADIUS,
    ROUGH,
    VIEW,
    X,
    Y,
    bowl,
    continuous,
    drifting,
    share_measured,
    sunken,
)

MIDDLE = RADIUS[VIEW] < 4


def fused(stack):
    return fuse(Stack.of(stack.frames, calibration=Calibration(0.275, 1, bottom_up=False)))


@pytest.mark.parametrize(
    ("width_px", "drop_um", "light"),
    [(18, 8, 1), (24, 20, 1), (28, 10, 1), (22, 11, 1.9)],
    ids=["narrow", "deep", "where its edge's blur gathers", "as bright as its rim"],
)
def test_a_narrow_hole_whose_floor_shows_is_a_pit_of_its_depth(width_px, drop_um, light):
    result = fused(sunken(width_px / 2 > RADIUS, drop_um, drop_um + 10, floor=light * ROUGH))
    assert not (np.abs(result.height[MIDDLE] + 4.3 + drop_um) > 1).any()
    (pit,) = measure(result).pits
    assert pit.flags == () and abs(pit.depth - drop_um) < pit.depth_half_width < 2


def test_a_drifting_hole_is_followed():
    stack = sunken(np.hypot(X - 128, Y - 100) < 10, 18, 28)
    result = fused(stack._replace(frames=drifting(stack.frames, 2, 1)))
    assert result.raw_height[100, 128] == pytest.approx(-22.3, abs=1)


@pytest.mark.parametrize(("width_px", "rise_um"), [(20, 14), (26, 5)])
def test_a_dark_grain_on_the_surface_is_no_pit(width_px, rise_um):
    stack = sunken(width_px / 2 < RADIUS, rise_um, rise_um + 10, top=ROUGH / 4, floor=BRIGHT)
    assert measure(fused(stack)).pits == ()


def test_a_blank_spot_as_bright_as_its_rim_may_hide_a_hole():
    result = fused(sunken(RADIUS < 12, 30, 15, floor=2 * ROUGH))
    found = measure(result)
    assert np.isnan(result.height[MIDDLE]).all()
    assert found.pits == () and found.blind_spots == 1


def test_a_blank_stripe_is_no_row_of_holes():
    result = fused(continuous(np.where(abs(X - 128) < 14, 0.1, BRIGHT), 9.3, range(24)))
    assert not (result.gap == Gap.HOLE).any()


def test_narrow_dark_spots_keep_their_heights_where_they_are_the_texture():
    spots = np.hypot(X % 32 - 16, Y % 32 - 16) < 7.5
    assert share_measured(fused(continuous(np.where(spots, ROUGH, BRIGHT), 6.3, range(14)))) > 0.97


@pytest.mark.parametrize(("width_px", "light"), [(32, 1), (24, 0.05), (16, 0.5)])
def test_a_hole_whose_floor_never_shows_is_a_dark_spot_in_doubt(width_px, light):
    result = fused(sunken(width_px / 2 > RADIUS, 20, 15, floor=light * ROUGH))
    found = measure(result)
    assert np.isnan(result.height[MIDDLE]).all()
    assert found.pits == () and [spot.is_flat for spot in found.dark_spots] == [False]


def test_a_tunnel_that_is_no_darker_than_the_floor_gives_its_pit_its_depth():
    depth = 4.3 + np.where(RADIUS < 7, 16, bowl(200, 6))
    (pit,) = measure(
        fused(continuous(np.where(RADIUS < 100, ROUGH, BRIGHT), depth, range(26)))
    ).pits
    assert abs(pit.depth - 16) < pit.depth_half_width < 2


def test_a_pale_hole_is_found_though_a_scratch_runs_into_it():
    scratched = np.where((abs(Y - 128) < 4) & (abs(X - 128) < 40), 0.74 * BRIGHT, BRIGHT)
    assert (fused(sunken(RADIUS < 12, 20, 30, scratched)).gap[MIDDLE] == Gap.HOLE).all()


def test_flat_inclusions_of_any_width_are_dark_spots_and_no_pits():
    reflectance = BRIGHT
    spots = [(14, 0.03), (18, 0.3), (24, 0.1), (36, 0.3), (44, 0.03), (28, 0.25 * ROUGH)]
    for number, (width_px, inside) in enumerate(spots):
        radius = np.hypot(X - 48 - 80 * (number % 3), Y - 80 - 96 * (number // 3))
        reflectance = np.where(radius < width_px / 2, inside, reflectance)
    result = fused(continuous(reflectance, 6.3, range(30)))
    found = measure(result)
    assert not (result.gap == Gap.HOLE).any()
    assert found.pits == () and len(found.dark_spots) == len(spots)


def test_the_other_level_of_a_step_is_not_the_floor_of_a_spot_beside_it():
    top = np.where(np.hypot(X - 106, Y % 64 - 32) < 9, 0.2, BRIGHT)
    assert not (fused(sunken(X > 128, 16, 26, top, BRIGHT[::-1])).gap == Gap.HOLE).any()
