import csv

import cv2
import numpy as np
import pytest

from fusion_core import InputError, read_image
from fusion_core.mosaic.layout import Link, _consistent
from fusion_core.mosaic.locating import locate
from fusion_core.mosaic.matching import match
from fusion_core.mosaic.sketch import Sketch
from fusion_core.mosaic.stitching import stitch
from tests.support.tiles import errors_px, grid_corners, named_in, pictures, texture, tiles_of

CORNERS = grid_corners()


def stitched(scene, corners=CORNERS, readings=None):
    return stitch(tiles_of(pictures(scene, corners), readings=readings))


def with_blank_middle():
    scene = texture()
    scene[120:300, 120:300] = 120
    return scene


def test_a_shuffled_staggered_layout_is_found():
    corners = np.array([(140, 130), (0, 0), (260, 10), (50, 128), (120, 4), (270, 140), (90, 255)])
    errors = errors_px(stitched(texture(), corners), corners)
    assert len(errors) == 7
    assert max(errors.values()) < 0.1


def test_an_offset_is_found_between_pixels():
    scene = texture()
    moved = cv2.warpAffine(scene, np.array([[1, 0, -0.5], [0, 1, -0.25]]), scene.shape)
    one, other = Sketch.of(scene[:160, :160]), Sketch.of(moved[:160, 120:280])
    assert match(one, other, np.array([0, 120])) == pytest.approx((0.25, 120.5), abs=0.1)


def test_texture_as_faint_as_the_noise_is_placed():
    corners = grid_corners(2, 2, step=110)
    errors = errors_px(stitched(texture(contrast=1.5), corners), corners)
    assert len(errors) == 4
    assert max(errors.values()) < 0.5


def test_a_blank_tile_is_left_out_and_named():
    mosaic = stitched(with_blank_middle())
    assert named_in(mosaic, "tiles_left_out") == ["t4"]
    assert "t4" not in errors_px(mosaic, CORNERS)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_blank_tile_goes_by_its_reading_as_the_turned_camera_sees_it(mirror):
    scene, turn = texture(), np.radians(3)
    scene[245:, 245:] = 120
    readings = CORNERS @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    mosaic = stitched(scene, readings=readings * (1, mirror))
    assert named_in(mosaic, "tiles_by_reading") == ["t8"]
    assert max(errors_px(mosaic, CORNERS).values()) < 1
    assert abs(mosaic.mosaic.rotation_deg) == pytest.approx(3, abs=0.1)


def test_overlaps_overrule_a_wrong_reading():
    readings = CORNERS.copy()
    readings[2] += 300
    mosaic = stitched(texture(), readings=readings)
    assert named_in(mosaic, "tiles_off_reading") == ["t2"]
    assert max(errors_px(mosaic, CORNERS).values()) < 0.1


@pytest.mark.parametrize("pattern", ["grid", "grinding marks"])
def test_a_pattern_is_never_guessed(pattern):
    scene = np.tile(texture((12, 12)), (40, 40))
    if pattern == "grinding marks":
        scene = np.tile(texture((1, 480)), (480, 1))
    corners = grid_corners(2, 2)
    with pytest.raises(InputError, match="No two tiles overlap beyond doubt"):
        stitched(scene, corners)
    mosaic = stitched(scene, corners, readings=corners)
    assert len(named_in(mosaic, "tiles_by_reading")) == 4
    assert max(errors_px(mosaic, corners).values()) == 0


def test_two_pits_that_look_alike_join_no_tiles():
    scene = np.full((160, 480), 150, np.float32)
    for column in (140, 340):
        cv2.circle(scene, (column, 80), 8, 50, -1)
    with pytest.raises(InputError, match="No two tiles"):
        stitched(scene, np.array([(0, 0), (0, 320)]))


def test_tiles_that_fit_in_two_places_lose_their_links():
    step = np.array([0.0, 100])
    links = [Link(0, 1, step), Link(1, 2, step), Link(0, 2, step), Link(3, 4, step)]
    assert [link[:2] for link in _consistent(5, links, 160)] == [(3, 4)]


def test_a_live_picture_is_found_among_placed_tiles():
    scene = texture()
    placed = list(zip(map(Sketch.of, pictures(scene, CORNERS[:4])), CORNERS[:4], strict=True))
    places = [(60, 200), CORNERS[0], (320, 320)]
    moved, still, away = map(Sketch.of, pictures(scene, places, seed=1))
    assert locate(moved, placed) == pytest.approx((60, 200), abs=0.2)
    assert locate(still, placed[:1], near=CORNERS[0]) == pytest.approx(CORNERS[0], abs=0.2)
    assert locate(away, placed) is None


def test_a_live_picture_whose_spots_mislead_is_found_near_its_last_place():
    tile, live, other = map(Sketch.of, pictures(texture(), [(0, 0), (10, 100), (320, 320)]))
    found = locate(live._replace(spots=other.spots), [(tile, (0, 0))], near=(0, 0))
    assert found == pytest.approx((10, 100), abs=0.2)


def test_real_tiles_agree_with_the_published_offsets(data):
    folder = data / "tiles_dendrite"
    names = ["r0_c0.jpg", "r0_c1.jpg", "r1_c0.jpg", "r1_c1.jpg"]
    mosaic = stitch(tiles_of(read_image(folder / "tiles" / name) for name in names))
    at = {name: np.array(tile[1:3]) for name, tile in zip(names, mosaic.mosaic.tiles, strict=True)}
    pairs = csv.DictReader((folder / "pairs.csv").read_text().splitlines())
    errors = [
        at[pair["b"]] - at[pair["a"]] - (float(pair["dx"]), float(pair["dy"]))
        for pair in pairs
        if {pair["a"], pair["b"]} <= at.keys()
    ]
    assert len(errors) == 3
    assert np.abs(errors).max() < 0.8
