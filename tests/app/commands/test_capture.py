import io
import json
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

from app.cli import main
from app.settings.unfinished import unfinished_captures
from fusion_core import read_stack
from hardware.objective import Objective
from hardware.simulator.lens import Lens
from hardware.simulator.specimens import make_specimen
from hardware.station_file import Description, default_description
from tests.support.emulators import Az, Motor, Scx11
from tests.support.stations import save_station, small_camera, small_simulator
from tests.support.tlsimu import frame_number, tlsimu


def arguments(folder, description, *more, out="out"):
    station = save_station(description, folder)
    return ["capture", "-o", str(folder / out), "--station", str(station), *map(str, more)]


def real(controller, **changes):
    return Description(small_camera(), controller.setup(**changes))


def record(folder, name="capture.json"):
    return json.loads((folder / "out" / name).read_bytes())


SHORT = ("--top-um", 0, "--bottom-um", -9, "--yes")
LONG = ("--top-um", 0, "--bottom-um", -99, "--yes")


@pytest.mark.slow
def test_the_default_capture_measures_the_simulated_pit(tmp_path, home):
    assert main(["capture", "-o", str(tmp_path / "out")]) == 0
    specimen = make_specimen("pit")
    error = tifffile.imread(tmp_path / "out/fused.tif") - Lens(specimen).sharp.astype(float)
    assert np.sqrt(np.mean(error**2)) < 2
    error_um = tifffile.imread(tmp_path / "out/height.tif") - specimen.height_um
    assert error_um.shape == (1472, 1472)
    assert np.isnan(error_um).mean() < 0.02
    assert np.sqrt(np.nanmean(error_um**2)) < 0.2
    assert record(tmp_path)["z_um"] == list(range(0, -100, -1))
    assert record(tmp_path)["simulated"] and record(tmp_path, "result.json")["simulated"]
    assert [path.name for path in home.iterdir() if path.suffix != ".log"] == []


@pytest.mark.parametrize(("length", "cause"), [(-1, "must be from 0"), (8, "needs the pixel size")])
def test_an_unusable_smoothing_is_refused_before_the_stage_moves(tmp_path, capsys, length, cause):
    with Az() as az:
        description = Description(tlsimu(), az.setup())
        assert main(arguments(tmp_path, description, *SHORT, "--smoothing-um", length)) == 2
    assert cause in capsys.readouterr().err
    assert az.moves_um == []


@pytest.mark.slow
def test_the_coupon_gives_a_sharp_picture_and_its_heights(tmp_path):
    assert main(arguments(tmp_path, default_description())) == 0
    specimen = make_specimen("coupon")
    error = tifffile.imread(tmp_path / "out/fused.tif") - Lens(specimen).sharp.astype(float)
    error_um = tifffile.imread(tmp_path / "out/height.tif") - specimen.height_um
    face, floor = specimen.height_um > -13.5, specimen.height_um < -70
    assert np.median(np.abs(error[face])) < 1.5
    for part in (face, floor):
        assert np.mean(np.abs(error_um[part]) < 0.5) > 0.9


def test_the_result_equals_fusing_the_saved_frames(tmp_path):
    more = "--top-um", -5, "--bottom-um", -25, "--step-um", "0,5"
    assert main(arguments(tmp_path, small_simulator(), *more)) == 0
    assert main(["fuse", str(tmp_path / "out"), "-o", str(tmp_path / "again")]) == 0
    for name in ("fused.tif", "height.tif"):
        first, second = (tifffile.imread(tmp_path / out / name) for out in ("out", "again"))
        np.testing.assert_array_equal(first, second)
    assert np.nanmedian(first) == pytest.approx(-7, abs=0.5)  # the face is at -12
    assert any("beyond" in warning for warning in record(tmp_path, "result.json")["warnings"])


@pytest.mark.parametrize("kind", [Scx11, Az])
def test_a_hundred_frames_on_the_real_drivers(tmp_path, kind):
    with kind() as controller:
        assert main(arguments(tmp_path, Description(tlsimu(), controller.setup()), *LONG)) == 0
    assert controller.moves_um == [10, *range(0, -100, -1), 10, 0]
    assert record(tmp_path)["z_um"] == list(range(0, -100, -1))
    numbers = [frame_number(frame) for frame in read_stack(tmp_path / "out")]
    assert (np.diff(numbers) % 256).tolist() == [1] * 99
    assert record(tmp_path, "result.json")["calibration"]["pixel_um"] is None


@pytest.mark.parametrize(
    ("more", "answer", "message"),
    [
        (("--yes",), "", "--top-um and --bottom-um"),
        (SHORT[:-1], "", "Nothing was moved"),
        (SHORT[:-1], "n\n", "10 frames, 1 µm apart"),
        (("--top-um", -9, "--bottom-um", 0, "--yes"), "", "must lie above"),
        (("--top-um", 0, "--bottom-um", -300, "--yes"), "", "travel limits"),
        (("--top-um", 0, "--bottom-um", -150, "--yes"), "", "working distance"),
        ((*SHORT, "--objective", "50x"), "", "no objective '50x'"),
        ((*SHORT, "--set", "nothing=1"), "", "no parameter"),
    ],
)
def test_a_refused_run_moves_nothing(tmp_path, capsys, monkeypatch, more, answer, message):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    with Scx11() as scx:
        assert main(arguments(tmp_path, real(scx), *more)) == 2
    assert message in capsys.readouterr().err
    assert scx.moves_um == []
    assert not (tmp_path / "out").exists()


