import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.cli import main
from app.jobs.capturing import CaptureRequest, capture
from app.jobs.checking import check_camera
from app.jobs.hdr.metering import choose_bracket
from app.jobs.hdr.response import measure_response
from app.jobs.pictures import write_picture
from app.settings.flats import save_flat
from fusion_core import read_result, read_stack
from fusion_core.files.captures import frame_paths, read_manifest
from fusion_core.files.images import read_image, read_notes
from hardware.acquisition.plan import ZPlan
from hardware.errors import DeviceError, Refused, Stopped
from tests.support.clock import Clock
from tests.support.sensor import sensor_station
from tests.support.stations import save_station, small_simulator
from tests.support.tlsimu import tlsimu_like_a_nano

SHORT = ZPlan(-10, -14, 1)
STORED = Path(__file__).parents[2] / "stored"


def captured(station, folder, saved=lambda frame: None, bracket=None):
    request = CaptureRequest(SHORT, folder, hdr=bracket or choose_bracket(station, SHORT))
    return capture(station, request, saved)


@pytest.mark.slow
def test_the_command_measures_a_dark_floor_and_fuse_repeats_it(tmp_path, monkeypatch, capsys):
    Clock(monkeypatch)
    station = save_station(small_simulator("dark", width=320, height=320), tmp_path)
    out, again = tmp_path / "out", tmp_path / "again"
    words = ["capture", "--station", str(station), "--top-um", "-4", "--bottom-um", "-82"]
    assert main([*words, "--step-um", "1.5", "--hdr", "-o", str(out)]) == 0
    assert "Each frame has exposures of" in capsys.readouterr().err
    assert main(["fuse", str(out), "-o", str(again)]) == 0
    result, repeated = read_result(out), read_result(again)
    assert np.array_equal(result.image, repeated.image)
    assert np.array_equal(result.height, repeated.height, equal_nan=True)
    assert (result.hdr, result.image.dtype, result.frame_count) == (True, np.uint16, 53)
    assert len(frame_paths(out)) == 3 * 53
    floor = np.s_[124:144, 118:138]
    assert result.confidence[floor].all()
    assert np.median(result.height[floor]) == pytest.approx(-70.2, abs=0.3)
    assert np.median(result.image) / np.median(result.image[floor]) == pytest.approx(27, abs=4)
    write_picture(tmp_path / "shown.png", result)
    assert np.median(read_image(tmp_path / "shown.png")[floor]) > 40


@pytest.mark.parametrize("other", [["--sweep"], ["--grid", "2x2"]])
def test_a_sweep_and_a_grid_are_refused(other, tmp_path, capsys):
    assert main(["capture", "--hdr", *other, "-o", str(tmp_path / "out")]) == 2
    assert "one field in steps" in capsys.readouterr().err


@pytest.mark.parametrize(("gamma", "flicker"), [(1, 0), (1, 0.03), (2.2, 0), (1.4, 0.01)])
def test_black_level_and_gamma_are_measured(gamma, flicker):
    station = sensor_station(black=0.06, gamma=gamma, flicker=flicker)
    response = measure_response(station.camera, station.snap)
    assert response.gamma == pytest.approx(gamma, rel=0.04)
    assert response.black == pytest.approx([0.06 * 255], abs=1.5)


def test_a_glint_that_shows_only_deep_down_sets_the_shortest_exposure():
    station = sensor_station("flat")
    plain_us = choose_bracket(station, ZPlan(-10, -40, 1)).exposures_us[0]
    specimen = station.camera.specimen
    specimen.height_um[40:80, 40:80], specimen.reflectance[58:64, 58:64] = -34, 12
    station.camera.show(replace(specimen, is_dark=True))
    exposures_us = choose_bracket(station, ZPlan(-10, -40, 1)).exposures_us
    assert exposures_us[0] < plain_us / 10
    assert station.camera.lens.sharp.max() / 255 * exposures_us[0] / 10_000 < 1
    assert exposures_us[-1] > plain_us / 3


def test_each_frame_has_the_exposure_that_the_camera_took(tmp_path):
    station, taken = sensor_station(), []
    bracket, snap = choose_bracket(station, SHORT), station.camera.snap
    station.camera.snap = lambda stop: (
        taken.append(station.camera.settings.exposure_us),
        snap(stop),
    )[1]
    captured(station, tmp_path, bracket=replace(bracket, exposures_us=(2000, 9000)))
    notes = [read_notes(path) for path in sorted(frame_paths(tmp_path))]
    assert [each["exposure_us"] for each in notes] == taken
    assert taken[:4] == [1998, 8991, 8991, 1998]
    assert [each["z_um"] for each in notes[:4]] == [-10, -10, -11, -11]
    assert station.camera.settings.exposure_us == 9990


