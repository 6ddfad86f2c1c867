import numpy as np
import pytest

from fusion_core.imaging.guided import box_mean
from fusion_core.imaging.tiles import tiles_in_parallel, tiles_in_turn
from fusion_core.model.progress import Cancelled, silent
from fusion_core.model.region import Region

PICTURE = np.random.default_rng(0).random((70, 90, 3), np.float32)
PART = Region(5, 21, 70, 80)
TILES = PART.even_tiles(25)


def blur(box, progress=silent):
    return box_mean(PICTURE[box.slices], 4)


@pytest.mark.parametrize(("margin_px", "equal"), [(4, True), (3, False)])
def test_a_margin_as_wide_as_the_filter_gives_the_whole_picture_s_answer(margin_px, equal):
    expected = box_mean(PICTURE, 4)[PART.slices]
    in_turn = tiles_in_turn(blur, TILES, PICTURE.shape, margin_px, silent)
    at_once = tiles_in_parallel(blur, TILES, PICTURE.shape, margin_px, silent, "")
    assert np.array_equal(in_turn, at_once)
    assert np.allclose(in_turn, expected, atol=1e-6) == equal


def test_boxes_can_start_on_a_grid():
    def copy(box, progress):
        assert box.top % 8 == box.left % 8 == 0
        return PICTURE[box.slices]

    joined = tiles_in_turn(copy, TILES, PICTURE.shape, 2, silent, corner_multiple=8)
    assert np.array_equal(joined, PICTURE[PART.slices])


def test_tiles_in_parallel_can_be_cancelled():
    def cancel(done, step):
        raise Cancelled

    with pytest.raises(Cancelled):
        tiles_in_parallel(blur, TILES, PICTURE.shape, 4, cancel, "")
