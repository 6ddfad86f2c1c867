import cv2
import numpy as np
import pytest

from fusion_core import fuse
from fusion_core.analysis.pits.pitting import measure
from fusion_core.height.glow import find_glow
from fusion_core.imaging.planes import Planes
from fusion_core.model.calibration import Calibration
from fusion_core.model.stack import Stack
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import Specimen, make_specimen


def lit_slices(light):
    """Of the middle of a patch with this light in each slice, in a face of 1000."""
    planes = np.full((len(light), 40, 40), 1000, np.uint16)
    planes[:, 10:30, 10:30] = np.array(light)[:, None, None]
    return [k for k, plane in enumerate(find_glow(Planes(planes), 1).lit) if plane[20, 20]]


def test_light_that_lasts_to_an_end_is_glow_and_counts_sooner_there():
    assert lit_slices([30, 30, 30, 70, 100, 200]) == [4, 5]
    assert lit_slices([200, 100, 70, 30, 30, 30]) == [0, 1]
    assert lit_slices([30, 30, 30, 30, 70, 70]) == [5]


def test_a_glint_and_a_brighter_wall_have_none():
    assert lit_slices([30, 100, 900, 100, 30, 30]) == []
    assert lit_slices([150, 150, 150, 300, 500, 700]) == []


@pytest.mark.slow
def test_black_pits_get_no_false_depth():
    whole, box = make_specimen("dark", (736, 736)), np.s_[20:470, 20:470]
    height = whole.height_um[box]
    lens = Lens(Specimen(whole.reflectance[box], height, whole.phase_contrast[box], True))
    random, lights = np.random.default_rng(0), (256 * lens.picture(-z) for z in range(4, 83))
    frames = [np.uint16(random.normal(light, np.sqrt(3 * light))) for light in lights]
    result = fuse(Stack.of(frames, calibration=Calibration(0.275, 1, False), hdr=True))
    small, large = sorted(measure(result).pits, key=lambda pit: pit.diameter)
    assert small.flags and np.isnan(result.raw_height[60:78, 66:84]).all()
    assert large.depth == pytest.approx(62, abs=1)
    errors = (result.height - 4 - height)[(height < -16) & (result.confidence > 0)]
    assert np.mean(np.abs(errors) > 2) < 0.008
    wall = cv2.erode(np.uint8((height < -25) & (height > -60)), np.ones((5, 5))) > 0
    grid = cv2.Laplacian(result.image, cv2.CV_32F)[wall].std()
    assert grid < 0.4 * result.image[wall].mean()
