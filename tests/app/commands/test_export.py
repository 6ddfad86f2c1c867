"""An off-centre L, at a 0.5 µm step, must come through every export unturned and to scale."""

import csv
from dataclasses import replace

import numpy as np
import ome_types
import pytest
import tifffile
from PIL import Image

from app.cli import main
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import save_choices
from fusion_core.files.images import read_image
from fusion_core.files.results import write_result
from fusion_core.model.calibration import Calibration
from fusion_core.render.colours import PALETTE
from tests.support.surfaces import (
    COLUMNS,
    PIXEL_UM,
    ROWS,
    TILTED,
    bar_length_px,
    l_shape,
    result_of,
)

IN_L = l_shape() > 0


@pytest.fixture
def result(tmp_path):
    frames = np.uint8([IN_L * level for level in (50, 100, 150)])
    tifffile.imwrite(tmp_path / "raw.tif", frames, photometric="minisblack")
    return result_of(TILTED - l_shape(), sample="=1+1", sources=(str(tmp_path / "raw.tif"),))


@pytest.fixture
def export(tmp_path, result):
    def run(kind, result=result, status=0):
        write_result(result, tmp_path / "试样")
        assert main(["export", str(tmp_path / "试样"), kind]) == status
        return tmp_path / "试样" / "exports"

    return run


@pytest.mark.parametrize(("kind", "name"), [("picture", "picture.png"), ("crops", "crop_2.png")])
def test_nothing_is_replaced_unasked(tmp_path, result, kind, name):
    write_result(result, tmp_path / "result")
    (tmp_path / name).write_bytes(b"mine")
    words = ["export", str(tmp_path / "result"), "map", kind, "-o", str(tmp_path)]
    assert main(words) == 2
    assert (tmp_path / name).read_bytes() == b"mine" and not (tmp_path / "height_map.png").exists()
    assert main([*words, "--overwrite"]) == 0
    assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", ["picture", "crops", "map"])
@pytest.mark.parametrize("simulated", [False, True])
def test_a_png_carries_its_pixel_size_and_the_simulated_mark(export, result, kind, simulated):
    path, *_ = export(kind, replace(result, simulated=simulated)).glob("*.png")
    with Image.open(path) as file:
        assert float(file.text["pixel_um"]) == PIXEL_UM
        assert file.text.get("source") == ("simulated" if simulated else None)
    metres = path.read_bytes().partition(b"sCAL\x01")[2].partition(b"\0")[0]
    assert float(metres) == pytest.approx(PIXEL_UM * 1e-6)


def test_a_simulated_picture_says_so_to_the_eye(export, result):
    picture = read_image(export("picture", replace(result, simulated=True)) / "picture.png")
    assert np.mean(picture[-10:, :40] != result.image[-10:, :40]) > 0.9


def test_the_picture(export, result):
    picture = read_image(export("picture") / "picture.png")
    assert np.array_equal(picture[:180], result.image[:180])
    assert bar_length_px(picture) == 20 / PIXEL_UM


def test_the_crops(export):
    crops = [np.array(Image.open(path)) for path in export("crops").glob("crop_?.png")]
    assert len(crops) == 3
    for crop in crops:
        assert min(abs(bar_length_px(crop) - um / PIXEL_UM) for um in (2, 5, 10)) <= 0.5


def test_the_height_map(export):
    picture = np.array(Image.open(export("map") / "height_map.png"))[:ROWS]
    deep = np.abs(picture.astype(int) - PALETTE[0]).max(axis=2) < 30
    assert np.mean(deep != IN_L) < 0.001
    assert bar_length_px(picture) == 20 / PIXEL_UM


def test_the_x3p(export, result):
    reader = pytest.importorskip("SurfaceTopography")
    result.height[5, 300] = np.nan
    surface = reader.read_topography(str(export("x3p") / "height.x3p")).to_unit("µm")
    assert surface.pixel_size == pytest.approx((PIXEL_UM, PIXEL_UM))
    assert surface.nb_grid_pts == (COLUMNS, ROWS)
    from_above = np.ma.filled(surface.heights(), np.nan).T[::-1]  # its y runs up
    np.testing.assert_allclose(from_above, result.height, atol=1e-5)


def test_the_stack(export):
    path = export("stack") / "stack.ome.tif"
    assert ome_types.from_tiff(path).images[0].pixels.physical_size_z == 0.5
    with Image.open(path) as file:
        assert np.array_equal(np.array(file), IN_L * 50)


def test_the_pit_table(export):
    (pit,) = csv.DictReader((export("pits") / "pits.csv").read_text().splitlines())
    centre_um = (np.argwhere(IN_L).mean(axis=0) + 0.5) * PIXEL_UM
    assert [float(pit["y_um"]), float(pit["x_um"])] == pytest.approx(centre_um, abs=0.1)
    assert float(pit["volume_um3"]) == pytest.approx(IN_L.sum() * PIXEL_UM**2 * 8, rel=0.01)


@pytest.mark.parametrize("kind", ["pits", "profile"])
@pytest.mark.parametrize("simulated", [False, True])
def test_a_table_carries_its_pixel_size_and_the_simulated_mark(export, result, kind, simulated):
    path = export(kind, replace(result, simulated=simulated)) / f"{kind}.csv"
    rows = csv.DictReader(path.read_text().splitlines())
    assert rows.fieldnames[-2:] == ["simulated", "pixel_um"]
    assert {(row["simulated"], float(row["pixel_um"])) for row in rows} == {
        (str(simulated), PIXEL_UM)
    }


def test_the_profile(export):
    profile = np.genfromtxt(export("profile") / "profile.csv", delimiter=",", names=True)
    assert np.diff(profile["distance_um"]) == pytest.approx(PIXEL_UM)
    assert profile["height_um"].min() == pytest.approx(-8, abs=0.25)


@pytest.mark.parametrize("kind", ["x3p", "pits"])
def test_what_needs_micrometres_is_refused_without_them(export, result, kind, capsys):
    assert not export(kind, replace(result, calibration=Calibration()), status=2).exists()
    assert "pixel size" in capsys.readouterr().err


def test_an_uncalibrated_profile_names_its_units(export, result):
    folder = export("profile", replace(result, calibration=Calibration()))
    assert (folder / "profile.csv").read_text().startswith("distance_px,height_frames")


@pytest.mark.parametrize(("kind", "warns"), [("map", True), ("picture", False)])
def test_heights_on_an_assumed_direction_bring_a_warning(export, result, capsys, kind, warns):
    export(kind, replace(result, calibration=replace(result.calibration, bottom_up=None)))
    assert ("top-down" in capsys.readouterr().err) == warns


@pytest.mark.parametrize("kind", ["pits", "readings"])
def test_no_figures_are_exported_in_a_guessed_direction(kind, tmp_path, result, capsys):
    unknown = replace(result.calibration, bottom_up=None)
    write_result(replace(result, calibration=unknown), tmp_path)
    assert main(["export", str(tmp_path), kind]) == 2
    assert "direction of the frames" in capsys.readouterr().err


def test_an_unlevelled_field_has_no_table_of_pits(tmp_path, result, capsys):
    folder = tmp_path / "result"
    write_result(result, folder)
    save_choices(folder, result, Choices().with_settings("pits", {"level": "none"}))
    assert main(["export", str(folder), "pits"]) == 2
    assert "Not levelled" in capsys.readouterr().err
