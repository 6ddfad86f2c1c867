"""Buffers made by hand, as GenICam's pixel format naming convention lays them out."""

import numpy as np
import pytest
from harvesters.util.pfnc import Dictionary

from hardware.drivers.pixel_formats import decode
from hardware.errors import DeviceError

RUST = {"R": 200, "G": 90, "B": 30, "a": 255}


def padded(picture, padding):
    return np.pad(picture.view(np.uint8), ((0, 0), (0, padding)), constant_values=77).tobytes()


@pytest.mark.parametrize("cell", ["RGGB", "GRBG", "GBRG", "BGGR"])
@pytest.mark.parametrize(("bits", "dtype"), [(8, "u1"), (12, "<u2")])
def test_a_mosaic_of_a_known_colour(cell, bits, dtype):
    mosaic = np.tile(np.reshape([RUST[letter] for letter in cell], (2, 2)), (3, 4)).astype(dtype)
    image = decode(padded(mosaic, 3), f"Bayer{cell[:2]}{bits}", 8, 6, 3)
    assert image.shape == (6, 8, 3) and (image == (200, 90, 30)).all()


@pytest.mark.parametrize("order", ["RGB", "BGR", "RGBa", "BGRa"])
def test_interleaved_colours(order):
    rows = np.tile(np.uint8([RUST[letter] for letter in order]), (4, 5))
    image = decode(padded(rows, 1), f"{order}8", 5, 4, 1)
    assert image.shape == (4, 5, 3) and (image == (200, 90, 30)).all()


@pytest.mark.parametrize("name", ["Mono8", "Mono10", "Mono12", "Mono12p", "Mono12Packed"])
@pytest.mark.parametrize("padding", [0, 1, 2, 3])
def test_padded_rows_give_what_harvesters_makes_of_bare_ones(name, padding):
    rows = np.random.default_rng(1).integers(0, 256, (4, 12), np.uint8)
    wanted = Dictionary.get_proxy(name).expand(rows.ravel()).reshape(4, -1)
    assert np.array_equal(decode(padded(rows, padding), name, wanted.shape[1], 4, padding), wanted)


def test_a_short_or_empty_buffer_is_no_picture_and_an_unknown_format_is_named():
    assert decode(bytes(23), "Mono8", 6, 4) is None
    assert decode(b"", "Mono8", 0, 0, 2) is None
    with pytest.raises(DeviceError, match="YUV422_8"):
        decode(bytes(48), "YUV422_8", 6, 4)
