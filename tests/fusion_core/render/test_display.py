import numpy as np
import pytest

from fusion_core.imaging.pixels import Levels
from fusion_core.model.raster import Pyramid, Raster
from fusion_core.model.region import Region
from fusion_core.render.colours import PALETTE
from fusion_core.render.display import Display, Heights, draw_heights, draw_picture, toned

RAMP = np.arange(256, dtype=np.uint8)[None]
BYTE = Levels(0, 255)
HEIGHTS = Heights(Pyramid(np.float32([[-10, -7.5, -5, 0, np.nan]])), (-10, 0), "µm")


@pytest.mark.parametrize(
    ("display", "greys"),
    [
        (Display(), [0, 16, 64, 200, 255]),
        (Display(brightness=2), [0, 32, 128, 255, 255]),
        (Display(gamma=2), [0, 64, 128, 226, 255]),
        (Display(shadows=1), [0, 59, 109, 200, 255]),
    ],
)
def test_tones_are_the_same_for_every_pixel_type_and_keep_their_order(display, greys):
    shown = toned(RAMP, BYTE, display)[0]
    assert shown[[0, 16, 64, 200, 255]].tolist() == greys
    assert (np.diff(shown.astype(int)) >= 0).all()
    for dtype, levels in (("u2", Levels(900, 4980)), ("f4", Levels(0, 1)), ("i2", Levels(-255, 0))):
        image = levels.from_unit(np.dstack([RAMP] * 3) / 255, np.dtype(dtype))
        np.testing.assert_allclose(toned(image, levels, display)[0, :, 1], shown, atol=1)


def test_lifted_shadows_show_what_8_bits_would_lose():
    floor, levels = np.arange(32, dtype=np.uint16)[None], Levels(0, 4095)
    assert len(np.unique(toned(floor, levels, Display()))) == 3
    assert len(np.unique(toned(floor, levels, Display(shadows=1)))) == 10


def test_the_legend_names_the_ends_of_the_colours():
    assert draw_heights(HEIGHTS, Display()).legend == ("-10.0", "0.0 µm")
    drawn = draw_heights(HEIGHTS, Display(colour_range=(0.25, 0.5)))
    assert drawn.legend == ("≤ -7.50", "≥ -5.00 µm")
    np.testing.assert_array_equal(drawn.picture.read()[0, :4], PALETTE[[0, 0, -1, -1]])


def test_heights_tint_the_picture_only_where_there_are_any():
    grey = Pyramid(np.full((1, 5), 100, np.uint8))
    assert draw_picture(grey, BYTE, Display(), HEIGHTS).legend is None
    drawn = draw_picture(grey, BYTE, Display(heights_opacity=0.25), HEIGHTS)
    expected = [75 + PALETTE[0] / 4, 75 + PALETTE[-1] / 4, [100] * 3]
    np.testing.assert_allclose(drawn.picture.read()[0, [0, 3, 4]], expected, atol=0.5)
    assert drawn.legend == ("-10.0", "0.0 µm")


class Vast(Raster):
    shape = (10**6, 10**6)

    def __init__(self, dtype):
        self.dtype, self.reads = dtype, []

    def _read(self, region, level):
        self.reads.append((region, level))
        return np.zeros(region.at_level(level).shape, self.dtype)


def test_only_what_is_asked_for_is_read():
    image, heights, region = Vast("u2"), Vast("f4"), Region(4000, 4000, 4800, 4800)
    display = Display(shadows=0.5, heights_opacity=0.5)
    drawn = draw_picture(image, Levels(0, 4095), display, HEIGHTS._replace(raster=heights))
    assert drawn.picture.read(region, 3).shape == (100, 100, 3)
    assert image.reads == heights.reads == [(region, 3)]
