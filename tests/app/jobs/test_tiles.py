"""Runs of tiles, over specimens that are made for each case."""

import shutil
from dataclasses import replace
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from app.jobs.tiles import fusing, running
from app.jobs.tiles.hollows import has_hollow
from app.jobs.tiles.planning import check_resumable, field_of, forecast, plan_run
from app.jobs.tiles.running import RunRequest, capture_tiles
from fusion_core.errors import InputError
from fusion_core.files.captures import frame_paths, read_manifest
from fusion_core.files.results import holds_result, read_result
from fusion_core.files.tile_runs import read_run
from fusion_core.model.result import Recipe
from hardware.acquisition.plan import ZPlan
from hardware.acquisition.tiling import grid, listed
from hardware.capture import Ending
from hardware.errors import Refused
from hardware.known_surface import Spot
from hardware.simulator.specimens import make_specimen
from hardware.station import connect
from tests.support.stations import small_xy_simulator

PLAN = ZPlan(-4, -20, 1)  # about the face, at -12
FLAT = make_specimen("flat", (64, 64))
IN_PIT = np.hypot(*(np.mgrid[:64, :64] - 32)) < 22


@pytest.fixture
def station():
    with connect(small_xy_simulator(width=64, height=64)) as opened:
        lay(opened, lambda x_um: 0)
        yield opened


def lay(station, rise_um):
    """A matte specimen, whose height above the usual face depends on X."""

    def field_at(place):
        return replace(FLAT, height_um=(FLAT.height_um + rise_um(place[0])).astype("f4"))

    station.camera.travel(lambda: station.xy.place, field_at)


def row_of(station, count, folder, **more):
    run = plan_run(station, grid((0, 0), count, 1, field_of(station)), PLAN, Recipe())
    return RunRequest(run, folder, **more)


def frames(folder):
    return [len(frame_paths(tile)) for tile in sorted(folder.glob("tiles/r01*"))]


def test_the_range_follows_a_slope_beyond_where_the_hand_focus_would_allow(station, tmp_path):
    station.axis.set_working_distance(88)  # automatic moves stay within 22 µm
    lay(station, lambda x_um: 0.45 * x_um)
    ran = capture_tiles(station, row_of(station, 5, tmp_path))
    assert (ran.ended, ran.warnings, frames(tmp_path)[2:]) == (Ending.COMPLETED, [], [17] * 3)
    assert station.axis.surface.highest_um((0, 0), (0, 0)) == pytest.approx(14, abs=1)
    for tile in ran.run.tiles:
        height_um = read_result(tmp_path / "tiles" / tile.name).height + tile.taken.top_um
        assert np.nanmedian(height_um) == pytest.approx(-12 + 0.45 * tile.taken.x_um, abs=0.3)


def test_marks_give_the_height_of_distant_places(station, tmp_path):
    lay(station, lambda x_um: 0.02 * x_um)
    marks = [Spot(0, 0, -12), Spot(8000, 0, 148)]
    run = plan_run(station, listed([(4000, 0)]), PLAN, Recipe(), marks)
    capture_tiles(station, RunRequest(run, tmp_path))
    assert run.tiles[0].taken.top_um == pytest.approx(76, abs=0.1)
    assert len(frame_paths(tmp_path / "tiles/p001")) == 17


def test_a_run_keeps_clear_of_a_higher_place_that_it_has_yet_to_visit(station, tmp_path):
    request = row_of(station, 2, tmp_path)
    station.axis.set_working_distance(100)
    request.run.tiles[1].focus_um = 60
    ran = capture_tiles(station, request)
    assert (ran.ended, frames(tmp_path)) == (Ending.FAILED, [])
    assert "a higher part of the specimen" in ran.cause


@pytest.mark.parametrize("lowest_um", [-1000, -21])
def test_the_range_widens_for_a_pit_but_only_within_the_limits(station, tmp_path, lowest_um):
    station.axis.setup = replace(station.axis.setup, min_um=lowest_um)
    lay(station, lambda _: -11 * IN_PIT)
    ran = capture_tiles(station, row_of(station, 1, tmp_path))
    tile = tmp_path / "tiles/r01c01"
    if lowest_um == -1000:
        assert read_result(tile).height[32, 32] == pytest.approx(-19, abs=0.3)
    assert min(read_manifest(tile)["z_um"]) >= lowest_um
    assert ("lies beyond" in "".join(ran.warnings)) == (lowest_um == -21)


@pytest.mark.parametrize(("is_blank", "expected"), [(False, 65), (True, 49)])
def test_the_search_of_a_black_stain_or_a_blank_field_ends(tmp_path, is_blank, expected):
    flat = make_specimen("flat", (128, 128))
    reflectance = np.full_like(flat.reflectance, 0.6) if is_blank else flat.reflectance
    if is_blank:
        reflectance[56:80, 56:80] = flat.reflectance[:24, :24]  # a speck
    else:
        reflectance[32:96, 32:96] = 0.05
    with connect(small_xy_simulator(width=128, height=128)) as station:
        station.camera.show(replace(flat, reflectance=reflectance))
        ran = capture_tiles(station, row_of(station, 1, tmp_path))
    assert (ran.ended, frames(tmp_path)) == (Ending.COMPLETED, [expected])
    assert ran.warnings == ["No focus was found in r01c01."] * is_blank


