"""Real stacks have no truth, but their heights must agree with themselves."""

import numpy as np
import pytest

from fusion_core import read_stack
from fusion_core.fusion import Fusion
from tests.benchmarks.real_stacks import contrast_kept, odd_against_even

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("name", "measured"), [("metal_gear", 0.9), ("fly_small", 0.35)])
def test_contrast_is_kept_and_half_the_frames_give_the_same_heights(data, name, measured):
    fusion = Fusion(read_stack(data / "stacks" / name))
    assert contrast_kept(fusion)[0] > 0.95
    assert np.mean(fusion.survey().cells.confidence > 0) > measured
    apart = odd_against_even(fusion)
    assert np.mean(apart[np.isfinite(apart)] <= 1) > 0.9


def test_what_alignment_leaves_is_not_taken_for_relief(data):
    """Contrast would then be taken from beside its peak, and the motion be doubted."""
    survey = Fusion(read_stack(data / "stacks" / "pcb_board")).survey()
    assert survey.frames.motion[0, 0, 0] / survey.frames.motion[-1, 0, 0] == pytest.approx(
        1.037, abs=0.002
    )
