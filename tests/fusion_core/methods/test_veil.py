import numpy as np
import pytest

from fusion_core import Region, Stack, fuse, read_stack
from fusion_core.fusion import Fusion
from fusion_core.methods.surface.veil import fit_aperture
from fusion_core.model.result import Recipe
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import make_specimen
from tests.support.optics import RADIUS, ROUGH, VIEW, metal, sunken
from tests.support.stacks import rendered, rms


def veil_of(stack):
    survey = Fusion(stack).survey()
    return fit_aperture(survey.cells, survey.slices.spread)


@pytest.mark.parametrize("order", [1, -1], ids=["top-down", "bottom-up"])
def test_the_foot_of_a_cliff_loses_its_veil(order):
    stack = rendered("steps", frames=50)
    veiled, clear = (fuse(stack.frames[::order], unveil=on).image for on in (False, True))
    assert rms(clear - stack.truth) < 0.7 * rms(veiled - stack.truth)


def test_the_floor_of_a_pit_gets_its_own_colour():
    stack, tint = sunken(RADIUS < 50, 25, 36, floor=0.6 * ROUGH), np.array([1.0, 0.8, 0.5])
    frames, floor = np.rint(stack.frames[..., None] * tint).astype(np.uint8), RADIUS[VIEW] < 36
    true = stack.truth[floor].mean() * tint
    assert fuse(frames).image[floor].mean(axis=0) == pytest.approx(true, rel=0.16)
    assert (fuse(frames, unveil=False).image[floor].mean(axis=0) > 1.25 * true).all()


@pytest.mark.parametrize("scene", ["paint", "metal"])
@pytest.mark.slow
def test_a_crop_gets_the_same_veil_and_walls_as_the_whole_picture(scene):
    frames = (rendered("steps", frames=50) if scene == "paint" else metal("gauge")).frames
    stack, region = Stack.of(frames), Region(33, 201, 150, 330)
    crop = Fusion(stack).crop(Recipe(), region).image.astype(int)
    assert np.abs(crop - fuse(stack).image[region.slices]).max() <= 1


@pytest.mark.slow
def test_dark_walls_are_not_taken_for_a_veil():
    assert veil_of(Stack.of(metal("coupon").frames)) is None


@pytest.mark.slow
def test_the_dark_rims_of_the_simulated_coupon_get_no_veil_blots_or_grid():
    lens, rng = Lens(make_specimen("coupon", (700, 700))), np.random.default_rng(0)
    frames = np.float32([lens.picture(-z) + rng.normal(0, 1.5, (700, 700)) for z in range(6, 80)])
    fusion = Fusion(Stack.of(frames))
    survey = fusion.survey()
    assert fit_aperture(survey.cells, survey.slices.spread) is None
    picture = fusion.result(Recipe()).image
    assert picture.min() > lens.sharp.min() / 2
    assert rms(picture - lens.sharp) < 5.2  # 5.5 if its walls show the grid of the cells


@pytest.mark.slow
def test_the_bevels_of_a_real_connector_are_not_taken_for_a_veil(data):
    assert veil_of(read_stack(data / "stacks" / "connector_v4")) is None
