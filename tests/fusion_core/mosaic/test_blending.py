from dataclasses import replace

import cv2
import numpy as np
import pytest

from fusion_core.model.notes import Note
from fusion_core.model.result import Gap
from fusion_core.mosaic.stitching import stitch
from tests.support.tiles import (
    SIDE,
    cut,
    grid_corners,
    named_in,
    pictures,
    radius_squared,
    texture,
    tiles_of,
)

CORNERS = grid_corners()
CORNERS -= CORNERS.min(axis=0)
INSIDE = np.s_[10:400, 10:400]
SURFACE = (texture(seed=5, grain_px=12) - 120) / 25 - 10
OFFSETS = np.array([0, 3, -2, 5, 1, -4, 2, 0.5, -1])


def unevenness(mosaic, scene):
    ratio = mosaic.image[INSIDE] / scene[INSIDE]
    return np.ptp(cv2.resize(ratio, (13, 13), interpolation=cv2.INTER_AREA))


def tiles_with_heights(curvature_um=0.0):
    rng = np.random.default_rng(0)
    error = curvature_um * radius_squared()
    heights = [
        cut(SURFACE, corner) - offset + error + rng.normal(0, 0.03, error.shape)
        for corner, offset in zip(CORNERS, OFFSETS, strict=True)
    ]
    return tiles_of(pictures(texture(), CORNERS), heights)


def test_shading_and_exposure_leave_no_band():
    gains = [1, 0.85, 1, 1.15, 1, 1.15, 1, 0.85, 1]
    images = pictures(texture(), CORNERS, light=1 - 0.15 * radius_squared(), gains=gains)
    assert unevenness(stitch(tiles_of(images)), texture()) < 0.03


def test_shading_that_no_overlap_shows_is_found_from_all_tiles():
    across = np.linspace(-1, 1, SIDE)
    light = 1 + 0.15 * np.exp(-((across / 0.4) ** 2))
    assert unevenness(stitch(tiles_of(pictures(texture(), CORNERS, light=light))), texture()) < 0.06


def test_a_patchy_specimen_is_not_taken_for_shading():
    scene = texture(contrast=10) * np.where(texture(seed=2, grain_px=25) > 120, 1, 0.3)
    assert unevenness(stitch(tiles_of(pictures(scene, CORNERS, noise=0.5))), scene) < 0.04


def test_a_coating_along_one_row_of_tiles_is_not_taken_for_shading():
    scene = texture((170, 900))
    scene[60:110] *= 0.6
    mosaic = stitch(tiles_of(pictures(scene, grid_corners(1, 6, jitter=0))))
    assert mosaic.image[65:105].mean() / mosaic.image[:55].mean() == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize("curvature_um", [0, 0.8])
def test_heights_join_without_a_step(curvature_um):
    mosaic = stitch(tiles_with_heights(curvature_um))
    error = cv2.blur(mosaic.height[INSIDE] - SURFACE[INSIDE], (9, 9))
    assert np.ptp(error) < 0.06
    assert [-tile.z_steps for tile in mosaic.mosaic.tiles] == pytest.approx(OFFSETS, abs=0.02)
    assert np.isfinite(mosaic.raw_height[INSIDE]).all()
    assert 0.05 < np.nanmin(mosaic.uncertainty) < 0.051


def test_a_gap_is_filled_by_the_other_tile_or_keeps_its_reason():
    tiles = tiles_with_heights()
    first, hole = tiles[3].result, np.s_[60:80, 100:]
    first.height[hole], first.beyond[hole], first.confidence[hole] = np.nan, -1, 0
    mosaic = stitch(tiles)
    row = CORNERS[3, 0] + 70
    assert (mosaic.beyond[row, 115], mosaic.confidence[row, 115]) == (-1, 0)
    assert np.isnan(mosaic.height[row, 115])
    assert (mosaic.beyond[row, 140], mosaic.confidence[row, 140]) == (0, 200)
    assert mosaic.height[row, 140] == pytest.approx(SURFACE[row, 140], abs=0.15)
    assert mosaic.beyond_bounds[0] == pytest.approx(-29 + OFFSETS[3], abs=0.05)
    assert mosaic.height_range == pytest.approx((-34, 5), abs=0.05)
    assert np.isnan(mosaic.height[mosaic.gap == Gap.NOT_SPECIMEN]).all()
    assert (mosaic.image[mosaic.gap == Gap.NOT_SPECIMEN] == 0).all()
    assert (mosaic.gap == Gap.NOT_SPECIMEN).any()


def test_heights_that_no_overlap_joins_go_by_the_stage_or_are_left_out():
    tiles = tiles_with_heights()
    tiles[8].result.height[:50] = tiles[8].result.height[:, :50] = np.nan
    mosaic = stitch(tiles)
    assert named_in(mosaic, "tiles_not_levelled") == ["t8"]
    assert np.isnan(mosaic.height[380, 380])
    mosaic = stitch([replace(t, z_um=100 + z) for t, z in zip(tiles, OFFSETS, strict=True)])
    assert mosaic.height[380, 380] == pytest.approx(SURFACE[380, 380], abs=0.15)


@pytest.mark.parametrize("tilt_um", [0, 0.3])
def test_seams_that_do_not_close_are_recorded_as_drift(tilt_um):
    """A stage that rocks tilts each tile in its own way."""
    tiles, rng = tiles_with_heights(), np.random.default_rng(1)
    for tile in tiles:
        tile.result.height[:] += np.tensordot(
            rng.normal(0, tilt_um, 2), np.indices((SIDE, SIDE)) / SIDE - 0.5, 1
        )
    record = stitch(tiles).mosaic
    assert tilt_um / 5 < record.drift_steps < tilt_um + 0.005
    errors = [tile.z_steps + offset for tile, offset in zip(record.tiles, OFFSETS, strict=True)]
    assert np.std(errors) < 2 * record.drift_steps + 0.002


def test_a_warning_of_some_tiles_names_them():
    shared, own = (
        Note("The scale is assumed.", "shared"),
        Note("Half is dark.", "own", {"share": 0.5}),
    )
    tiles = [
        replace(
            tile, result=replace(tile.result, warnings=(shared, own)[: 1 + (tile.name == "t1")])
        )
        for tile in tiles_with_heights()[:2]
    ]
    first, second = stitch(tiles).warnings
    assert (first, second) == (shared, "In t1: Half is dark.")
    assert (second.code, second.values) == ("own", {"share": 0.5, "tiles": ["t1"]})


def test_a_mosaic_of_hdr_tiles_is_shown_as_they_are():
    tiles = tiles_with_heights()[:2]
    assert stitch([replace(tile, result=replace(tile.result, hdr=True)) for tile in tiles]).hdr
