"""A depth is right within its half-width, or flagged and a true bound."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from fusion_core.analysis.pits.pitting import measure
from fusion_core.model.result import Gap
from tests.support.pits import darkened, disc, with_maps
from tests.support.surfaces import PIXEL_UM, TILTED, X, Y, bowl, result_of, roughness

BOWL = bowl(120, 180, 80, 20)
RADIUS = np.hypot(Y - 120, X - 180)
FULL_BOWL = 4 * np.clip(1 - (RADIUS / 23) ** 3, 0, 1)


def the_pit(result):
    (pit,) = measure(result).pits
    return pit


def unseen(depth, gaps):
    """The gaps are dark, as steep walls are."""
    return darkened(with_maps(np.where(gaps, np.nan, TILTED - depth)), gaps)


@pytest.mark.parametrize(
    ("height", "flag", "seen_um"),
    [
        (TILTED - bowl(120, 350, 50, 12), "border", 12),
        (-6 - bowl(120, 180, 80, 60), "beyond_range", 43.5),
        (-6 - 60.0 * disc(40), "beyond_range", 43.5),
        (np.where(disc(40), np.nan, -6 - BOWL), "unmeasured_floor", 15),
    ],
)
def test_a_flagged_depth_is_a_lower_bound(height, flag, seen_um):
    pit = the_pit(with_maps(height))
    assert pit.flags == (flag,) and seen_um - 0.5 < pit.depth <= seen_um + 0.01


def test_a_bound_allows_for_the_noise_of_its_heights():
    noise = roughness(0.5, seed=2) * disc(45, column=350)
    assert the_pit(with_maps(TILTED - 12 * disc(50, column=350) + noise, 0.5)).depth < 12.3


def test_no_depth_exceeds_the_scanned_range():
    result = replace(with_maps(-1 - BOWL), span_steps=30)
    assert (the_pit(result).depth, the_pit(result).flags) == (15, ("beyond_range",))


def test_the_half_width_follows_the_uncertainty_map_and_is_cautious_without_one():
    assert the_pit(with_maps(TILTED - BOWL, 0.4)).depth_half_width == pytest.approx(0.8, abs=0.05)
    assert the_pit(with_maps(TILTED - BOWL)).depth_half_width < 0.25
    first_version = result_of(TILTED - BOWL, height_version=1)
    assert the_pit(first_version).depth_half_width == pytest.approx(0.5, abs=0.05)


def test_raw_heights_deepen_a_floor_that_smoothing_has_filled():
    true = with_maps(TILTED - bowl(120, 180, 50, 4))
    pit = the_pit(replace(with_maps(TILTED - bowl(120, 180, 50, 3)), raw_height=true.height))
    assert pit.depth == pytest.approx(4, abs=0.1) and pit.depth_half_width > 1


@pytest.mark.parametrize(("radius_px", "depth_um"), [(20, 8), (35, 12), (75, 20)])
def test_a_cone_is_flagged_as_pointed(radius_px, depth_um):
    cone = cv2.GaussianBlur(depth_um * np.clip(1 - RADIUS / radius_px, 0, 1), (0, 0), 4)
    pit = the_pit(with_maps(TILTED - cone))
    assert pit.flags == ("pointed",) and pit.depth < depth_um


def test_a_flagged_pit_s_volume_is_a_lower_bound():
    cone = 12 * np.clip(1 - RADIUS / 35, 0, 1)
    pit = the_pit(with_maps(TILTED - 1.03 * cv2.GaussianBlur(cone, (0, 0), 4), 0.4))
    assert 0.85 < pit.volume / (cone.sum() * PIXEL_UM**2) < 1


@pytest.mark.parametrize(
    ("depth", "gaps", "flags"),
    [
        (FULL_BOWL, False, ()),
        (np.minimum(bowl(120, 180, 18, 30), 4), False, ()),  # a flat floor
        (4 * np.clip(1 - (RADIUS / 18) ** 3, 0, 1), False, ("pointed",)),
        (FULL_BOWL, disc(22) & ~disc(17), ("pointed",)),
    ],
)
def test_a_narrow_pit_is_pointed_unless_its_shape_shows(depth, gaps, flags):
    result = with_maps(np.where(gaps, np.nan, TILTED - depth))
    assert the_pit(darkened(result, depth > 0)).flags == flags


def test_a_narrow_bowl_s_half_width_allows_for_what_blur_takes_from_it():
    assert the_pit(with_maps(TILTED - bowl(120, 180, 28, 8))).depth_half_width > 0.7


def test_the_tip_of_a_gentle_cone_lies_within_the_half_width():
    pit = the_pit(with_maps(TILTED - cv2.GaussianBlur(np.clip(7 - RADIUS / 13, 0, 7), (0, 0), 4)))
    assert pit.flags == () and 0.25 < 7 - pit.depth < pit.depth_half_width


def test_that_tip_is_flagged_if_it_is_dark_and_its_wall_has_gaps():
    cone = cv2.GaussianBlur(np.clip(7 - RADIUS / 13, 0, 7), (0, 0), 4)
    assert the_pit(darkened(unseen(cone, disc(70) & ~disc(64)), disc(64))).flags == ("pointed",)


@pytest.mark.parametrize(
    "gaps", [disc(70) & ~disc(60), disc(82) & ~disc(25) & (X < 215), disc(82) & ~disc(7)]
)
def test_gaps_on_the_wall_flag_nothing_and_leave_the_volume(gaps):
    pit = the_pit(unseen(BOWL, gaps))
    assert (pit.flags, pit.depth) == ((), pytest.approx(20, abs=0.3))
    assert pit.volume == pytest.approx(BOWL.sum() * PIXEL_UM**2, rel=0.1)
    assert abs(pit.volume - BOWL.sum() * PIXEL_UM**2) < pit.volume_half_width


@pytest.mark.parametrize(
    "gaps",
    [
        disc(12, column=235),  # a dark tunnel in the wall
        disc(5, column=200),  # a narrow one in the floor
        disc(82) & ~disc(16, column=235),  # all but a ledge
    ],
)
def test_a_gap_that_may_hide_a_deeper_floor_is_flagged(gaps):
    assert the_pit(unseen(BOWL, gaps)).flags == ("unmeasured_floor",)


def test_a_small_patch_as_dark_as_the_wall_may_be_part_of_it():
    result = darkened(unseen(BOWL, disc(82) & ~disc(7)), disc(7))
    assert the_pit(result).flags == ("unmeasured_floor",)


def small_pit(floor_um, is_hole, radius_px=10):
    result = unseen(0, disc(radius_px))
    result.raw_height[118:122, 178:182] = TILTED[120, 180] - floor_um
    result.gap[disc(radius_px)] = Gap.HOLE * is_hole
    return result


def test_a_floor_found_by_the_lamp_gives_the_depth_and_a_rough_volume():
    pit = the_pit(small_pit(3, is_hole=True))
    assert (pit.flags, pit.depth) == ((), pytest.approx(3, abs=0.05))
    assert pit.depth_half_width == pytest.approx(0.5, abs=0.05)
    for share in (0.5, 0.75):  # a bowl and a pan
        assert abs(pit.volume - share * 3 * pit.area) < pit.volume_half_width < pit.volume / 2


def test_a_doubtful_floor_counts_only_if_the_picture_shows_its_glint():
    result = small_pit(3, is_hole=False)
    assert measure(result).pits == ()
    result.image[disc(4)] *= 2
    assert the_pit(result).depth == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(("radius_px", "light", "brighter"), [(20, 0.2, 1.3), (10, 0.02, 2)])
def test_mottle_in_a_wide_spot_and_noise_in_a_black_one_are_no_glint(radius_px, light, brighter):
    result = darkened(with_maps(np.where(disc(radius_px), np.nan, TILTED)), disc(radius_px), light)
    result.raw_height[118:122, 178:182] = TILTED[120, 180] - 3
    assert measure(darkened(result, disc(5), brighter)).pits == ()


def test_a_floor_that_clearly_mirrors_the_lamp_is_no_point():
    cone = cv2.GaussianBlur(12 * np.clip(1 - RADIUS / 35, 0, 1), (0, 0), 4)
    assert the_pit(darkened(with_maps(TILTED - cone), disc(35) & ~disc(10))).flags == ()


def test_in_a_wide_pit_the_heights_outrank_a_shallower_lamp():
    result = unseen(BOWL, disc(3, column=230))
    result.raw_height[119:121, 229:231] = TILTED[120, 230] - 12
    result.gap[disc(3, column=230)] = Gap.HOLE
    assert the_pit(result).depth == pytest.approx(20, abs=0.4)


def test_a_floor_above_the_level_is_a_bump_and_no_pit():
    assert measure(small_pit(-3, is_hole=True)).pits == ()


def gentle_pit(depth, uncertainty_um):
    """Bare metal shows in the uncertainty of its heights."""
    return darkened(with_maps(TILTED - depth, uncertainty_um), depth > 0)


def test_a_bowl_of_bare_metal_with_no_glint_may_be_a_cone():
    depth = bowl(120, 180, 45, 3.2)
    assert the_pit(gentle_pit(depth, 0.25)).flags == ("pointed",)
    assert the_pit(gentle_pit(depth, 0.1)).flags == ()
    assert the_pit(darkened(gentle_pit(depth, 0.25), disc(10), 1.8)).flags == ()
    assert the_pit(gentle_pit(np.minimum(3 * depth, 3.2), 0.25)).flags == ()


def test_a_gentler_one_has_a_wider_half_width():
    pit = the_pit(gentle_pit(bowl(120, 180, 60, 2.6), 0.2))
    assert pit.flags == () and pit.depth_half_width > 0.7


def test_a_clear_glint_is_no_dark_point():
    cone = cv2.GaussianBlur(np.clip(7 - RADIUS / 13, 0, 7), (0, 0), 4)
    result = darkened(unseen(cone, disc(70) & ~disc(64)), disc(64))
    assert the_pit(darkened(result, disc(10), 1.8)).flags == ()


def test_a_floor_with_no_glint_may_be_the_blur_of_a_cone_s_rim():
    pit = the_pit(small_pit(2, is_hole=True))
    assert pit.flags == () and pit.depth_half_width > pit.depth / 2
    assert the_pit(darkened(small_pit(2, is_hole=True), disc(4), 1.4)).depth_half_width < 0.6


def test_in_a_wider_pit_such_a_floor_gives_only_a_bound():
    pit = the_pit(small_pit(4, is_hole=True, radius_px=21))
    assert pit.flags == ("unmeasured_floor",) and pit.depth < 2


def test_in_a_narrow_pit_clearly_deeper_heights_outrank_the_lamp():
    result = unseen(8 * np.clip(1 - RADIUS / 20, 0, 1), disc(2, column=194))
    result.raw_height[119:121, 193:195] = TILTED[120, 194] - 4
    result.gap[disc(2, column=194)] = Gap.HOLE
    pit = the_pit(result)
    assert pit.flags == ("pointed",) and 5 < pit.depth < 8
