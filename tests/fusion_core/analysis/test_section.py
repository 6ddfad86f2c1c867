"""What a microscope's program or optics add to a picture is not the specimen."""

import cv2
import numpy as np
import pytest

from fusion_core.analysis.section import Section

ROWS, COLUMNS = np.mgrid[:300, :400]


def metal():
    noise = np.random.default_rng(0).normal(size=ROWS.shape)
    return np.uint8(130 + 100 * cv2.GaussianBlur(noise, (0, 0), 2) + 2 * noise)


def write(picture, at, grey):
    cv2.putText(picture, "50 um", at, cv2.FONT_HERSHEY_SIMPLEX, 0.4, grey)


def bar(picture):
    picture[280:284, 300:380] = picture[276:288, [300, 379]] = 255
    write(picture, (320, 276), 255)


def label_box(picture):
    picture[10:40, 10:70] = 255
    write(picture, (20, 30), 0)


def data_strip(picture):
    picture[260:] = 0
    for left in (10, 150, 300):
        write(picture, (left, 285), 255)


def missing_tile(picture):
    picture[:100, :150] = 0


def field_stop(picture):
    picture[np.hypot(ROWS - 150, COLUMNS - 200) > 190] //= 12


@pytest.mark.parametrize("add", [bar, label_box, data_strip, missing_tile, field_stop])
def test_what_was_added_is_left_out_and_little_else(add):
    picture = metal()
    add(picture)
    added, shown = picture != metal(), Section.of(picture).shown
    assert not shown[added].any() and shown[~added].mean() > 0.94


def test_a_label_is_found_in_a_jpeg():
    picture = metal()
    label_box(picture)
    saved = cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], 0)
    assert not Section.of(saved).shown[10:40, 10:70].any()


@pytest.mark.parametrize(
    "black",
    [ROWS < 50, abs(ROWS - 40) < 8, np.hypot(ROWS - 40, COLUMNS - 200) < 30],
    ids=["resin", "a layer", "a pore"],
)
def test_black_parts_of_the_specimen_are_shown(black):
    picture = metal() * cv2.GaussianBlur(np.float32(~black), (0, 0), 1)
    assert Section.of(np.uint8(picture)).shown.all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 90), (90, 2, 3)])
def test_a_tiny_picture_of_any_depth_is_scaled_to_one(shape):
    pixels = np.full(shape, 4095, np.uint16)
    pixels.flat[0] = 100
    section = Section.of(pixels)
    assert section.shown.all() and section.colour.ndim == 3 and section.colour.max() <= 1


def test_a_drawing_in_black_and_white_is_shown_whole():
    assert Section.of(np.uint8(255 * ((ROWS % 50 == 25) | (COLUMNS % 50 == 25)))).shown.all()
