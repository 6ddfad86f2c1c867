"""The uncertainty on painted texture, at the places that each of its terms is for."""

import numpy as np
import pytest

from fusion_core import fuse
from tests.benchmarks.make_metal import cast_rays
from tests.benchmarks.make_stack import Rendered, exposed_8_bits, field
from tests.support.optics import BRIGHT, X, Y, continuous, share_within, sunken
from tests.support.stacks import rendered


def test_it_holds_the_noise_of_a_plane():
    stack = continuous(BRIGHT, 8.3, range(20))
    result = fuse(stack.frames)
    assert share_within(result, stack) > 0.95 and share_within(result, stack, 0.5) < 0.7


def test_it_holds_the_error_of_a_wide_window():
    stack = rendered("polished")
    assert share_within(fuse(stack.frames), stack) > 0.9


@pytest.mark.slow
def test_it_holds_the_error_of_sparse_detail_on_a_slope():
    lines = np.where((X % 36 < 1) | (Y % 36 < 1), 0.2, 0.75)
    stack = continuous(lines, 10 + X / 6, range(58))
    assert share_within(fuse(stack.frames), stack) > 0.96


def test_it_grows_beside_a_cliff():
    stack = sunken(X + Y / 5 > 150, 12, 24, floor=BRIGHT[::-1])
    result = fuse(stack.frames)
    beside = np.abs(X + Y / 5 - 150)[32:-32, 32:-32] < 16
    ratio = (np.abs(result.height - stack.height) / result.uncertainty)[beside]
    assert np.mean(ratio[np.isfinite(ratio)] < 2) > 0.85


def test_it_holds_the_shape_that_steep_facets_hide():
    rng = np.random.default_rng(7)
    depth = np.float32(9 + 0.45 * field(rng, 160, 6) + 0.04 * field(rng, 160, 1.4))
    light, _ = cast_rays(depth, 1.0, 0.2, 18, 120)
    stack = Rendered(np.array([exposed_8_bits(0.85 * each, rng) for each in light]), None, -depth)
    assert share_within(fuse(stack.frames), stack) > 0.88
