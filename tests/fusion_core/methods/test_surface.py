"""`surface` against rendered stacks with a known answer."""

import cv2
import numpy as np
import pytest

from fusion_core import fuse
from fusion_core.fusion import Fusion
from fusion_core.height.preview import LiveFusion
from fusion_core.imaging import planes
from fusion_core.methods.surface import picture
from fusion_core.model.calibration import Calibration
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.model.stack import Stack
from tests.benchmarks.make_stack import MARGIN_PX
from tests.support.stacks import overhang, rendered, rms


def padded(top, bottom, left, right):
    """Where pixels of the frame lie in the surface that `sculpt` is given."""
    return np.s_[top + MARGIN_PX : bottom + MARGIN_PX, left + MARGIN_PX : right + MARGIN_PX]


PATCH, INSIDE = padded(120, 260, 120, 260), np.s_[145:235, 145:235]


@pytest.mark.parametrize(
    ("scene", "picture", "height"),
    [("pit", 1.09, 0.2), ("fracture", 0.95, 0.2), ("polished", 0.72, 0.35)],
)
def test_picture_and_height_are_close_to_the_truth(scene, picture, height):
    stack = rendered(scene)
    result = fuse(stack.frames)
    assert rms(result.image - stack.truth) < picture
    assert rms(result.height - stack.height) < height
    assert np.isfinite(result.height).mean() > 0.97
    assert not result.warnings


@pytest.mark.slow
def test_heights_at_cliffs_are_on_the_right_level_or_missing():
    stack = rendered("steps", frames=50)
    height = fuse(stack.frames).height
    assert np.mean(np.abs(height - stack.height) > 2) < 0.01
    assert np.isfinite(height).mean() > 0.75


@pytest.mark.parametrize(("bottom_up", "sign"), [(False, 1), (True, -1)])
def test_height_follows_step_and_direction_on_oblong_frames(bottom_up, sign):
    stack = rendered("pit")
    oblong = Stack.of(stack.frames[:, 41:250, :], calibration=Calibration(None, 0.5, bottom_up))
    assert rms(fuse(oblong).height - sign * 0.5 * stack.height[41:250]) < 0.1


def test_a_missing_frame_does_not_shift_later_heights():
    stack, kept = rendered("pit"), [k for k in range(24) if k != 10]
    assert rms(fuse(Stack.of(stack.frames[kept], steps=kept)).height - stack.height) < 0.2


def flat_patch(reflectance, depth):
    reflectance[PATCH] = 0.42


def dark_hole(reflectance, depth):
    reflectance[PATCH] = 0.01


def glare(reflectance, depth):
    reflectance[PATCH] = 1


@pytest.mark.parametrize("sculpt", [flat_patch, dark_hole, glare])
def test_a_featureless_patch_is_smooth_and_unmeasured(sculpt):
    stack = rendered("fracture", sculpt=sculpt)
    result = fuse(stack.frames)
    assert np.isnan(result.height[INSIDE]).mean() > 0.98
    assert not result.confidence[np.isnan(result.height)].any()
    assert not result.beyond[INSIDE].any()
    assert result.image[INSIDE].std() < max(stack.frames[12][INSIDE].std(), 1)
    assert np.mean(np.abs(result.height - stack.height) > 2) < 0.002


