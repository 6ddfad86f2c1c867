"""The quick way of decoding grey PNGs."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from fusion_core import InputError, read_image
from fusion_core.files.png import uncompressed_grey

GREY = np.random.default_rng(0).integers(0, 256, (300, 401), np.uint8)  # it fills two chunks


def as_png(picture):
    Image.fromarray(picture).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_grey_keeps_its_pixels_without_its_compression(tmp_path):
    content = as_png(GREY)
    assert np.array_equal(imagecodecs.png_decode(uncompressed_grey(content)), GREY)
    (tmp_path / "a.png").write_bytes(content)
    assert np.array_equal(read_image(tmp_path / "a.png"), GREY)


@pytest.mark.parametrize("picture", [GREY.astype(np.uint16), np.dstack([GREY] * 3), GREY > 99])
def test_other_kinds_are_left_to_the_library(picture):
    assert uncompressed_grey(as_png(picture)) is None


@pytest.mark.parametrize("damage", [lambda c: c[:-2000], lambda c: c[:5000] + b"xx" + c[5002:]])
def test_a_damaged_file_is_named(damage, tmp_path):
    (tmp_path / "a.png").write_bytes(damage(as_png(GREY)))
    with pytest.raises(InputError, match=r"a\.png"):
        read_image(tmp_path / "a.png")
