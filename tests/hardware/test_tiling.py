from itertools import pairwise

import numpy as np
import pytest

from hardware.acquisition.tiling import Field, between, grid, height_at, listed
from hardware.errors import Refused
from hardware.known_surface import Spot
from hardware.xy_stage import turned

FIELD = Field(500, 250, rotation_deg=10)


def seen(tiles):
    return np.array([turned(tile.place, 10) for tile in tiles])


def test_a_grid_lies_along_the_picture_and_runs_to_and_fro():
    tiles = grid((0, 0), 2, 2, FIELD)
    assert [tile.name for tile in tiles] == ["r01c01", "r01c02", "r02c02", "r02c01"]
    assert seen(tiles) == pytest.approx(np.array([(0, 0), (400, 0), (400, 200), (0, 200)]))


@pytest.mark.parametrize(("right_um", "columns"), [(900.5, 3), (910, 4)])
def test_corners_in_any_order_give_the_smallest_grid_that_holds_them(right_um, columns):
    corners = [turned(corner, -10) for corner in ((right_um, -50), (100, 250))]
    places = seen(between(corners, FIELD))
    assert len(places) == 3 * columns
    assert places[0] == pytest.approx((100, -50))


def test_too_many_tiles_or_none_are_refused():
    for plan in (lambda: grid((0, 0), 10**6, 10**6, FIELD), lambda: listed([])):
        with pytest.raises(Refused, match="1 to 2500 tiles"):
            plan()
    assert listed([(5, 6), (7, 8)])[1] == ("p002", (7, 8))


def test_heights_come_from_a_plane_through_the_marks_and_are_level_across_a_line_of_them():
    def spots(*places):
        return [Spot(x, y, 5 + 0.02 * x - 0.01 * y) for x, y in places]

    corners = spots((0, 0), (9000, 0), (0, 6000))
    assert height_at((9000, 6000), corners, FIELD) == pytest.approx(125, abs=0.1)
    assert height_at((800, 900), spots((0, 0), (400, 0)), FIELD) == pytest.approx(21, abs=0.1)


def test_a_cylinder_is_followed_from_the_tiles_so_far():
    known, misses_um = [], []
    for before, tile in pairwise(grid((0, 0), 12, 3, FIELD)):
        known.append(Spot(*before.place, -((before.place[0] - 2000) ** 2) / 100_000))
        true_um = -((tile.place[0] - 2000) ** 2) / 100_000
        misses_um.append(abs(height_at(tile.place, known, FIELD) - true_um))
    assert np.ptp([spot.z_um for spot in known]) > 50
    assert max(misses_um[1:]) < 8