def test_a_frame_at_the_last_exposure_is_not_kept(tmp_path):
    station = sensor_station()
    bracket = replace(choose_bracket(station, SHORT), exposures_us=(2000, 9000))
    snap, late = station.camera.snap, [station.snap()]
    station.camera.snap = lambda stop: late[0] if snap(stop).any() else None
    outcome = captured(station, tmp_path, bracket=bracket).outcome
    assert (outcome.frames, type(outcome.error)) == (1, DeviceError)
    assert station.camera.settings.exposure_us == 9990


@pytest.mark.parametrize("killed", [False, True])
def test_a_run_that_ends_inside_a_z_keeps_its_frames_and_opens(killed, tmp_path):
    station = sensor_station()
    bracket = replace(choose_bracket(station, SHORT), exposures_us=(2000, 9000))
    snap, count = station.camera.snap, iter(range(100))

    def stopping(stop):
        if next(count) == 7:
            raise Stopped
        return snap(stop)

    def saved(frame):
        if frame.number == 6:
            shutil.copytree(tmp_path / "out", tmp_path / "killed")

    station.camera.snap = stopping
    run = captured(station, tmp_path / "out", saved, bracket)
    assert run.summary == "The capture was stopped; 7 of 10 frames are kept."
    assert station.camera.settings.exposure_us == 9990
    stack = read_stack(tmp_path / ("killed" if killed else "out"))
    assert (len(stack), stack.hdr) == (3, True)
    assert [note.code for note in stack.warnings] == ["capture_ended_early", "exposures_missing"]


def test_stop_while_the_exposures_are_chosen_gives_the_camera_its_own_back():
    station = sensor_station()
    station.camera.set_exposure(37_000)
    with pytest.raises(Stopped):
        choose_bracket(station, SHORT, lambda *_: station.stop.set())
    assert station.camera.settings.exposure_us == 37_000


def test_colour_gamma_and_a_flat_field_end_in_linear_light(tmp_path):
    station = sensor_station("flat", black=0.05, gamma=2.0)
    camera = station.camera
    camera.apply(replace(camera.settings, colour=True, bits=12, white_balance=(1, 1.12, 1.35)))
    light = np.linspace(0.2, 0.8, 160, dtype=np.float32)[:, None] * np.ones((128, 1, 3))
    gains = np.array([1, 1.12, 1.35])
    save_flat(station.objective.name, np.float32((0.05 + 0.95 * light**0.5) * gains * 4095))
    stack = captured(station, tmp_path).fusion().stack
    assert stack[2].mean(axis=(0, 1)) / stack[2].mean() == pytest.approx([1, 1, 1], abs=0.03)
    assert stack.flat[0, -1] / stack.flat[0, 0] == pytest.approx([4, 4, 4], rel=0.05)


def test_frames_open_without_their_folder_and_one_exposure_opens_alone(tmp_path):
    run = captured(sensor_station(), tmp_path / "out")
    paths = sorted(frame_paths(tmp_path / "out"))
    assert np.array_equal(read_stack(paths)[1], run.fusion().stack[1])
    shortest_us = read_manifest(tmp_path / "out")["hdr"]["exposures_us"][0]
    alone = read_stack([path for path in paths if read_notes(path)["exposure_us"] == shortest_us])
    assert (len(alone), alone.hdr, alone.dtype) == (5, False, np.uint8)


def test_the_result_takes_the_frames_that_the_preview_merged(tmp_path, monkeypatch):
    monkeypatch.setattr("app.jobs.capturing.CATCH_UP_S", 60)
    stack = captured(sensor_station(), tmp_path).fusion().stack
    monkeypatch.delattr("fusion_core.files.hdr_frames.merge")
    assert stack[4].dtype == np.uint16


def test_a_camera_with_no_exposure_setting_is_refused():
    station = sensor_station()
    station.camera.settings = replace(station.camera.settings, exposure_us=None)
    with pytest.raises(Refused, match="exposure setting"):
        choose_bracket(station, SHORT)


def test_an_automatic_gain_is_refused():
    station = sensor_station()
    picture = station.snap()
    with pytest.raises(Refused, match="does not follow"):
        measure_response(station.camera, lambda: picture)


def test_the_check_says_whether_the_picture_follows_the_exposure(tmp_path, monkeypatch):
    (deaf,) = [each for each in check_camera(tlsimu_like_a_nano(tmp_path)) if each.part == "hdr"]
    assert str(deaf).startswith("note")
    Clock(monkeypatch)
    (found,) = [each for each in check_camera(small_simulator().camera) if each.part == "hdr"]
    assert str(found).startswith("ok") and found.text.endswith("gamma 1.")


def test_the_stored_example_opens():
    stack = read_stack(STORED / "capture-4")
    assert (len(stack), stack.hdr, stack.heights) == (2, True, [0, -1])
    assert stack[0].mean() == pytest.approx(32868, rel=0.001)
