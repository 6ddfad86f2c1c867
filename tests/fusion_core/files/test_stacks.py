"""Stacks as people save them."""

import csv
import hashlib
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from fusion_core import InputError, fuse, read_stack
from fusion_core.files.images import read_image
from fusion_core.files.series import ChoiceNeeded
from fusion_core.model.calibration import Calibration
from fusion_core.model.stack import MAX_FRAMES, MIN_SIDE, Stack

GREY = np.random.default_rng(0).integers(0, 256, (5, 24, 40), np.uint8)
RGB = np.random.default_rng(1).integers(0, 256, (5, 24, 40, 3), np.uint8)
DEEP = GREY.astype(np.uint16) * 200
PALETTE = np.random.default_rng(2).integers(0, 256, (256, 3), np.uint8)
OPAQUE = np.full((24, 40, 1), 255, np.uint8)


def tiff(change=lambda frame: frame, **how):
    return lambda path, frame: tifffile.imwrite(path, change(frame), **how)


def pillow(change=lambda image: image):
    return lambda path, frame: change(Image.fromarray(frame)).save(path)


def with_palette(image):
    image.putpalette(PALETTE.ravel())
    return image


def folder_of(folder, frames=GREY, suffix=".tif", save=tifffile.imwrite):
    folder.mkdir(parents=True, exist_ok=True)
    for k, frame in enumerate(frames):
        save(folder / f"z{k + 8}{suffix}", frame)
    return folder


def frames_of(path, **choice):
    return np.array(list(read_stack(path, choice)))


FORMS = {
    "upper case": (GREY, ".TIF", tiff(), GREY),
    "LZW": (DEEP, ".tif", tiff(compression="lzw"), DEEP),
    "BigTIFF": (DEEP, ".tiff", tiff(bigtiff=True), DEEP),
    "big-endian": (DEEP, ".tif", tiff(byteorder=">"), DEEP),
    "tiled": (GREY, ".tif", tiff(tile=(16, 16)), GREY),
    "min-is-white": (GREY, ".tif", tiff(np.invert, photometric="miniswhite"), GREY),
    "palette": (GREY, ".tif", tiff(colormap=PALETTE.T * np.uint16(257)), PALETTE[GREY]),
    "planar": (RGB, ".tif", tiff(lambda f: f.transpose(2, 0, 1), photometric="rgb"), RGB),
    "RGBA": (RGB, ".tif", tiff(lambda f: np.dstack([f, OPAQUE])), RGB),
    "turned": (GREY, ".tif", tiff(np.rot90, extratags=[(274, "H", 1, 6)]), GREY),
    "float": (GREY / 7, ".tif", tiff(), GREY / 7),
    "BMP": (RGB, ".bmp", pillow(), RGB),
    "grey BMP": (GREY, ".BMP", pillow(), GREY),
    "16-bit PNG": (DEEP, ".png", pillow(), DEEP),
    "RGBA PNG": (RGB, ".png", pillow(lambda image: image.convert("RGBA")), RGB),
    "grey and alpha PNG": (GREY, ".png", pillow(lambda image: image.convert("LA")), GREY),
    "grey palette PNG": (GREY, ".png", pillow(lambda image: image.convert("P")), GREY),
    "palette PNG": (GREY, ".png", pillow(with_palette), PALETTE[GREY]),
}


@pytest.mark.parametrize("form", FORMS)
def test_frames_are_read_as_a_viewer_shows_them(form, tmp_path):
    frames, suffix, save, shown = FORMS[form]
    read = frames_of(folder_of(tmp_path / "Prüfung 5µm" / "试样", frames, suffix, save))
    np.testing.assert_array_equal(read, shown, strict=True)


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_picture_is_turned_as_its_exif_says(name, tmp_path):
    upright = np.zeros((24, 40), np.uint8)
    upright[:8, :16] = 255
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / name, exif=exif, quality=95)
    assert np.abs(read_image(tmp_path / name).astype(int) - upright).max() < 10


def test_other_files_among_the_frames_are_left_out(tmp_path):
    folder_of(tmp_path)
    for name in ("Thumbs.db", ".DS_Store", "._z8.tif", "notes.txt"):
        (tmp_path / name).write_bytes(b"\0\5\26\7")
    for name in ("fused.tif", "height.tif", "stacked.tif"):
        tifffile.imwrite(tmp_path / name, GREY[0])
    np.testing.assert_array_equal(frames_of(tmp_path), GREY)
    np.testing.assert_array_equal(frames_of([*tmp_path.glob("*z*"), tmp_path / "Thumbs.db"]), GREY)
    assert "stacked.tif" in read_stack(tmp_path).warnings[0]


def page_by_page(path, frames):
    for frame in frames:
        tifffile.imwrite(path, frame, append=True)


def by_pillow(path, frames):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, compression="tiff_lzw")


ZYX = {"metadata": {"axes": "ZYX"}}
PAGES = {
    "plain": tiff(metadata=None),
    "shaped": tiff(),
    "appended": page_by_page,
    "Pillow": by_pillow,
    "ImageJ": tiff(imagej=True, byteorder=">", **ZYX),
    "large ImageJ": tiff(imagej=True, truncate=True, byteorder=">", **ZYX),
    "OME": tiff(ome=True, compression="zlib", **ZYX),
}


