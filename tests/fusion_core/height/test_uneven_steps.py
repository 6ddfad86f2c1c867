import numpy as np
import pytest

from fusion_core import fuse
from fusion_core.model.calibration import Calibration
from fusion_core.model.stack import Stack
from tests.support import optics

FOCUS_UM = {
    "doubled part way": [*range(7), 8, 10, 12, *range(14, 24)],
    "fine at the floor": [*range(0, 14, 2), *np.arange(14, 19, 0.25), 19, 21, 23],
}


@pytest.mark.parametrize("name", FOCUS_UM)
def test_heights_are_right_within_an_uncertainty_that_is_still_of_use(name):
    focus_um = np.array(FOCUS_UM[name], float)
    truth = optics.continuous(optics.ROUGH, 5.3 + optics.bowl(150, 12), focus_um)
    step_um = np.median(np.diff(focus_um))
    scale = Calibration(step_um=step_um, bottom_up=False)
    result = fuse(Stack.of(truth.frames, steps=focus_um / step_um, calibration=scale))
    assert np.nanmax(np.abs(result.height - truth.height)) < 1
    assert optics.share_measured(result) > 0.99
    assert optics.share_within(result, truth) > 0.95
    assert np.nanmedian(result.uncertainty) < 0.3
