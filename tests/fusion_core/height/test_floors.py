"""Small pits in bare metal, which have no heights but mirror the lamp."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from fusion_core import Calibration, Stack, fuse
from fusion_core.analysis.pits.pitting import measure
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import make_specimen
from tests.benchmarks.pit_scenes import bare, dig
from tests.benchmarks.pit_score import score

SIZE = 272


@cache
def scene():
    """Three pits, and a flat inclusion in the place of a fourth."""
    rng = np.random.default_rng(2)
    depth = dig(rng, SIZE, [(43, 9), (29, 4), (16, 2), (24, 1)])
    is_flat = (depth > 0) & (np.indices(depth.shape).min(axis=0) > SIZE / 2)
    return bare(rng, np.where(is_flat, 0, depth), np.where(is_flat, 0.1, 1), views=200)


def measured(frames, bottom_up=False):
    return measure(fuse(Stack.of(frames, calibration=Calibration(0.275, 1, bottom_up=bottom_up))))


@pytest.mark.slow
@pytest.mark.parametrize("bottom_up", [False, True])
def test_small_pits_get_their_depths_and_a_flat_inclusion_none(bottom_up):
    frames, depth, _ = scene()
    found = measured(frames[::-1] if bottom_up else frames, bottom_up)
    matches, false, _, _ = score(found, depth)
    assert (len(matches), false, len(found.dark_spots)) == (3, 0, 1)
    assert all(not each.flags and abs(each.depth_error) < 1 for each in matches)
    assert all(each.is_covered and abs(each.diameter_error) < 1 for each in matches)


def test_a_shallow_flat_floor_is_not_put_at_a_chance_maximum_of_the_light():
    rng = np.random.default_rng(0)
    frames, depth, _ = bare(rng, dig(rng, SIZE, [(42, 2.7)] * 4, "pan"), views=120)
    matches, *_ = score(measured(frames), depth)
    assert len(matches) == 4 and all(abs(each.depth_error) < 0.7 for each in matches)


def test_a_floor_beyond_the_last_frame_gets_no_depth():
    frames, depth, _ = scene()
    matches, _, _, missed = score(measured(frames[:16]), depth)
    assert not missed and all(each.is_covered for each in matches)


def test_the_glow_of_its_rim_is_not_the_floor_of_a_blackened_pit():
    coupon, corner = make_specimen("dark", (736, 736)), np.s_[:192, :192]  # one pit, 8 um deep
    maps = {name: each[corner] for name, each in vars(coupon).items() if np.ndim(each)}
    lens = Lens(replace(coupon, **maps))
    pictures = np.array([lens.picture(z_um) for z_um in np.arange(-4.0, -60, -1)])
    noisy = np.random.default_rng(0).normal(pictures, np.sqrt(0.6 + pictures / 80))
    found = measured(np.uint8(np.rint(noisy).clip(0, 255)))
    assert len(found.pits) + sum(not spot.is_flat for spot in found.dark_spots) == 1
    assert all(pit.depth < 8 + pit.depth_half_width for pit in found.pits)
