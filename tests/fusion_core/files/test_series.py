"""Which planes of a file are the stack."""

import numpy as np
import pytest
import tifffile
from PIL import Image

from fusion_core import InputError, read_stack
from fusion_core.files.series import ChoiceNeeded
from fusion_core.model.calibration import Calibration
from fusion_core.model.stack import MAX_FRAMES

RGB = np.random.default_rng(0).integers(0, 256, (5, 24, 40, 3), np.uint8)
GREY, OVERVIEW = RGB[..., 0], np.zeros((32, 32), np.uint8)


def frames_of(path, **choice):
    return np.array(list(read_stack(path, choice)))


def scaled(name, pixel_um, step_um, axes="ZYX"):
    sizes = {"PhysicalSizeX": pixel_um, "PhysicalSizeY": pixel_um, "PhysicalSizeZ": step_um}
    return {"Name": name, "axes": axes, **sizes}


def test_each_series_has_its_own_scale(tmp_path):
    path = tmp_path / "a.ome.tif"
    with tifffile.TiffWriter(path) as file:
        file.write(OVERVIEW, metadata=scaled("Overview", 9, 9, "YX"))
        file.write(GREY, metadata=scaled("5x", 1.1, 4))
        file.write(~GREY, metadata=scaled("20x", 0.275, 1))
    with pytest.raises(ChoiceNeeded, match=r"2 series.*--series 1 to 2") as needed:
        read_stack(path)
    assert needed.value.names == ("5x", "20x")
    for axis in ("series", "position"):
        stack = read_stack(path, {axis: 2})
        assert (stack.calibration, stack.choices) == (Calibration(0.275, 1), {axis: ("5x", "20x")})
        assert np.array_equal(list(stack), ~GREY)


@pytest.mark.parametrize("kind", ["plain", "shaped", "OME"])
def test_an_overview_before_the_stack_is_no_frame(kind, tmp_path):
    path = tmp_path / "a.tif"
    with tifffile.TiffWriter(path, ome=kind == "OME", shaped=kind == "shaped") as file:
        file.write(OVERVIEW, metadata=scaled("Overview", 9, 9, "YX"))
        file.write(GREY, metadata=scaled("20x", 0.275, 1))
    assert np.array_equal(frames_of(path), GREY)
    assert read_stack(path).calibration.pixel_um == (0.275 if kind == "OME" else None)


@pytest.mark.parametrize("axes", ["TYX", "CYX"])
@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_the_only_long_axis_is_the_stack_whatever_its_label(axes, kind, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY, metadata={"axes": axes}, **{kind: True})
    assert np.array_equal(frames_of(tmp_path), GREY)


@pytest.mark.parametrize(
    ("kind", "notes", "order"),
    [
        ("ome", {"Channel": {"Name": ["Blue", "Green", "Red"]}}, [2, 1, 0]),
        ("ome", {"Channel": {"Color": [16711935, -16776961, 65535]}}, [1, 0, 2]),
        ("imagej", {"mode": "composite"}, [0, 1, 2]),
    ],
)
def test_red_green_and_blue_channels_are_colour(kind, notes, order, tmp_path):
    planes, how = np.moveaxis(RGB[..., order], 3, 1), {kind: True, "photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "a.tif", planes, metadata={"axes": "ZCYX", **notes}, **how)
    assert np.array_equal(frames_of(tmp_path), RGB)
    assert np.array_equal(frames_of(tmp_path, channel=2), planes[:, 1])


@pytest.mark.parametrize("compression", [None, "tiff_lzw", "jpeg"])
@pytest.mark.parametrize("mode", ["CMYK", "YCbCr"])
def test_print_and_video_colours_become_rgb(mode, compression, tmp_path):
    colours = np.broadcast_to(RGB[:, :1, :1], RGB.shape)
    first, *rest = (Image.fromarray(frame).convert(mode) for frame in colours)
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression=compression)
    assert np.abs(frames_of(tmp_path).astype(int) - colours).max() <= 4


@pytest.mark.parametrize("pixel_um", [25400 / 72, 264.6, 25400 / 300])
def test_dots_per_inch_as_a_length_are_no_calibration(pixel_um, tmp_path):
    tifffile.imwrite(tmp_path / "a.ome.tif", GREY, metadata=scaled("", pixel_um, 1))
    assert read_stack(tmp_path).calibration == Calibration()


@pytest.mark.parametrize("how", [{"metadata": None}, {}, {"imagej": True}, {"ome": True}])
def test_too_many_pages_are_refused_before_the_last_is_reached(how, tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((MAX_FRAMES + 9, 2, 2), np.uint8), **how)
    monkeypatch.delattr(tifffile.TiffFile, "series")
    with pytest.raises(InputError, match=rf"a\.tif has .*{MAX_FRAMES}"):
        read_stack(tmp_path)
