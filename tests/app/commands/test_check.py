import shutil
from dataclasses import replace
from zipfile import ZipFile

import pytest

from app.cli import main
from hardware.station_file import Description, no_motor
from tests.support.emulators import Az, Ms2000, Scx11
from tests.support.stations import save_station, small_camera
from tests.support.tlsimu import tlsimu
from tests.support.usb_camera import UsbCamera


def check(tmp_path, capsys, camera, stage, *more, xy=None):
    path = save_station(Description(camera, stage, xy=xy), tmp_path)
    code = main(["check", "--station", str(path), *map(str, more)])
    lines = capsys.readouterr().out.splitlines()
    return code, {line[5:18].strip(): f"{line[:5].strip()} {line[18:]}" for line in lines}


def test_a_good_station_passes_without_moving(tmp_path, capsys):
    with Az() as az:
        code, parts = check(tmp_path, capsys, tlsimu(), az.setup(), "--transcript", tmp_path / "t")
    assert (code, az.moves_um) == (0, [])
    for part in ("producer", "camera", "trigger", "port", "controller", "alarms"):
        assert parts[part].startswith("ok")
    assert parts["exposure"].startswith("note")
    assert "sent     01 03 00 C6 00 02 24 36" in (tmp_path / "t").read_text()


@pytest.mark.parametrize(
    ("exposure", "words"),
    [("settable", "ok"), ("absent", "note The camera has no"), ("idle", "note The picture stays")],
)
def test_a_usb_camera_with_no_motor(tmp_path, capsys, monkeypatch, exposure, words):
    camera = UsbCamera(exposure=exposure).plug_in(monkeypatch)
    code, parts = check(tmp_path, capsys, camera, no_motor())
    assert code == 0 and "no heights" in parts["focus"] and "160 x 120" in parts["camera"]
    assert parts["exposure"].startswith(words)


def test_it_moves_when_asked(tmp_path, capsys):
    with Scx11() as scx:
        code, _ = check(tmp_path, capsys, small_camera(), scx.setup(), "--move", "--yes")
    assert (code, scx.moves_um) == (0, [20, 10, 0])


def test_x_and_y_are_checked_too_and_move_only_when_asked(tmp_path, capsys):
    with Scx11() as scx, Ms2000() as asi:
        station = tmp_path, capsys, small_camera(), scx.setup()
        code, parts = check(*station, xy=asi.xy())
        assert (code, asi.motor.moves) == (0, [])
        assert parts["Y controller"].startswith("ok ASI MS-2000 USB-9.2k")
        assert check(*station, "--move", "--yes", xy=asi.xy())[0] == 0
        assert [motor.moves for motor in asi.motors.values()] == [[300, 100, 0]] * 2
        asi.replies["w"] = ":N-2"
        code, parts = check(*station, xy=asi.xy())
    assert (code, parts["X controller"][:3]) == (1, "FIX")


def test_an_alarm_is_named_and_can_be_cleared(tmp_path, capsys):
    with Az() as az:
        az.motor.alarm = 0x66
        code, parts = check(tmp_path, capsys, small_camera(), az.setup())
        assert (code, "limit switch" in parts["alarms"]) == (1, True)
        assert check(tmp_path, capsys, small_camera(), az.setup(), "--clear-alarm")[0] == 0


def test_a_mismatch_is_shown_and_saved(tmp_path, capsys):
    with Scx11() as scx:
        scx.replies["PC"] = "Position: 0"
        _, parts = check(
            tmp_path, capsys, small_camera(), scx.setup(), "--transcript", tmp_path / "t"
        )
    assert parts["controller"] == "FIX The stage controller answered PC with 'Position: 0'."
    assert "Position: 0" in (tmp_path / "t").read_text()


def test_every_fault_is_listed_and_the_stamping_producer_named(tmp_path, capsys):
    producer = shutil.copy(__file__, tmp_path / "mvGenTLProducer.cti")
    with Scx11() as scx:
        stage = scx.setup(port=str(tmp_path / "COM9"))
    path = save_station(Description(replace(tlsimu(), producer=str(producer)), stage), tmp_path)
    assert main(["check", "--station", str(path)]) == 1
    said = capsys.readouterr()
    assert "Balluff" in said.out
    assert "see: producer, port" in said.err


def test_diagnostics_hold_the_replies_even_of_a_faulty_station(tmp_path):
    path = tmp_path / "bundle.zip"
    with Scx11() as scx:
        scx.replies["PC"] = "Position: 0"
        station = save_station(Description(small_camera(), scx.setup()), tmp_path)
        command = ["check", "--station", str(station), "--diagnostics", str(path)]
        assert (main(command), scx.moves_um) == (0, [])
    with ZipFile(path) as bundle:
        assert b"FIX  controller" in bundle.read("check.txt")
        assert b"Position: 0" in bundle.read("serial.txt")
        assert bundle.read("station.toml") == station.read_bytes()
    station.write_text("[stage")
    assert main(command) == 0
    with ZipFile(path) as bundle:
        assert b"station.toml" in bundle.read("check.txt")
