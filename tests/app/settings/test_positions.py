"""What is kept about the station between runs, opened from the stored examples."""

import shutil
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest

from app.settings.positions import position_warning
from app.settings.unfinished import dismiss, unfinished_captures
from hardware.axis import Axis
from hardware.simulator.stage import SimulatedStage
from hardware.station_file import default_description

STORED = Path(__file__).parents[2] / "stored"


@pytest.mark.parametrize(("z_um", "trusted"), [(-40, True), (10, True), (0, False), (11, False)])
def test_after_a_killed_run_only_its_span_is_known(home, z_um, trusted):
    shutil.copy(STORED / "positions.json", home)
    setup = replace(default_description().stage, port="COM3")
    assert (position_warning(Axis(SimulatedStage(1, z_um), setup, Event())) is None) == trusted


def test_an_unfinished_capture_is_offered_until_dismissed(home, tmp_path, monkeypatch):
    shutil.copy(STORED / "unfinished.json", home)
    monkeypatch.chdir(tmp_path)
    frames = tmp_path / "weld 7" / "frames"
    frames.mkdir(parents=True)
    for name in ("z0000.tif", "z0001.tif"):
        assert unfinished_captures() == []
        (frames / name).touch()
    assert unfinished_captures() == [frames.parent]
    dismiss(frames.parent)
    assert (unfinished_captures(), len(list(frames.iterdir()))) == ([], 2)
