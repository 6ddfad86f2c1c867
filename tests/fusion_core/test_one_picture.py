"""One picture becomes a result with its own pixels and no heights."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from fusion_core import Calibration, InputError, fuse, read_result, read_stack, write_result
from fusion_core.files.captures import use_flat
from fusion_core.files.images import write_image
from fusion_core.fusion import Fusion
from fusion_core.methods import METHODS
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.model.stack import Stack

NOISE = np.random.default_rng(0).uniform(0, 120, (3, 40, 56, 3))
GREY = NOISE[..., 0].astype(np.uint8)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "uint32", "float32", "float64"])
@pytest.mark.parametrize("picture", [NOISE[0], NOISE[0, ..., 0]], ids=["colour", "grey"])
def test_the_pixels_come_through_fusing_and_saving_exactly(picture, dtype, tmp_path):
    picture = picture.astype(dtype)
    write_result(fuse(picture), tmp_path)
    result = read_result(tmp_path)
    assert result.image.dtype == dtype and np.array_equal(result.image, picture)
    assert not result.has_heights and not result.has_frames


@pytest.mark.parametrize("method", METHODS)
def test_no_method_changes_it_or_finds_a_height(method):
    result = fuse([GREY[0]], method, smoothing_um=2)
    assert np.array_equal(result.image, GREY[0]) and result.image.flags.writeable
    assert result.height.shape == (40, 56) and np.isnan(result.height).all()


def test_a_small_crop_is_denoised_as_the_whole_picture_is():
    fusion = Fusion(Stack.of([np.random.default_rng(0).normal(120, 7, (128, 128)).astype("u1")]))
    recipe, crop = Recipe(denoise=True), Region(50, 60, 70, 80)
    assert np.array_equal(fusion.crop(recipe, crop).image, fusion.result(recipe).image[crop.slices])


def test_denoising_and_a_flat_field_apply_when_asked_for(tmp_path):
    shade = np.linspace(0.5, 1, 56) * np.ones((40, 1))
    noisy = (200 * shade + np.random.default_rng(1).normal(0, 10, shade.shape)).astype(np.uint8)
    assert np.std(fuse(noisy, denoise=True).image - 200 * shade) < 5
    write_image(tmp_path / "a.tif", np.uint16(20_000 * shade))
    write_image(tmp_path / "even.tif", np.uint16(40_000 * shade))
    stack = read_stack(tmp_path / "a.tif")
    use_flat(stack, tmp_path / "even.tif")
    assert fuse(stack).image == pytest.approx(15_000, abs=2)


def test_other_programs_find_small_maps_of_nan_in_place_of_an_earlier_result(tmp_path):
    write_result(fuse(GREY), tmp_path)
    write_result(fuse(np.tile(GREY[0], (8, 8))), tmp_path, overwrite=True)
    maps = {path.name for path in tmp_path.glob("*.tif")} - {"fused.tif"}
    assert maps == {"height.tif", "uncertainty.tif"}
    for name in maps:
        values = tifffile.imread(tmp_path / name)
        assert (values.shape, values.dtype) == ((320, 448), "float32") and np.isnan(values).all()
        assert (tmp_path / name).stat().st_size < values.nbytes / 50
    record = json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))
    stated = [record[name] for name in ("has_heights", "height_unit", "direction_assumed")]
    assert stated == [False, None, False]


def test_it_takes_a_pixel_size_but_no_step_or_direction():
    result = fuse(GREY[0]).recalibrated(Calibration(0.5, 2, True, "20x"))
    assert result.calibration == Calibration(0.5, objective="20x")
    assert result.corrections[0].values.keys() == {"date", "pixel_um", "objective"}
    assert result.height.strides == (0, 0)  # it still takes no memory


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
@pytest.mark.parametrize("known", [(0.275, True), (None, False)])
def test_a_file_or_its_folder_gives_the_scale_and_origin_that_it_records(name, known, tmp_path):
    write_image(tmp_path / name, GREY[0], *known)
    for stack in (read_stack(tmp_path / name), read_stack(tmp_path)):
        assert stack.is_picture and (stack.calibration.pixel_um, stack.simulated) == known


def test_the_last_frame_left_of_a_stack_is_a_picture_also_through_its_result(tmp_path):
    metadata = {"axes": "ZYX", "spacing": 2, "unit": "um"}
    tifffile.imwrite(tmp_path / "s.tif", GREY, imagej=True, resolution=(2, 2), metadata=metadata)
    stack = read_stack(tmp_path / "s.tif", leave_out=[1, 3])
    stack.recalibrate(Calibration(step_um=3, bottom_up=True))
    assert (stack.calibration, stack.warnings) == (Calibration(0.5), ())
    write_result(fuse(stack), tmp_path / "result")
    assert np.array_equal(fuse(read_stack(tmp_path / "result")).image, GREY[1])
    with pytest.raises(InputError, match="no frames"):
        read_stack(tmp_path / "s.tif", leave_out=[1, 2, 3])


def test_a_capture_of_one_frame_is_a_picture(tmp_path):
    capture = Path(__file__).parents[1] / "stored" / "capture"
    shutil.copytree(capture, tmp_path / "c", ignore=shutil.ignore_patterns("z000[1-9].tif"))
    result = fuse(read_stack(tmp_path / "c"))
    assert not result.has_heights and result.calibration.step_um is None


def test_an_animation_is_not_quietly_taken_for_its_first_frame(tmp_path):
    first, *others = map(Image.fromarray, GREY)
    for name, kind in (("a.png", "PNG"), ("camera.jpg", "MPO")):
        first.save(tmp_path / name, kind, save_all=True, append_images=others)
    assert read_stack(tmp_path / "camera.jpg").is_picture
    with pytest.raises(InputError, match="animation"):
        read_stack(tmp_path / "a.png")


def test_several_files_are_not_quietly_taken_for_one_picture(tmp_path):
    write_image(tmp_path / "a.png", GREY[0])
    (tmp_path / "b.raw").touch()
    with pytest.raises(InputError, match=r"only .*a\.png is a frame"):
        read_stack([tmp_path / "a.png", tmp_path / "b.raw"])