@pytest.mark.parametrize(("width", "grey"), [(40, 0.01), (40, 0.15), (60, 0.42)])
def test_a_narrow_hole_or_a_small_blank_patch_is_not_bridged(width, grey):
    def sculpt(reflectance, depth):
        reflectance[padded(160, 160 + width, 160, 160 + width)] = grey

    middle = np.s_[156 + width // 2 : 164 + width // 2]
    assert np.isnan(fuse(rendered("fracture", sculpt=sculpt).frames).height[middle, middle]).all()


def grains_on_a_slope(reflectance, depth):
    reflectance[:] = 0.75
    reflectance[::36] = reflectance[:, ::36] = 0.2
    depth[:] = np.linspace(-6, 54, len(depth)).clip(1, 47)


@pytest.mark.slow
def test_grain_boundaries_do_not_turn_a_slope_into_stairs():
    stack = rendered("polished", frames=48, sculpt=grains_on_a_slope)
    height = fuse(stack.frames).height
    assert rms(height - stack.height) < 0.15
    assert np.isfinite(height).mean() > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("last", [12, 20, 28])
def test_a_floor_below_the_last_frame_has_no_height(last):
    stack = rendered("pit", frames=48)
    result = fuse(stack.frames[: last + 1])
    below = stack.height < -last - 1.5
    assert np.isnan(result.height[below]).mean() > 0.995
    assert np.mean(result.beyond[below] == -1) > 0.95 and not (result.beyond == 1).any()
    assert not result.beyond[stack.height > -last + 3].any()
    assert any("last frame" in warning for warning in result.warnings)


def test_a_level_too_far_off_to_show_its_side_is_still_warned_of():
    stack = rendered("steps", frames=50)
    result = fuse(stack.frames[:18])
    assert np.mean(np.abs(result.height - stack.height) > 2) < 0.01
    assert any("sharp in no frame" in warning for warning in result.warnings)


def test_frames_of_pure_noise_have_no_height():
    frames = np.random.default_rng(0).normal(100, 3, (60, 200, 300)).astype(np.uint8)
    result = fuse(frames)
    assert np.isnan(result.height).all()
    assert result.image.std() < 1


@pytest.mark.parametrize("grey", [0, 128, 255])
def test_blank_frames_give_a_blank_picture(grey):
    result = fuse(np.full((12, 40, 50), grey, np.uint8))
    assert (result.image == grey).all() and np.isnan(result.height).all()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("plateau", [{}, {"grey": 120, "drop": 30}], ids=str)
def test_a_textured_floor_does_not_show_through_a_smooth_plateau(order, plateau):
    frames, top = overhang(**plateau), np.s_[124:256, 124:256]
    result = fuse(frames[::order])
    depth = -result.height if order == 1 else len(frames) - 1 + result.height
    assert np.mean(depth[top] > 10) < 0.002
    assert result.image[top].std() < 2.5 < frames[-6][top].std() / 2


def test_nor_does_it_where_the_plateau_has_no_visible_edge():
    height = fuse(overhang(grey=100)).height
    assert np.mean(height[120:260, 120:260] < -10) < 0.05


def test_the_edge_of_a_smooth_plateau_does_not_lend_its_height_to_the_floor():
    height = fuse(overhang(grey=120, drop=30)).height
    true = np.full(height.shape, -36)
    true[120:260, 120:260] = -6
    assert np.mean(np.abs(height - true) > 2) < 0.002


def scratched(reflectance, depth):
    reflectance[:] = 0.7 + (reflectance - 0.7).clip(-0.02, 0.02)
    reflectance[padded(100, 102, 40, 340)] -= 0.08
    for column in range(60, 330, 30):
        reflectance[padded(250, 253, column, column + 3)] -= 0.15


def test_thin_scratches_and_inclusions_keep_their_contrast():
    stack = rendered("polished", sculpt=scratched)
    image = fuse(stack.frames).image.astype(float)
    for mark, beside in (
        (np.s_[100:102, 50:330], np.s_[106:108, 50:330]),
        (np.s_[251, 61:330:30], np.s_[251, 71:340:30]),
    ):
        true = (stack.truth[beside] - stack.truth[mark]).mean()
        assert (image[beside] - image[mark]).mean() == pytest.approx(true, rel=0.1)


def test_no_noise_reduction_gives_the_cameras_own_pixels():
    frames = rendered("pit").frames
    assert (fuse(frames, noise_reduction=0).image == frames).any(axis=0).all()


def test_colour_channels_stay_apart():
    stack, tint = rendered("pit"), np.array([1.0, 0.7, 0.4])
    image = fuse(np.rint(stack.frames[..., None] * tint).astype(np.uint8)).image
    assert rms(image - stack.truth[..., None] * tint) < 1.09


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("u2", 1, 0),
        ("u2", 16, 0),
        ("u2", 257, 0),
        ("u2", 1, 30000),
        ("i2", 1, -100),
        ("f4", 1 / 255, 0),
        ("f8", 1e-6, 0),
    ],
)
def test_other_pixel_types_fuse_like_eight_bits(dtype, scale, offset):
    frames = rendered("pit").frames
    clean, other = fuse(frames), fuse((frames * float(scale) + offset).astype(dtype))
    assert other.image.dtype == dtype
    assert rms((other.image.astype(float) - offset) / scale - clean.image) < 0.5
    assert rms(other.height - clean.height) < 0.05


def test_two_frames_give_the_sharp_half_of_each():
    truth = rendered("fracture").truth.round().astype(np.uint8)
    pair = np.stack([truth, truth])
    pair[0, :, 200:] = cv2.GaussianBlur(truth, (0, 0), 3)[:, 200:]
    pair[1, :, :200] = cv2.GaussianBlur(truth, (0, 0), 3)[:, :200]
    error = fuse(pair).image.astype(float) - truth
    assert rms(error[:, :205]) < 1 and rms(error[:, 195:]) < 1


@pytest.mark.parametrize("shape", [(2, 16, 16), (3, 17, 301), (40, 33, 19, 3)])
def test_tiny_and_odd_stacks_keep_their_shape(shape):
    result = fuse(np.random.default_rng(0).integers(0, 255, shape, np.uint8))
    assert result.image.shape == shape[1:] and result.height.shape == shape[1:3]


def test_a_crop_equals_that_part_of_the_whole_picture():
    stack, region = Stack.of(rendered("pit", size=448).frames), Region(33, 201, 150, 448)
    crop = Fusion(stack).crop(Recipe(), region).image.astype(int)
    assert np.abs(crop - fuse(stack).image[region.slices]).max() <= 1


def test_a_live_scan_gives_the_same_result_and_a_sharp_preview():
    stack, live = rendered("pit"), LiveFusion(spread=1.8)
    for frame in stack.frames:
        live.add(frame)
    result, later = Fusion(Stack.of(stack.frames), live.scan).result(Recipe()), fuse(stack.frames)
    np.testing.assert_array_equal(result.image, later.image)
    np.testing.assert_array_equal(result.height, later.height)
    assert rms(live.preview() - stack.truth) < 3


def test_maps_that_overflow_to_disk_give_the_same_result(monkeypatch):
    frames = rendered("pit").frames
    in_memory = fuse(frames)
    monkeypatch.setattr(planes, "_MEMORY_BYTES", 100_000)
    monkeypatch.setattr(planes, "_FEWEST_PLANES", 1)
    np.testing.assert_array_equal(fuse(frames).height, in_memory.height)


def test_a_very_large_frame_is_blended_in_blocks_without_a_seam(monkeypatch):
    frames = rendered("pit").frames
    at_once = fuse(frames).image.astype(int)
    monkeypatch.setattr(picture, "_GREY_ROWS", 100)
    monkeypatch.setattr(picture, "_BLOCK_COLUMNS", 150)
    assert np.abs(fuse(frames).image - at_once).max() <= 1