@pytest.mark.parametrize(
    ("column", "floor_cells", "grey", "expected"),
    [
        (50, 0, 40, True),
        (90, 0, 40, True),
        (50, 3, 40, False),
        (50, 0, 200, False),
        (112, 0, 40, False),
    ],
    ids=["deep pit", "on a seam", "floor in view", "polish", "wall of the next tile's pit"],
)
def test_what_counts_as_a_hollow(column, floor_cells, grey, expected):
    rows, columns = np.mgrid[:100, :100]
    distance = np.hypot(rows - 50, columns - column)
    is_measured = (distance > 20) | (distance < floor_cells)
    assert has_hollow(is_measured, np.where(is_measured, 200, grey).astype("u1")) == expected


def test_fusion_runs_beside_the_capture_and_its_failure_stops_nothing(
    station, tmp_path, monkeypatch
):
    last_tile_begun, real = Event(), fusing.fuse_and_save

    def fuse(fusion, recipe, folder, *more):
        if folder.name == "r01c01":
            assert last_tile_begun.wait(30)
            raise InputError("No luck.")
        real(fusion, recipe, folder, *more)

    def progress(done, step):
        if step == "Tile 4 of 4":
            last_tile_begun.set()

    monkeypatch.setattr(fusing, "fuse_and_save", fuse)
    monkeypatch.setattr(running, "surface_in", lambda *_: 1 / 0)
    ran = capture_tiles(station, row_of(station, 4, tmp_path, keep_frames=False), progress)
    assert (ran.ended, ran.unfused) == (Ending.COMPLETED, {"r01c01": "No luck."})
    assert frames(tmp_path) == [17, 0, 0, 0]


def test_a_stopped_run_stays_where_it_is_and_resumes(station, tmp_path):
    def stop_in_second_tile(done, step):
        if done > 0.45:
            station.stop.set()

    ran = capture_tiles(station, row_of(station, 3, tmp_path), stop_in_second_tile)
    assert (ran.ended, ran.summary) == (Ending.STOPPED, "1 of 3 tiles are captured.")
    assert (station.xy.place[0], station.axis.position_um < -8) == (14, True)
    first = {path: path.stat().st_mtime_ns for path in frame_paths(tmp_path / "tiles/r01c01")}
    (tmp_path / "tiles/r01c01/result.json").unlink(missing_ok=True)  # as if killed in its fusion
    station.stop.clear()
    run = read_run(tmp_path)
    check_resumable(station, run)
    assert forecast(station, run).tiles == 2
    assert capture_tiles(station, RunRequest(run, tmp_path)).ended is Ending.COMPLETED
    assert frames(tmp_path) == [17] * 3
    assert all(map(holds_result, tmp_path.glob("tiles/r01*")))
    assert first == {path: path.stat().st_mtime_ns for path in first}


def test_a_run_does_not_resume_over_another_specimen_or_with_another_scale(station, tmp_path):
    run = row_of(station, 2, tmp_path).run
    station.axis.set_working_distance(200)
    station.axis.jog(60)
    with pytest.raises(Refused, match="had the specimen at Z = -12"):
        check_resumable(station, run)
    station.mount(replace(station.objective, pixel_um=0.5))
    with pytest.raises(InputError, match=r"pixel_um = 0\.275, which is now 0\.5"):
        check_resumable(station, run)


def test_a_run_is_refused_before_anything_moves(station, tmp_path, monkeypatch):
    with pytest.raises(Refused, match="X = 12600 µm lies outside"):
        plan_run(station, listed([(0, 0), (12_600, 0)]), PLAN, Recipe())
    (tmp_path / "tiles/r01c02").mkdir(parents=True)
    request = row_of(station, 2, tmp_path)
    with pytest.raises(InputError, match="holds other tiles"):
        capture_tiles(station, request)
    needed = forecast(station, request.run).disk_bytes
    assert needed == 2 * 64 * 64 * (17 + 2 * 21)
    usage = shutil.disk_usage(tmp_path)._replace(free=20_000_000 + needed - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="MB free"):
        capture_tiles(station, request)
    assert (station.xy.place, station.axis.position_um) == ((0, 0), -12)


@pytest.mark.parametrize(("name", "one_pass"), [("run.json", False), ("run-2.json", True)])
def test_the_stored_example_opens_but_not_with_a_path_for_a_name(tmp_path, name, one_pass):
    (tmp_path / "tiles").mkdir()
    path = shutil.copy(Path(__file__).parents[2] / "stored" / name, tmp_path / "tiles/run.json")
    assert read_run(tmp_path).recipe.denoise_one_pass == one_pass
    assert [tile.name for tile in read_run(tmp_path).to_take] == ["r01c02"]
    path.write_text(path.read_text().replace("r01c02", ".."))
    with pytest.raises(InputError, match="damaged"):
        read_run(tmp_path)
