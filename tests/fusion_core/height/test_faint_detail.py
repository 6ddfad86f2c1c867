import numpy as np
import pytest

from fusion_core import fuse
from tests.support import optics


def share_within_two_uncertainties(faintness, depth_um):
    reflectance = 0.3 + (optics.BRIGHT - 0.6) / faintness
    stack = optics.continuous(reflectance, depth_um, range(20))
    result = fuse(stack.frames)
    ratio = np.abs(result.height - stack.height) / result.uncertainty
    return np.mean(ratio[np.isfinite(ratio)] < 2)


@pytest.mark.parametrize("faintness", [10, 14, 18])
def test_the_uncertainty_holds_where_no_cell_has_a_peak_of_its_own(faintness):
    assert share_within_two_uncertainties(faintness, 8.3 + optics.X / 200) > 0.88


def test_it_holds_for_faint_detail_just_inside_the_range():
    assert share_within_two_uncertainties(7, 0.7 + optics.X / 2000) > 0.88
