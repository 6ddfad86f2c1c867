import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from app.cli import main
from app.jobs.sweeping import check_sweep, differences_um, offered_sweep
from fusion_core import read_result
from hardware.acquisition.plan import ZPlan
from hardware.errors import Refused
from hardware.station_file import Description
from hardware.sweep.plan import fit_sweep
from tests.support.clock import Clock
from tests.support.emulators import Az
from tests.support.stations import save_station, small_camera, small_simulator, sweeping_station

RANGE = "--top-um", "-2", "--bottom-um", "-72"
PLAN = ZPlan(-2, -72, 1)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    Clock(monkeypatch)


def test_the_simulator_sweeps_at_once(tmp_path):
    station, out = save_station(small_simulator("step"), tmp_path), tmp_path / "out"
    assert main(["capture", "--sweep", "--station", str(station), "-o", str(out), *RANGE]) == 0
    result = read_result(out)
    heights = sorted(result.height[result.confidence > 0])
    assert heights[len(heights) * 4 // 5] - heights[len(heights) // 5] == pytest.approx(50, abs=0.2)
    assert json.loads((out / "capture.json").read_text())["sweep_um_s"] == 45


def test_the_check_runs_from_the_command_line(tmp_path, capsys):
    station = save_station(small_simulator("step", width=128, height=96), tmp_path)
    assert main(["check", "--sweep", "--station", str(station), *RANGE]) == 0
    assert "ok   sweep        At 45 µm/s" in capsys.readouterr().out
    station = save_station(small_simulator("flat", width=128, height=96), tmp_path)
    assert main(["check", "--sweep", "--station", str(station), *RANGE]) != 0
    assert "too level" in capsys.readouterr().err


def test_a_wide_face_does_not_hide_a_small_pit_s_error():
    height = np.where(np.arange(1000) < 20, -30.0, 0.0)
    stepped = SimpleNamespace(height=height, confidence=np.ones(1000))
    swept = SimpleNamespace(height=height * 1.02 + 3, confidence=np.ones(1000))
    rms_um, level_um = differences_um(stepped, swept, 1)
    assert (rms_um < 0.1, level_um) == (True, pytest.approx(0.6))


def test_an_unchecked_station_does_not_move(tmp_path, capsys):
    with Az() as az:
        station = save_station(Description(small_camera(), az.setup()), tmp_path)
        out = str(tmp_path / "out")
        assert main(["capture", "--sweep", "--yes", "--station", str(station), "-o", out, *RANGE])
    assert "check --sweep" in capsys.readouterr().err
    assert az.moves_um == []


def test_a_check_holds_for_its_conditions_until_one_fails():
    with Az() as az, sweeping_station(az, "step", (96, 128)) as station:
        camera, az.motor.ramp_s = station.camera, 0.0  # ramps would only cost polls here
        assert check_sweep(station, fit_sweep(station, PLAN)).passed
        camera.apply(replace(camera.settings, exposure_us=5000))
        assert offered_sweep(station, PLAN).speed_um_s == 45  # unchecked, it would run at 50
        camera.apply(replace(camera.settings, bits=12))
        with pytest.raises(Refused, match="not passed"):
            offered_sweep(station, PLAN)
        camera.apply(replace(camera.settings, bits=8, exposure_us=10_000))
        counted = camera.focus_at
        camera.focus_at = lambda moment: counted(moment) * 0.99  # a drive that slips as it runs
        assert not check_sweep(station, fit_sweep(station, PLAN)).passed
        with pytest.raises(Refused, match="not passed"):
            offered_sweep(station, PLAN)
