"""What is kept about the station between runs, opened from the stored examples."""

import shutil
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest

from app.settings.positions import position_warning, remember_position
from app.settings.unfinished import dismiss, unfinished_captures
from hardware.axis import Axis
from hardware.simulator.stage import SimulatedStage
from hardware.station_file import default_description
from hardware.xy_stage import SidewaysAxis

STORED = Path(__file__).parents[2] / "stored"


@pytest.mark.parametrize(("z_um", "trusted"), [(-40, True), (10, True), (0, False), (11, False)])
def test_after_a_killed_run_only_its_span_is_known(home, z_um, trusted):
    shutil.copy(STORED / "positions.json", home)
    setup = replace(default_description().stage, port="COM3")
    assert (position_warning(Axis(SimulatedStage(1, z_um), setup, Event())) is None) == trusted


def on_com3(letter, address, at_um, has_joystick=False):
    stage = SimulatedStage(1, at_um)
    stage.simulated, stage.has_joystick = False, has_joystick
    setup = replace(default_description().stage, port="COM3", address=address)
    axis = (
        Axis(stage, setup, Event()) if letter == "Z" else SidewaysAxis(letter, stage, setup, None)
    )
    axis.confirm()
    return axis


def test_axes_on_one_port_are_remembered_apart(home):
    shutil.copy(STORED / "positions.json", home)  # format 1, which knew only Z
    assert "stage was last known" in position_warning(on_com3("Z", 1, 300))
    assert position_warning(on_com3("X", 2, 300)) is None
    axes = on_com3("Z", 1, 100), on_com3("X", 2, 300)
    for axis in axes:
        remember_position(axis)
    assert position_warning(*axes) is None
    assert "X stage was last known at 300" in position_warning(on_com3("X", 2, 100))


@pytest.mark.parametrize(("x_um", "trusted"), [(300, True), (120, True), (0, False)])
def test_a_stage_with_a_joystick_may_stand_anywhere_but_at_zero(home, x_um, trusted):
    shutil.copy(STORED / "positions-2.json", home / "positions.json")
    assert (position_warning(on_com3("X", 2, x_um, has_joystick=True)) is None) == trusted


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
