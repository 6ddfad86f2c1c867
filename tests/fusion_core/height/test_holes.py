"""Tunnels are found, and flat dark spots are told from holes where the stack allows."""

from types import SimpleNamespace

import numpy as np
import pytest

from fusion_core import Calibration, Stack, fuse
from fusion_core.analysis.pits.pitting import measure
from fusion_core.height.holes.close_up import CloseUp
from fusion_core.height.holes.floor_detail import floor_position
from fusion_core.height.slices import Slices
from fusion_core.imaging.pixels import Levels
from fusion_core.model.result import Gap
from fusion_core.prepare.frames import PreparedFrames
from hardware.simulator.camera import NOISE
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import make_specimen
from tests.benchmarks.make_stack import field
from tests.support.optics import (
    BRIGHT,
    RADIUS,
    ROUGH,
    VIEW,
    X,
    Y,
    bowl,
    continuous,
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
def test_a_narrow_hole_whose_floor_shows_is_a_pit_with_a_close_bound(width_px, drop_um, light):
    result = fused(sunken(width_px / 2 > RADIUS, drop_um, drop_um + 10, floor=light * ROUGH))
    assert not (np.abs(result.height[MIDDLE] + 4.3 + drop_um) > 1).any()
    (pit,) = measure(result).pits
    assert pit.flags == ("unmeasured_floor",) and drop_um - 4 < pit.depth < drop_um


def test_a_close_up_follows_a_drifting_spot():
    patch = np.zeros((2, 128, 128), np.uint8)
    patch[0, 56:72, 32:48] = patch[1, 56:72, 72:88] = np.random.default_rng(0).integers(
        0, 256, (16, 16)
    )
    motion = np.array([np.eye(2, 3), [(1, 0, 40), (0, 1, 0)]])
    frames = PreparedFrames(Stack.of(patch), Levels(0, 255), None, None, np.ones(2), None, motion)
    slices = Slices(np.arange(2), np.arange(2), [{0: 1}, {1: 1}], 1)
    first, second = CloseUp(frames, slices).detail(np.array([(16, 10)]), np.array([2]))
    assert first == second > -15


def test_a_blunt_floor_has_no_position():
    curves, slices = SimpleNamespace(tolerance=2, shoulder=4), np.arange(20)[:, None]
    detail = np.array([2, 0.2]) * np.exp(-((slices - 9.3) ** 2) / 8)
    assert floor_position(curves, detail, detail) == pytest.approx([9.3, np.nan], 0.01, nan_ok=True)


@pytest.mark.parametrize("first", [0, 3], ids=["in range", "at the top of the range"])
def test_a_dark_grain_on_the_surface_is_no_pit(first):
    stack = sunken(RADIUS > 10, 14, 24, top=ROUGH / 2, floor=BRIGHT)
    assert measure(fused(stack._replace(frames=stack.frames[first:]))).pits == ()


def test_dirt_on_a_coating_is_not_the_floor_of_a_spot_under_it():
    metal = continuous(np.where(RADIUS < 12, 0.1, BRIGHT), 14.3, range(22))
    dirt = continuous(BRIGHT.T, 4.3, range(22))
    frames = np.uint8(0.75 * metal.frames + 0.25 * dirt.frames)
    assert not (fused(metal._replace(frames=frames)).gap == Gap.HOLE).any()


def test_a_blank_spot_as_bright_as_its_rim_may_hide_a_hole():
    result = fused(sunken(RADIUS < 12, 30, 15, floor=2 * ROUGH))
    found = measure(result)
    assert np.isnan(result.height[MIDDLE]).all()
    assert found.pits == () and found.blind_spots == 1


@pytest.mark.parametrize("light", [1.45, 2], ids=["a little dark", "as bright as its rim"])
def test_the_narrowest_pale_hole_does_not_get_the_height_of_its_rim(light):
    result = fused(sunken(np.hypot(X - 127, Y - 129) < 7, 30, 15, floor=light * ROUGH))
    found = measure(result)
    assert np.isnan(result.height[129, 127])
    assert found.blind_spots + sum(not spot.is_flat for spot in found.dark_spots) == 1


def test_a_blank_stripe_is_no_row_of_holes():
    result = fused(continuous(np.where(abs(X - 128) < 14, 0.1, BRIGHT), 9.3, range(24)))
    assert not (result.gap == Gap.HOLE).any()


def test_narrow_dark_spots_keep_their_heights_where_they_are_the_texture():
    spots = np.hypot(X % 32 - 16, Y % 32 - 16) < 7.5
    assert share_measured(fused(continuous(np.where(spots, ROUGH, BRIGHT), 6.3, range(14)))) > 0.97


@pytest.mark.parametrize(("width_px", "light"), [(32, 1), (24, 0.05), (14, 0.05)])
def test_a_hole_whose_floor_never_shows_is_a_dark_spot_in_doubt(width_px, light):
    result = fused(sunken(width_px / 2 > RADIUS, 20, 15, floor=light * ROUGH))
    found = measure(result)
    assert np.isnan(result.height[MIDDLE]).all()
    assert found.pits == () and [spot.is_flat for spot in found.dark_spots] == [False]


def test_noise_in_many_flat_spots_makes_no_floor():
    spots = np.hypot(X % 40 - 16, Y % 40 - 16) < 10
    result = fused(continuous(np.where(spots, 0.1, BRIGHT), 6.3, range(60)))
    assert not (result.gap == Gap.HOLE).any()


def test_a_tunnel_that_is_no_darker_than_the_floor_deepens_its_pit():
    depth = 4.3 + np.where(RADIUS < 7, 16, bowl(200, 6))
    (pit,) = measure(
        fused(continuous(np.where(RADIUS < 100, ROUGH, BRIGHT), depth, range(26)))
    ).pits
    assert pit.flags == ("unmeasured_floor",) and 12 < pit.depth < 16


def test_a_dark_tunnel_in_a_mottled_floor_is_found():
    mottled = ROUGH * np.exp(0.25 * field(np.random.default_rng(1), len(ROUGH), 7))
    reflectance = np.where(RADIUS < 8, 0.6 * mottled, mottled)
    result = fused(continuous(reflectance, 6.3 + 10 * (RADIUS < 8), range(24)))
    assert (result.gap[MIDDLE] == Gap.HOLE).all()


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


def test_a_wide_pit_that_is_never_sharp_holds_no_holes():
    lens, rng = Lens(make_specimen("pits", (320, 400))), np.random.default_rng(0)
    pictures = np.array([lens.picture(z_um) for z_um in np.arange(2, -41, -1.5)])
    result = fuse(np.uint8(np.rint(rng.normal(pictures, NOISE)).clip(0, 255)))
    assert not (result.gap[50:140, 70:160] == Gap.HOLE).any()