@pytest.mark.parametrize("form", PAGES)
def test_multi_page_files_are_read_whole_or_refused(form, tmp_path):
    path = tmp_path / "stack.tif"
    PAGES[form](path, DEEP)
    np.testing.assert_array_equal(frames_of(path), DEEP, strict=True)
    np.testing.assert_array_equal(frames_of(tmp_path), DEEP)
    cut = tmp_path / "cut.tif"
    cut.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"cut\.tif.*cut short"):
        frames_of(cut)


@pytest.mark.parametrize(
    ("how", "scale"),
    [
        (
            {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um", "spacing": 0.5}},
            (0.25, 0.5),
        ),
        ({"imagej": True, "resolution": (4e3, 4e3), "metadata": {"unit": "mm"}}, (0.25, None)),
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "um"}}, (None, None)),
        (
            {
                "ome": True,
                "metadata": {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeZ": 2},
            },
            (0.25, 2),
        ),
        ({"resolution": (72, 72), "resolutionunit": "inch", "metadata": {}}, (None, None)),
    ],
)
def test_calibration_comes_from_metadata_and_is_never_guessed(how, scale, tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", GREY, **how | {"metadata": how["metadata"] | {"axes": "ZYX"}}
    )
    assert read_stack(tmp_path / "a.tif").calibration == Calibration(*scale)


def test_channels_and_times_are_never_mixed(tmp_path):
    path, volume = (
        tmp_path / "a.tif",
        np.stack([np.stack([GREY, ~GREY], 1), np.stack([GREY // 2] * 2, 1)]),
    )
    tifffile.imwrite(path, volume, imagej=True, metadata={"axes": "TZCYX"})
    with pytest.raises(ChoiceNeeded, match="2 channels"):
        frames_of(path, time=1)
    np.testing.assert_array_equal(frames_of(path, time=1, channel=2), ~GREY)


def test_a_choice_that_the_stack_does_not_offer_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY, imagej=True, metadata={"axes": "ZYX"})
    np.testing.assert_array_equal(frames_of(tmp_path / "a.tif", channel=1), GREY)
    with pytest.raises(InputError, match="no channel 2"):
        frames_of(tmp_path / "a.tif", channel=2)
    tifffile.imwrite(tmp_path / "a.tif", GREY[0])
    tifffile.imwrite(tmp_path / "b.tif", GREY[1])
    with pytest.raises(InputError, match="no time 3"):
        frames_of(tmp_path, time=3)


@pytest.mark.parametrize("suffix", [".tif", ".png", ".jpg"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:-300]), "cut short"),
        (lambda path: path.write_text("notes"), "not a picture"),
        (lambda path: Image.fromarray(GREY[0, :20]).save(path), "40 x 20"),
        (lambda path: Image.fromarray(RGB[0]).save(path), "colour"),
    ],
)
def test_one_bad_frame_is_named_with_the_cause(suffix, spoil, cause, tmp_path):
    spoil(folder_of(tmp_path, GREY, suffix, pillow()) / f"z10{suffix}")
    with pytest.raises(InputError, match=f"z10{suffix}.*{cause}"):
        fuse(read_stack(tmp_path))


def test_a_folder_with_no_frames_is_refused(tmp_path):
    with pytest.raises(InputError, match="no frames"):
        read_stack(tmp_path)


def test_sizes_past_the_limits_are_refused_from_the_header(tmp_path):
    folder_of(tmp_path, GREY, ".bmp", pillow())
    header = bytearray((tmp_path / "z9.bmp").read_bytes())
    header[18:26] = struct.pack("<ii", 900_000, 900_000)
    (tmp_path / "z9.bmp").write_bytes(header)
    with pytest.raises(InputError, match=r"z9\.bmp.*megapixels"):
        read_stack(tmp_path)
    with pytest.raises(InputError, match="limit"):
        Stack.of([GREY[0]] * (MAX_FRAMES + 1))


def test_pixels_that_are_not_numbers_are_refused():
    with pytest.raises(InputError, match=r"Frame 0.*NaN"):
        fuse(np.where(GREY == 7, np.nan, GREY))


def test_microscope_files_are_read_right_or_refused_for_a_true_reason(data):
    with (data / "tiff_files" / "expected.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    assert rows
    for row in rows:
        path = data / "tiff_files" / row["file"]
        if row["axes"] in ("YX", "YXS"):
            if min(map(int, row["shape"].split("x")[:2])) >= MIN_SIDE:
                stack = read_stack(path)
                assert stack.is_picture and stack.dtype == row["dtype"]
        elif row["axes"][-3:] != "ZYX" and row["axes"][0] != "I":
            with pytest.raises(ChoiceNeeded) as needed:
                read_stack(path)
            assert len(read_stack(path, {needed.value.axis: 2})) == int(row["shape"].split("x")[0])
        else:
            channels = range(int(row["shape"][0])) if row["axes"][0] == "C" else [0]
            pixels = np.array([frames_of(path, channel=channel + 1) for channel in channels])
            assert hashlib.sha256(pixels.tobytes()).hexdigest() == row["sha256_le"], path.name
            stack = read_stack(path, {"channel": 1})
            for got, name in zip(
                vars(stack.calibration).values(), ("pixel_size_um", "z_step_um"), strict=False
            ):
                assert got == (pytest.approx(float(row[name])) if row[name] else None)
            assert fuse(stack).image.dtype == row["dtype"]
