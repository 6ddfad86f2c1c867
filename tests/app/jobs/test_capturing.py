import errno
import shutil
import time
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import tifffile

from app.jobs import capturing
from app.jobs.camera import take_flat
from app.jobs.capturing import CaptureRequest, capture
from fusion_core import InputError, read_stack, write_result
from fusion_core.model.result import Recipe
from fusion_core.model.stack import MAX_FRAMES
from hardware.acquisition.plan import ZPlan
from hardware.errors import Refused
from hardware.stage import Status
from hardware.station import connect
from tests.support.stations import small_simulator

PLAN = ZPlan(-4, -23, 1)


@pytest.fixture
def station():
    return connect(small_simulator())


def run(station, folder, plan=PLAN, previewed=None):
    return capture(station, CaptureRequest(plan, folder), lambda frame: None, previewed)


def retouch(station, change):
    snap = station.camera.snap
    station.camera.snap = lambda stop: change(snap(stop))


def test_a_second_capture_into_the_folder_is_refused_before_the_first_frame(station, tmp_path):
    other, snap = connect(small_simulator()), station.camera.snap

    def start_the_other(stop):
        station.camera.snap = snap
        with pytest.raises(InputError, match="another capture"):
            run(other, tmp_path, ZPlan(0, -5, 0.5))
        return snap(stop)

    station.camera.snap = start_the_other
    assert run(station, tmp_path).outcome.frames == 20
    assert (list(read_stack(tmp_path).steps), other.axis.position_um) == (list(range(20)), -12)


def test_fusion_may_begin_before_the_stage_is_back_and_a_fault_then_is_told(station, tmp_path):
    def ended(captured):
        assert station.axis.position_um == PLAN.bottom_um
        write_result(captured.fusion().result(Recipe()), tmp_path)  # so the folder is free
        station.axis.stage.status = lambda: Status(False, "alarm 66")

    captured = capture(station, CaptureRequest(PLAN, tmp_path), lambda frame: None, ended=ended)
    assert "alarm 66" in captured.cause
    assert captured.summary == "The capture is complete; 20 of 20 frames are kept."


def test_too_little_room_is_said_before_anything_moves(station, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e6))
    with pytest.raises(InputError, match="only 5 MB free"):
        run(station, tmp_path / "new")
    assert (station.axis.position_um, list(tmp_path.iterdir())) == (-12, [])


def test_a_disk_that_fills_up_loses_no_saved_frame(station, tmp_path, monkeypatch):
    write = tifffile.imwrite

    def until_full(path, *args, **keys):
        if "z0007" not in path.name:
            return write(path, *args, **keys)
        path.write_bytes(b"II*\0half a frame")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tifffile, "imwrite", until_full)
    captured = run(station, tmp_path)
    assert (captured.outcome.ended, "No space" in captured.cause) == ("failed", True)
    assert captured.fusion().result(Recipe()).frame_count == 7


@pytest.mark.parametrize("trouble", [lambda _: 1 / 0, lambda _: time.sleep(0.3)])
def test_a_failed_or_slow_preview_does_not_stop_the_capture(station, tmp_path, trouble):
    captured = run(station, tmp_path, previewed=trouble)
    assert (captured.outcome.ended, captured.outcome.frames) == ("completed", 20)
    assert np.nanmedian(captured.fusion().result(Recipe()).height) == pytest.approx(-8, abs=0.7)


def test_the_preview_builds_up_to_the_sharp_picture(station, tmp_path, monkeypatch):
    monkeypatch.setattr(capturing, "CATCH_UP_S", 30)
    previews = []
    captured = run(station, tmp_path, ZPlan(-4, -92, 2), previews.append)
    errors = [np.abs(p.astype(float) - station.camera.lens.sharp).mean() for p in previews]
    assert errors[-1] < errors[0] / 2
    assert len(captured.scan) == 45


def test_the_flat_field_reference_takes_the_shading_out(station, tmp_path):
    shading = np.linspace(0.5, 1, 240)
    snap = station.camera.snap
    station.camera.snap = lambda _: np.tile(200 * shading, (192, 1)).astype(np.uint8)
    take_flat(station)
    station.camera.snap = lambda stop: (snap(stop) * shading).astype(np.uint8)
    image = run(station, tmp_path / "a").fusion().result(Recipe()).image
    ratio = image / station.camera.lens.sharp
    assert ratio[:, :30].mean() == pytest.approx(ratio[:, -30:].mean(), rel=0.03)
    station.camera.apply(replace(station.camera.settings, width=100))
    with pytest.raises(InputError, match="take it again"):
        run(station, tmp_path / "b")


@pytest.mark.parametrize("first_stamped", [0, 20])
def test_a_stamp_that_is_always_sharp_is_never_a_height(tmp_path, first_stamped):
    station = connect(small_simulator(width=480, height=384))
    stamp, numbers = np.zeros((384, 480), np.uint8), iter(range(99))
    cv2.putText(stamp, "TRIAL VERSION", (60, 200), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 3)
    retouch(station, lambda a: np.maximum(a, stamp) if next(numbers) >= first_stamped else a)
    height = run(station, tmp_path, ZPlan(0, -96, 2)).fusion().result(Recipe()).height
    wrong = np.abs(height - station.camera.specimen.height_um) > 6
    assert wrong[stamp > 0].mean() < 0.01


def test_a_plan_never_has_more_frames_than_can_be_fused():
    assert len(ZPlan(0, 1 - MAX_FRAMES, 1)) == MAX_FRAMES
    for bottom_um in (-MAX_FRAMES, 1e-9 - MAX_FRAMES):
        with pytest.raises(Refused, match="larger step"):
            ZPlan(0, bottom_um, 1)
