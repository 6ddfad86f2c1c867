from dataclasses import replace
from threading import Semaphore

import numpy as np
import pytest

from hardware.acquisition.plan import Shot, ZPlan
from hardware.capture import fit_plan, take_frames
from hardware.errors import Refused
from hardware.station import connect
from tests.support.emulators import Az, Motor, Scx11
from tests.support.stations import confirmed_station, small_simulator
from tests.support.tlsimu import frame_number, tlsimu, tlsimu_like_a_nano


@pytest.mark.parametrize(
    ("plan", "positions"),
    [
        ((10, 0, 3), [10, 7, 4, 1]),
        ((10, 0, 6), [10, 4]),
        ((0.3, 0, 0.1), [0.3, 0.2, 0.1, 0]),
        ((0, -99, 1), list(range(0, -100, -1))),
    ],
)
def test_a_plan_never_passes_its_bottom(plan, positions):
    assert (ZPlan(*plan).positions_um, len(ZPlan(*plan))) == (positions, len(positions))


@pytest.mark.parametrize(
    "plan", [(0, 5, 1), (5, 0, 0), (5, 0, -1), (5, 0, 6), (np.nan, 0, 1), (5, 0, 1e-320)]
)
def test_senseless_plans_are_refused(plan):
    with pytest.raises(Refused):
        ZPlan(*plan)


def test_what_the_motor_cannot_do_is_said_beforehand():
    with Az() as az, confirmed_station(az, max_um=4.0) as station:
        plan, notes = fit_plan(station, ZPlan(0.1, -6, 0.7))
        assert plan == ZPlan(0, -6, 0.5)
        assert "0.5 µm apart, not 0.7" in notes[0]
        assert "run-up of only 4 µm" in notes[1]
        assert fit_plan(station, ZPlan(-10, -20, 1.5))[1] == []
        with pytest.raises(Refused):
            fit_plan(station, ZPlan(0, -150, 1))


def test_a_hundred_frames_on_the_real_drivers(controller):
    frames = []
    with confirmed_station(controller, tlsimu()) as station:
        station.camera.live(2)
        outcome = take_frames(station, ZPlan(0, -99, 1).shots(), frames.append)
    assert (outcome.ended, outcome.frames) == ("completed", 100)
    assert [frame.z_um for frame in frames] == controller.moves_um[1:] == list(range(0, -100, -1))
    assert set(np.diff([frame_number(frame.image) for frame in frames]) % 256) == {1}


def test_each_shot_has_its_own_exposure_and_the_camera_gets_its_own_back():
    frames, station = [], connect(small_simulator())
    shots = [Shot(z_um=z, exposure_us=us) for z in (-11, -12) for us in (None, 5000, 2500)]
    assert take_frames(station, shots, frames.append).frames == 6
    assert [frame.z_um for frame in frames] == [shot.z_um for shot in shots]
    brightness = [frame.image.mean() / frames[0].image.mean() for frame in frames]
    assert brightness == pytest.approx([1, 0.5, 0.25] * 2, rel=0.03)
    assert station.camera.settings.exposure_us == 10_000


def test_a_genicam_frame_is_triggered_after_its_exposure_was_written(tmp_path):
    frames, written = [], []
    with connect(replace(small_simulator(), camera=tlsimu_like_a_nano(tmp_path))) as station:
        camera, expose = station.camera, station.camera._expose
        camera._expose = lambda stop: (
            written.append(camera.features.get("ExposureTime")) or expose(stop)
        )
        take_frames(station, ZPlan(-11, -12, 1).shots((5, 4000)), frames.append)
        assert camera.features.get("ExposureTime") == 1000
    assert [frame.exposure_us for frame in frames] == written == [20, 4000, 4000, 20]


def test_the_exposures_of_one_z_settle_once(monkeypatch):
    station, waits = connect(small_simulator()), []
    monkeypatch.setattr("hardware.checked_axis.wait_until", lambda *_: waits.append(1))
    take_frames(station, ZPlan(-11, -12, 1).shots((100, 400, 1600)), lambda frame: None)
    assert len(waits) == 2


def test_a_frame_is_saved_during_the_next_exposure_and_no_later():
    station, exposed, saved, lead = connect(small_simulator()), Semaphore(0), [], []
    snap = station.camera.snap

    def expose(stop):
        lead.append(len(lead) - len(saved))
        exposed.release(1 + (len(lead) == 4))
        return snap(stop)

    def keep(frame):
        for _ in range(1 + (frame.number == 0)):
            assert exposed.acquire(timeout=20)
        saved.append(frame)

    station.camera.snap = expose
    assert take_frames(station, ZPlan(-11, -14, 1).shots(), keep).frames == 4
    assert lead == [0, 1, 1, 1]


def focus_errors_um(**changes):
    """How far the carriage was from each frame's Z while that frame was exposed."""
    with Scx11(Motor(-0.02, backlash=0.004, lag_s=0.03)) as scx:
        frames, seen_um = [], []
        with confirmed_station(scx, **changes) as station:
            station.camera.snap = lambda _: seen_um.append(scx.motor.carriage * 1000)
            take_frames(station, ZPlan(0, -6, 1).shots(), frames.append)
    return np.abs(np.subtract(seen_um, [frame.z_um for frame in frames]))


def test_backlash_and_an_early_done_do_not_falsify_z():
    assert focus_errors_um(settle_s=0.05).max() < 1e-6
    assert focus_errors_um(settle_s=0.05, backlash_um=0.0).max() > 3  # so the emulator does bite


FAULTS = {
    "stands at -4": lambda controller: setattr(controller.motor, "deaf", True),
    "alarm 66": lambda controller: setattr(controller.motor, "alarm", 0x66),
    "answered nothing": lambda controller: setattr(controller, "silent", True),
    "broke": lambda controller: setattr(controller, "unplugged", True),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_stage_fault_ends_the_run_with_its_cause(controller, cause):
    frames = []
    controller.motor.on_move = lambda count: count == 7 and FAULTS[cause](controller)
    with confirmed_station(controller) as station:
        outcome = take_frames(station, ZPlan(0, -20, 1).shots(), frames.append)
        assert not station.axis.confirmed
    assert (outcome.ended, outcome.frames) == ("failed", 5)
    assert cause in str(outcome.error)
    assert [frame.z_um for frame in frames] == [0, -1, -2, -3, -4]
    assert len(controller.moves_um) == 7


def test_a_frame_exposed_during_an_alarm_is_not_kept(controller):
    with confirmed_station(controller) as station:
        station.camera.snap = lambda _: setattr(controller.motor, "alarm", 0x30)
        outcome = take_frames(station, ZPlan(0, -20, 1).shots(), print)
    assert (outcome.ended, outcome.frames) == ("failed", 0)


def test_stop_at_frame_five(controller):
    frames = []
    with confirmed_station(controller) as station:
        controller.motor.on_move = lambda count: count == 7 and station.stop.set()
        outcome = take_frames(station, ZPlan(0, -20, 1).shots(), frames.append)
    assert (outcome.ended, outcome.frames, len(frames)) == ("stopped", 5, 5)
    assert controller.moves_um[-1] == -5
