import numpy as np
import pytest

from fusion_core import fuse
from fusion_core.model.result import Gap
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import make_specimen
from tests.benchmarks.make_metal import cast_rays
from tests.benchmarks.make_stack import exposed_8_bits, field
from tests.support.optics import BRIGHT, PADDED, continuous


def wavy_metal(waves_um, texture_um, size=160, wave_px=7):
    rng = np.random.default_rng(3)
    waves = waves_um * field(rng, size, wave_px)
    depth = np.float32(10 + waves + texture_um * field(rng, size, 1.4))
    light, _ = cast_rays(depth, 1.0, 0.2, 21, 80)
    return fuse(np.array([exposed_8_bits(0.85 * each, rng) for each in light]))


@pytest.mark.parametrize("waves_um", [0.25, 0.5])  # which pass for relief, and for paint
def test_images_of_the_lamp_give_no_height_and_the_result_says_why(waves_um):
    result = wavy_metal(waves_um, 0)
    assert np.isnan(result.height).all() and np.isnan(result.raw_height).all()
    assert np.mean(result.gap == Gap.WAVY_MIRROR) > 0.95
    assert len(result.warnings) == 1 and "wavy mirror" in result.warnings[0]


def test_a_trace_of_texture_is_not_enough():
    assert np.isnan(wavy_metal(1, 0.012, wave_px=14).height).mean() > 0.9


def test_the_textured_part_of_a_field_keeps_its_heights():
    result = wavy_metal(0.5, 0.04 * (np.arange(256) < 128), 256)
    assert np.isfinite(result.height[:, :64]).mean() > 0.9
    assert np.isnan(result.height[:, 144:]).all()


def test_a_rough_surface_with_a_texture_is_no_mirror():
    depth = 10 + 2 * field(np.random.default_rng(1), PADDED, 7)
    assert not (fuse(continuous(BRIGHT, depth, range(21)).frames).gap == Gap.WAVY_MIRROR).any()


def test_a_steep_fracture_is_no_mirror():
    lens, rng = Lens(make_specimen("fracture", (256, 256))), np.random.default_rng(0)
    frames = np.array([exposed_8_bits(lens.picture(-z) / 255, rng) for z in range(100)])
    assert np.isfinite(fuse(frames).height).mean() > 0.7
