from threading import Event

import cv2
import pytest

from app.cli import main
from app.jobs.knob import capture_by_knob
from fusion_core import fuse, read_result, read_stack
from fusion_core.errors import InputError
from fusion_core.files.captures import frame_paths, read_manifest
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Recipe
from hardware import knob
from hardware.capture import Ending
from hardware.errors import DeviceError
from hardware.station import connect
from tests.support.knob import knob_station, turn, uneven_turn
from tests.support.stations import save_station


def capture(folder, path_um, specimen="flat", then=None):
    finish = Event()
    with connect(knob_station(specimen, width=192, height=160)) as station:
        turn(station, path_um, lambda: then(station) if then else finish.set())
        taken = capture_by_knob(station, folder, "S", finish, lambda _: None, lambda _: None)
        return taken, station.camera


def test_a_resting_knob_gives_one_picture(tmp_path):
    taken, _ = capture(tmp_path, [-13] * 40)
    assert taken.outcome.frames == 1 and taken.fusion().stack.is_picture


@pytest.mark.slow
def test_turning_back_and_forth_unevenly_gives_a_sharp_picture(tmp_path):
    taken, camera = capture(tmp_path, uneven_turn(-40, -2, -60, -30, -99, -10), "fracture")
    result = taken.fusion().result(Recipe())
    by_motor = fuse([camera._render(camera._snap_random, -z_um) for z_um in range(100)])
    by_hand_db, motor_db = (cv2.PSNR(each.image, camera.lens.sharp) for each in (result, by_motor))
    assert by_hand_db > motor_db - 2
    assert [note.code for note in result.warnings] == ["focused_by_hand"]


def test_the_frames_are_read_in_order_of_focus(tmp_path):
    taken, _ = capture(tmp_path, [-40, -36, -32, -36, -40, -44, -48], "fracture")
    assert [int(frame.name[-5]) for frame in read_stack(taken.folder).frames] == [4, 3, 0, 1, 2]


def test_the_frames_never_get_a_z_step(tmp_path, capsys):
    folder = tmp_path / "c"
    capture(folder, uneven_turn(-6, -18))
    assert set(read_manifest(folder)["z_um"]) == {None}
    assert main(["fuse", str(folder), "-o", str(folder), "--top-down"]) == 0
    assert "turned by hand" in capsys.readouterr().err
    result = read_result(folder)
    assert result.has_frames and not result.has_heights
    assert result.recalibrated(Calibration(pixel_um=2)).calibration.pixel_um == 2
    for change in (result.recalibrated, read_stack(frame_paths(folder)).recalibrate):
        with pytest.raises(InputError, match="no Z step"):
            change(Calibration(step_um=1))
    assert main(["fuse", str(folder), "-o", str(tmp_path / "o"), "--step-um", "1"]) == 2
    assert "no Z step" in capsys.readouterr().err


def test_the_limit_stop_and_a_fault_keep_what_was_taken(tmp_path, monkeypatch):
    def unplug(station):
        raise DeviceError("Unplugged.")

    for ending, then in ((Ending.STOPPED, lambda now: now.stop.set()), (Ending.FAILED, unplug)):
        taken, _ = capture(tmp_path / ending, [-12, -14, -16], then=then)
        assert (taken.outcome.ended, len(read_stack(taken.folder))) == (ending, 3)
    monkeypatch.setattr(knob, "MOST_FRAMES", 2)
    taken, _ = capture(tmp_path / "full", [-12, -14, -16])
    assert (taken.outcome.ended, len(read_stack(taken.folder))) == (Ending.COMPLETED, 2)


def test_commands_that_need_a_motor_refuse(tmp_path, capsys):
    station = ["--station", str(save_station(knob_station(), tmp_path))]
    for command in (
        ["capture", "-o", str(tmp_path / "o")],
        ["check", "--sweep"],
        ["check", "--move"],
    ):
        assert main([*command, *station]) == 2
        assert "motor" in capsys.readouterr().err