def test_the_objective_gives_scale_step_and_reach(tmp_path):
    with Scx11() as scx:
        station = replace(real(scx), objectives=(Objective("5x", 1.1, 30.0, 20_000.0),))
        assert main(arguments(tmp_path, station, "--top-um", 0, "--bottom-um", -180, "--yes")) == 0
    scale = record(tmp_path, "result.json")["calibration"]
    assert (scale["objective"], scale["pixel_um"], scale["step_um"]) == ("5x", 1.1, 20)


def test_the_last_camera_settings_apply_unless_the_station_file_fixes_them(tmp_path, home):
    shutil.copy(Path(__file__).parents[2] / "stored/cameras.json", home)
    assert main(arguments(tmp_path, small_simulator(), *SHORT)) == 0
    camera = record(tmp_path)["camera"]
    assert (camera["gain"], camera["exposure_us"]) == (2, 10_000)


def test_stale_limits_are_not_trusted(tmp_path, capsys, monkeypatch):
    with Scx11(Motor(0.4)) as scx:
        assert (
            main(arguments(tmp_path, real(scx), "--top-um", 400, "--bottom-um", 395, "--yes")) == 0
        )
        assert min(scx.moves_um) == 395  # nowhere near zero
        moves = len(scx.moves_um)
        scx.motor.place(0)
        for _ in range(2):  # a refusal does not make the new position the known one
            assert main(arguments(tmp_path, real(scx), *SHORT, out="next")) == 2
            assert "last known at 400" in capsys.readouterr().err
        assert len(scx.moves_um) == moves
        monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
        assert main(arguments(tmp_path, real(scx), *SHORT[:-1], out="next")) == 0


def test_frames_are_never_replaced(tmp_path, capsys):
    words = arguments(tmp_path, small_simulator(), *SHORT, "--overwrite")
    assert (main(words), main(words)) == (0, 2)
    assert "already holds captured frames" in capsys.readouterr().err


def test_a_failed_connection_is_no_simulation(tmp_path, capsys):
    with Scx11() as scx:
        assert main(arguments(tmp_path, real(scx, port=str(tmp_path / "COM9")), *SHORT)) == 1
    assert "Cannot open" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def assert_five_frames_fuse(tmp_path):
    out = tmp_path / "out"
    assert unfinished_captures() == [out]
    assert main(["fuse", str(out), "-o", str(out)]) == 0
    assert record(tmp_path, "result.json")["frame_count"] == 5
    assert unfinished_captures() == []


def test_a_pulled_cable(tmp_path, capsys):
    with Scx11() as scx:
        scx.motor.on_move = lambda count: setattr(scx, "unplugged", count == 7)
        assert main(arguments(tmp_path, real(scx), *LONG)) == 1
    assert "5 of 100 frames are kept" in capsys.readouterr().err
    assert record(tmp_path)["outcome"] == "failed"
    assert "cable" in record(tmp_path)["cause"]
    assert_five_frames_fuse(tmp_path)


def interrupt_at_frame_five(tmp_path, scx, interrupt):
    """Run the real program, and interrupt it while the stage is on its way to the sixth frame."""
    moving = threading.Event()

    def on_move(count):
        scx.motor.instant = count < 7
        if count == 7:
            moving.set()

    scx.motor.on_move = on_move
    more = "--top-um", 0, "--bottom-um", -99, "--step-um", 5, "--yes"
    words = arguments(tmp_path, real(scx, speed_um_s=1.0), *more)
    with subprocess.Popen([sys.executable, "-m", "app", *words], stderr=subprocess.PIPE) as process:
        try:
            assert moving.wait(60)
            while process.poll() is None and not (tmp_path / "out/frames/z0004.tif").exists():
                threading.Event().wait(0.01)
        finally:
            interrupt(process)
        return process.communicate(timeout=60)[1].decode(), process.returncode


def test_a_killed_process(tmp_path, capsys):
    with Scx11() as scx:
        interrupt_at_frame_five(tmp_path, scx, subprocess.Popen.kill)
        assert record(tmp_path)["outcome"] == "running"
        scx.motor.on_move, scx.motor.instant = lambda _: None, True
        scx.motor.place(-0.025)
        assert main(arguments(tmp_path, real(scx), *SHORT, out="next")) == 0
    assert "An earlier capture has no result yet" in capsys.readouterr().err
    assert_five_frames_fuse(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c(tmp_path):
    with Scx11() as scx:
        said, code = interrupt_at_frame_five(tmp_path, scx, lambda p: p.send_signal(signal.SIGINT))
    assert (code, "Traceback" in said) == (1, False)
    assert (scx.motor.halts, scx.motor.moving, scx.moves_um[-1]) == (1, False, -25)
    assert record(tmp_path)["outcome"] == "stopped"
    assert_five_frames_fuse(tmp_path)
