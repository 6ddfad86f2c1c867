import csv

import numpy as np
import pytest
import tifffile

from app.cli import main
from fusion_core import read_result, write_image, write_result
from tests.support.stacks import rendered
from tests.support.tiles import cut, pictures, result_of, texture

CORNERS = np.array([(0, 0), (6, 120)])


def stitch(*words):
    return main(["stitch", *map(str, words)])


def table(folder):
    return list(csv.DictReader((folder / "tiles.csv").read_text().splitlines()))


@pytest.fixture
def folder(tmp_path):
    for name, grey in zip("ab", pictures(texture(), CORNERS), strict=True):
        write_image(tmp_path / "in" / f"{name}.png", np.dstack([grey, grey, grey // 2]), 0.5)
    return tmp_path / "in"


def test_a_folder_of_pictures_is_stitched_again_from_its_own_table(folder):
    out = folder / "mosaic"
    assert stitch(folder, "-o", out) == 0
    assert float(table(out)[1]["x_px"]) == pytest.approx(120, abs=0.1)
    assert stitch(folder, "-o", out) == 2
    assert stitch(folder, "-o", out, "--positions", out / "tiles.csv", "--overwrite") == 0
    mosaic = read_result(out)
    assert (mosaic.image.shape, mosaic.calibration.pixel_um) == ((166, 280, 3), 0.5)
    assert not mosaic.has_heights
    assert np.isnan(tifffile.imread(out / "height.tif")).all()


def test_results_take_the_given_step(tmp_path):
    images, surface = pictures(texture(), CORNERS), texture(seed=1) / 100
    for index, (image, corner) in enumerate(zip(images, CORNERS, strict=True)):
        write_result(result_of(image, cut(surface, corner) - index), tmp_path / f"in/{index}")
    assert stitch(tmp_path / "in", "-o", tmp_path / "out", "--step-um", 2) == 0
    assert [float(row["z_um"]) for row in table(tmp_path / "out")] == pytest.approx([0, 2])
    height = read_result(tmp_path / "out").height
    np.testing.assert_allclose(height[6:160], 2 * surface[6:160, :280], atol=1e-3)


def test_stacks_are_fused_and_joined_in_z(tmp_path):
    frames = np.array(rendered().frames)[:, :128]
    tifffile.imwrite(tmp_path / "a.tif", frames[:, :, :160])
    tifffile.imwrite(tmp_path / "b.tif", frames[1:, :, 100:260])
    assert stitch(tmp_path, "-o", tmp_path / "out", "--step-um", 1, "--top-down") == 0
    assert float(table(tmp_path / "out")[1]["z_um"]) == pytest.approx(-1, abs=0.1)
    assert read_result(tmp_path / "out/tiles/b.tif").frame_count == len(frames) - 1


@pytest.mark.parametrize(
    ("shape", "dtype", "pixel_um", "cause"),
    [
        ((160, 150, 3), np.uint8, 0.5, "c.tif has 150 x 160 pixels"),
        ((160, 160), np.uint8, 0.5, "c.tif has grey uint8 pixels"),
        ((160, 160, 3), np.uint16, 0.5, "c.tif has colour uint16 pixels"),
        ((160, 160, 3), np.uint8, 0.25, "c.tif has a pixel size of 0.25 µm"),
    ],
)
def test_a_tile_of_another_kind_is_refused(folder, capsys, shape, dtype, pixel_um, cause):
    write_image(folder / "c.tif", np.ones(shape, dtype), pixel_um)
    assert stitch(folder, "-o", folder / "out") == 2
    assert cause in capsys.readouterr().err
    assert not (folder / "out").exists()


def test_too_few_tiles_and_too_large_a_mosaic_are_refused(folder, capsys):
    assert stitch(folder / "a.png", "-o", folder / "out") == 2
    assert "two tiles or more" in capsys.readouterr().err
    (folder / "p.csv").write_text("a,0,0\nb,200000,0")
    assert stitch(folder, "-o", folder / "out", "--positions", folder / "p.csv") == 2
    assert "the limit is 100,000 a side" in capsys.readouterr().err
