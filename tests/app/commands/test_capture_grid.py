import csv
import io
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from app.cli import main
from app.jobs.tiles import fusing
from fusion_core.files.tile_runs import read_run
from hardware.simulator.large_coupon import PIXEL_UM, face_um
from tests.support.emulators import Tango
from tests.support.stations import save_station, small_simulator, small_xy_simulator

SMALL = small_xy_simulator(width=200, height=160)


def capture(folder, description, grid, *more):
    station = save_station(description, folder)
    call = "capture", "-o", folder / "out", "--station", station, "--grid", grid
    return main([*map(str, call), "--top-um", "0", "--bottom-um", "-60", "--step-um", "1.5", *more])


def test_a_run_that_fails_midway_goes_on_to_a_true_mosaic(tmp_path, capsys):
    with Tango() as tango:
        station = replace(SMALL, xy=tango.xy())
        tango.motor.on_move = lambda count: setattr(tango.motor, "deaf", count == 3)
        assert capture(tmp_path, station, "2x1", "--yes") == 1
        said = capsys.readouterr().err
        assert "2 tile(s), about 1 min and 6 MB" in said
        assert "1 of 2 tiles are captured. Give the same command again" in said
        assert capture(tmp_path, station, "1x2", "--yes") == 2
        assert capture(tmp_path, station, "2 X 1", "--yes", "--method", "gff") == 0
    assert "earlier capture" not in capsys.readouterr().err
    assert read_run(tmp_path / "out").recipe.method == "surface"
    first, second = csv.DictReader((tmp_path / "out/tiles.csv").read_text("utf-8-sig").splitlines())
    assert float(second["x_px"]) - float(first["x_px"]) == pytest.approx(160, abs=1)
    height_um = tifffile.imread(tmp_path / "out/height.tif")
    rows, columns = np.indices(height_um.shape)
    depth_um = face_um((columns - 100) * PIXEL_UM, (rows - 80) * PIXEL_UM) - height_um
    for half in np.array_split(depth_um, 2, axis=1):
        assert np.nanmedian(half) == pytest.approx(0, abs=0.3)


def test_a_tile_that_cannot_be_fused_is_named_and_left_out(tmp_path, capsys, monkeypatch):
    real = fusing.fuse_and_save

    def fuse(fusion, recipe, folder, *more):
        return 1 / 0 if folder.name == "r02c01" else real(fusion, recipe, folder, *more)

    monkeypatch.setattr(fusing, "fuse_and_save", fuse)
    assert capture(tmp_path, small_xy_simulator(width=96, height=96), "1x3", "--drop-frames") == 1
    assert "The mosaic lacks r02c01" in capsys.readouterr().err
    assert (tmp_path / "out/fused.tif").exists()
    assert [path.parent.name for path in tmp_path.glob("out/tiles/*/frames")] == ["r02c01"]


def test_a_folder_with_the_frames_of_one_field_is_refused(tmp_path, capsys):
    (tmp_path / "out/frames").mkdir(parents=True)
    (tmp_path / "out/frames/z0000.tif").touch()
    assert capture(tmp_path, SMALL, "2x2") == 2
    assert "already holds captured frames" in capsys.readouterr().err


def test_a_real_xy_stage_waits_for_a_yes(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    with Tango() as tango:
        assert capture(tmp_path, replace(SMALL, xy=tango.xy()), "2x2") == 2
    assert (tango.motor.moves, (tmp_path / "out").exists()) == ([], False)
    assert "The Y stage stands at 0 µm" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("description", "grid", "message"),
    [
        (small_simulator(), "2x2", "no XY stage"),
        (SMALL, "1x1", "two tiles or more"),
        (SMALL, "60x60", "1 to 2500 tiles"),
        (SMALL, "400x1", "outside the travel limits"),
    ],
)
def test_what_cannot_be_done_is_refused_at_once(tmp_path, capsys, description, grid, message):
    assert capture(tmp_path, description, grid) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
