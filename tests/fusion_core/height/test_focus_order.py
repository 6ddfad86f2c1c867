import cv2
import numpy as np
import pytest

from fusion_core.height.focus_order import FocusOrder
from fusion_core.height.preview import LiveFusion
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import make_specimen
from tests.support.knob import uneven_turn

SHAPE = (160, 192)


def in_order(pictures):
    """The Z of the pictures that are kept."""
    order, kept, random = FocusOrder(), [], np.random.default_rng(0)
    for z_um, picture in pictures:
        noisy = (picture + random.normal(0, 1.5, picture.shape)).clip(0, 255).astype(np.uint8)
        if order.offer(noisy):
            kept.insert(order.places[-1], z_um)
    return kept


@pytest.mark.parametrize("specimen", ["pit", "fracture"])
def test_a_second_pass_adds_little_even_after_a_drift(specimen):
    lens, path = Lens(make_specimen(specimen, SHAPE)), uneven_turn(0, -99)
    first = [(z, lens.picture(z)[:, 4:]) for z in path]
    back = [(z, lens.picture(z)[:, :-4]) for z in uneven_turn(-99, 0, seed=1)]
    once = in_order(first)
    assert once == sorted(once, reverse=True)
    assert len(in_order(first + back)) < 1.3 * len(once)


def test_both_sides_of_focus_on_bare_metal_are_kept_in_order():
    relief = cv2.GaussianBlur(np.random.default_rng(1).normal(0, 60, SHAPE), (0, 0), 1.5)
    turned = (-2, -1, -0.5, -1, -2, -4, -2, -1, -0.5, 0.5, 1, 2, 4)
    pictures = [(z, 120 + z * cv2.GaussianBlur(relief, (0, 0), 1 + abs(z))) for z in turned]
    kept = in_order(pictures)
    assert kept in (sorted(kept), sorted(kept, reverse=True)) and {-0.5, 0.5} <= set(kept)


def test_a_jump_of_the_focus_does_not_blur_the_preview():
    lens, order = Lens(make_specimen("flat", SHAPE)), FocusOrder()
    live = LiveFusion(2, jumps=order.jumps)
    for z_um in (-16, -15, -14, -13, -12, -14, -18, -21, -26):
        if order.offer(picture := lens.picture(z_um)):
            live.add(picture)
    assert cv2.PSNR(live.preview(), lens.sharp) > 35  # 25 if the jump goes unnoticed
