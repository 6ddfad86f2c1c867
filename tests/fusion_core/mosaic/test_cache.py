"""Stitching while the tiles come in."""

import numpy as np
import pytest

from fusion_core import Region
from fusion_core.mosaic.cache import StitchCache
from fusion_core.mosaic.stitching import stitch
from fusion_core.mosaic.tile import Tile
from tests.support.tiles import cut, grid_corners, pictures, texture, tiles_of

CORNERS = grid_corners(2, 3)


@pytest.fixture
def tiles():
    surface = texture(seed=5, grain_px=12) / 25
    heights = [cut(surface, corner) - index for index, corner in enumerate(CORNERS)]
    return tiles_of(pictures(texture(), CORNERS, gains=np.linspace(0.9, 1.1, 6)), heights)


def test_tiles_that_were_stitched_with_their_neighbours_are_not_read_again(tiles, monkeypatch):
    at_once, cache, read = stitch(tiles), StitchCache(len(tiles)), Tile.read
    for group in ([0, 1, 3, 4], [1, 2, 4, 5]):
        stitch([tiles[index] for index in group], cache=cache)

    def only_a_pixel(tile, name, region=None):
        assert region and region.shape == (1, 1)
        return read(tile, name, region)

    with monkeypatch.context() as patch:
        patch.setattr(Tile, "read", only_a_pixel)
        in_turn = stitch(tiles, cache=cache)
    np.testing.assert_allclose(in_turn.height, at_once.height, atol=0.001)
    np.testing.assert_allclose(in_turn.image, at_once.image, atol=1)


@pytest.mark.parametrize(("reading", "kept"), [(125, 1), (95, 0)])
def test_a_match_that_the_stage_contradicts_is_left_to_the_whole_mosaic(reading, kept):
    pair = tiles_of(pictures(texture(), [(0, 0), (0, 125)]), readings=[(0, 0), (0, reading)])
    cache = StitchCache(2)
    stitch(pair, cache=cache)
    assert len(cache.links_among(pair)) == kept


@pytest.mark.parametrize("name", ["image", "height", "gap"])
def test_a_quick_level_has_the_mosaics_own_pixels(tiles, name):
    raster = stitch(tiles, quick=True).raster(name)
    whole = raster.read()
    np.testing.assert_array_equal(raster.read(level=3), whole[::8, ::8])
    np.testing.assert_array_equal(
        raster.read(Region(102, 50, 250, 333), 2), whole[100:250:4, 48:333:4]
    )
