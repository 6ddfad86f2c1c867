from dataclasses import replace
from pathlib import Path

import pytest

from hardware.drivers import STAGES, StageDriver
from hardware.errors import Refused
from hardware.station import open_stage
from hardware.station_file import read_description
from tests.support.stations import save_station

STORED = Path(__file__).parents[1] / "stored" / "station.toml"
TEXT = STORED.read_text(encoding="utf-8")


def test_the_stored_example_opens_and_is_written_back_unchanged(tmp_path):
    station = read_description(STORED)
    assert (station.stage.um_per_unit, station.stage.min_um) == (1000, -200)
    assert station.objectives[0].working_distance_um == 3100
    assert read_description(save_station(station, tmp_path)) == station


def test_the_xy_stage_is_optional_but_needs_both_axes(tmp_path):
    assert read_description(STORED).xy is None
    path = STORED.with_name("station-2.toml")
    station = read_description(path)
    assert [axis.um_per_unit for axis in station.xy] == [0.1, -0.1]
    assert read_description(save_station(station, tmp_path)) == station
    text, path = path.read_text(encoding="utf-8"), tmp_path / "station.toml"
    for wrong, message in (
        (text.partition("[y_stage]")[0], r"\[y_stage\] is missing"),
        (text.replace("address = 2", ""), "address is missing"),
        (text.replace("address = 2", "address = 3"), r"from 1 to 2\."),
        (text.replace("oriental-ascii", "asi"), r"\[stage\], driver must be"),
    ):
        path.write_text(wrong, encoding="utf-8")
        with pytest.raises(Refused, match=message):
            read_description(path)


def test_a_station_with_no_motor_has_no_limits_and_no_xy_stage(tmp_path):
    stored = STORED.with_name("station-3.toml")
    station, text = read_description(stored), stored.read_text(encoding="utf-8")
    assert not station.has_motor and station.to_toml() == text
    path = tmp_path / "station.toml"
    for wrong, message in (
        (text.replace("index = 1", "index = 200"), "from 0 to 99"),
        (text + '[x_stage]\ndriver = "simulator"\n[y_stage]\ndriver = "simulator"', "focus motor"),
    ):
        path.write_text(wrong, encoding="utf-8")
        with pytest.raises(Refused, match=message):
            read_description(path)


def test_a_new_driver_needs_only_its_entry(tmp_path, monkeypatch):
    piezo = StageDriver(
        opener="hardware.simulator.devices:open_stage",
        titles={"p1": "Piezo 1", "p2": "Piezo 2"},
        defaults={"um_per_unit": 1.0, "min_um": 5.0, "max_um": 100.0},
    )
    monkeypatch.setitem(STAGES, "piezo", piezo)
    path = tmp_path / "station.toml"
    path.write_text('[camera]\ndriver = "simulator"\n[stage]\ndriver = "piezo"\n')
    stage = read_description(str(path)).stage
    assert (stage.model_in_use, open_stage(stage).position_um()) == ("p1", 5)
    with pytest.raises(Refused, match="model must be 'p1' or 'p2'"):
        replace(stage, model="az")


def test_a_file_saved_by_notepad(tmp_path):
    path = tmp_path / "station.toml"
    path.write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert read_description(path) == read_description(STORED)
    path.write_text(TEXT, encoding="utf-16")
    with pytest.raises(Refused, match="UTF-8"):
        read_description(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("um_per_unit = 1000.0", "", r"\[stage\], um_per_unit is missing"),
        ("min_um = -200.0", "", "min_um is missing"),
        ("max_um = 500.0", "max_mm = 0.5", "no key max_mm"),
        ("500.0", "500,5", "line 13.*decimal point"),
        ("500.0", '"500"', "max_um must be a number"),
        ("500.0", "inf", "max_um must be a number"),
        ("500.0", "-300", "must be less than"),
        ("1000.0", "0", "must not be 0"),
        ("1000.0", "true", "must be a number"),
        ("C:/path/to", "C:\\temp", "producer has a backslash"),
        ("C:/path/to", "C:\\path", "line 5"),
        ('"oriental-ascii"', '"oriental"', "driver must be"),
        ('"oriental-ascii"', '"oriental-modbus"\naddress = 0', "every motor"),
        ('port = "COM3"', "", "port is missing"),
        ("[camera]", "[kamera]", "kamera"),
        ("format_version = 1", "format_version = 4", "newer MetalFocus"),
    ],
)
def test_mistakes_are_named(tmp_path, old, new, message):
    path = tmp_path / "station.toml"
    path.write_text(TEXT.replace(old, new), encoding="utf-8")
    with pytest.raises(Refused, match=f"station.toml.*{message}"):
        read_description(path)
