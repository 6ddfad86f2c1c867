from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest

from hardware.acquisition.plan import ZPlan
from hardware.camera import Stamped
from hardware.capture import Saver
from hardware.errors import Refused
from hardware.simulator.motion import Move
from hardware.simulator.stream import SimulatedStream
from hardware.sweep import run
from hardware.sweep.clock import CameraClock
from hardware.sweep.plan import fit_sweep
from tests.support.clock import Clock
from tests.support.emulators import Az, Scx11
from tests.support.stations import sweeping_station

PLAN = ZPlan(0, -59, 1)


@pytest.fixture
def rig(request, monkeypatch):
    """Each picture is the true Z of its exposure. `spoil` may change or drop it on its way."""
    clock, fetch = Clock(monkeypatch), SimulatedStream.fetch
    with getattr(request, "param", Az)() as controller, sweeping_station(controller) as station:
        rig = SimpleNamespace(station=station, motor=controller.motor, clock=clock, frames=[])
        rig.controller, rig.spoil, rig.keep = controller, lambda frame: frame, rig.frames.append
        station.camera._render = lambda _, focus_um: np.array(focus_um)
        monkeypatch.setattr(
            SimulatedStream, "fetch", lambda *args: (frame := fetch(*args)) and rig.spoil(frame)
        )
        yield rig


def sweep(rig, ending="completed"):
    """Whatever the ending, no frame may have a false Z. Gives the outcome and the gaps in Z."""
    outcome = run.sweep_frames(rig.station, fit_sweep(rig.station, PLAN), rig.keep)
    assert (outcome.ended, outcome.frames) == (ending, len(rig.frames)), outcome.error
    z_um = np.array([frame.z_um for frame in rig.frames])
    assert z_um == pytest.approx([float(frame.image) for frame in rig.frames], abs=0.15)
    if ending == "completed":
        assert z_um[[0, -1]] == pytest.approx([0, -59], abs=0.6)
    assert not rig.motor.moving
    return outcome, -np.diff(z_um)


def once_below(rig, z_um, act):
    def spoil(frame):
        if frame.image < z_um:
            rig.spoil = lambda frame: frame
            act()
        return frame

    rig.spoil = spoil


@pytest.mark.parametrize("rig", [Scx11, Az], indirect=True)
def test_one_run_gives_a_frame_for_each_step(rig):
    _, gaps = sweep(rig)
    assert gaps == pytest.approx(1, abs=0.05)
    assert rig.controller.moves_um == pytest.approx([24, 14, -73], abs=0.5)


@pytest.mark.parametrize("rig", [Scx11], indirect=True)
@pytest.mark.parametrize("exposure_us", [10_000, 40_000])
def test_a_slow_line_is_enough(rig, exposure_us):
    rig.controller.latency_s = lambda: 0.02  # 9600 baud through a USB adapter
    rig.station.camera.apply(replace(rig.station.camera.settings, exposure_us=exposure_us))
    sweep(rig)
    assert len(rig.motor.moves) == 3


@pytest.mark.parametrize("fetch_s", [0.08, 0.1, 0.12])
def test_a_pc_that_takes_long_over_each_frame_is_enough(rig, fetch_s):
    def slowly(frame):
        rig.clock.sleep(fetch_s)
        return frame

    rig.spoil = slowly
    assert sweep(rig)[1].max() < run.WIDEST_GAP


def test_the_speed_follows_exposure_rate_and_step(rig):
    def speed(exposure_us, step_um):
        camera = rig.station.camera
        camera.apply(replace(camera.settings, exposure_us=exposure_us))
        return fit_sweep(rig.station, ZPlan(0, -30, step_um)).speed_um_s

    assert (speed(10_000, 1), speed(1000, 1), speed(1000, 0.5)) == (45, 50, 25)
    with pytest.raises(Refused, match="shorten the exposure"):
        speed(500_000, 1)


@pytest.mark.parametrize("plan", [ZPlan(110, 0, 1), ZPlan(0, -120, 1)])
def test_run_up_and_run_out_stay_within_reach(rig, plan):
    with pytest.raises(Refused, match=r"A sweep needs 23.5 µm above .* too far"):
        fit_sweep(rig.station, plan)


def test_an_unconfirmed_stage_does_not_sweep(rig):
    rig.station.axis._confirmed = False
    assert "confirmed" in str(sweep(rig, "failed")[0].error)
    assert rig.motor.moves == []


def test_a_dropped_frame_is_a_gap(rig):
    rig.spoil = lambda frame: None if -21 < frame.image <= -20 else frame
    assert sorted(sweep(rig)[1].round()) == [1] * (len(rig.frames) - 2) + [2]
    assert len(rig.motor.moves) == 3


def test_a_run_of_dropped_frames_is_taken_again(rig):
    rig.spoil = lambda frame: None if -25 < frame.image < -20 and not rig.motor.halts else frame
    gaps = sweep(rig)[1]
    assert 0.5 <= gaps.min() < gaps.max() < 1.6


def test_a_camera_that_falls_silent_ends_the_run(rig):
    rig.spoil = lambda frame: None if frame.image < -20 else frame
    outcome, _ = sweep(rig, "failed")
    assert "got no frame" in str(outcome.error)
    assert outcome.frames >= 20


def test_a_pc_that_freezes_falsifies_nothing(rig):
    once_below(rig, -20, lambda: rig.clock.sleep(2))
    assert sweep(rig)[1].max() < 1.6


def test_the_stage_waits_for_a_slow_disk(rig, monkeypatch):
    written, wait = Event(), Saver.wait
    rig.keep = lambda frame: (written.wait(), rig.frames.append(frame))
    monkeypatch.setattr(run, "BACKLOG_BYTES", 40)
    monkeypatch.setattr(
        Saver, "wait", lambda saver: (rig.motor.moves and written.set(), wait(saver))
    )
    monkeypatch.setattr(Saver, "close", lambda saver: (written.set(), wait(saver)))
    assert sweep(rig)[1].max() < 1.6
    assert rig.motor.halts


@pytest.mark.parametrize(("alarm", "cause"), [(0, "did not keep its speed"), (0x66, "alarm 66")])
def test_a_stall_keeps_the_frames_before_it(rig, alarm, cause):
    once_below(rig, -20, lambda: (rig.motor.halt(), setattr(rig.motor, "alarm", alarm)))
    outcome, _ = sweep(rig, "failed")
    assert cause in str(outcome.error)
    assert outcome.frames >= 19
    assert not rig.station.axis.confirmed


@pytest.mark.parametrize("rig", [Scx11], indirect=True)
def test_a_stall_that_coarse_readings_show_late_falsifies_no_frame(rig):
    rig.controller.latency_s = lambda: 0.02
    once_below(rig, -20, rig.motor.halt)
    assert sweep(rig, "failed")[0].frames >= 18


def test_a_stage_that_ignores_the_run_is_noticed(rig):
    rig.motor.on_move = lambda count: setattr(rig.motor, "deaf", count == 3)
    assert "should run" in str(sweep(rig, "failed")[0].error)


def test_stop_halts_at_once_and_keeps_the_frames(rig):
    once_below(rig, -20, rig.station.stop.set)
    assert sweep(rig, "stopped")[0].frames >= 19
    assert rig.station.axis.confirmed
    assert rig.station.axis.position_um > -24


@pytest.mark.parametrize(
    "stamp",
    [
        lambda frame: 0.0,
        lambda frame: frame.stamp_s * 8,
        lambda frame: frame.stamp_s + 0.01 * (frame.image < -20),
        lambda frame: frame.stamp_s + 5 * (frame.image < -20),
        lambda frame: frame.stamp_s - 5 * (frame.image < -20),
    ],
)
def test_untrue_time_stamps_end_the_run(rig, stamp):
    rig.spoil = lambda frame: frame._replace(stamp_s=stamp(frame))
    assert "time stamps" in str(sweep(rig, "failed")[0].error)


@pytest.mark.parametrize("drift", [-1e-4, 1e-4])
def test_the_clock_follows_drift_but_not_late_frames(drift):
    true_s = np.arange(4000) * 0.02
    late_s = np.random.default_rng(0).exponential(0.003, 4000) + 0.3 * (abs(true_s - 30) < 2)
    frames = list(map(Stamped, true_s, 50 + true_s * (1 + drift), true_s + late_s, strict=True))
    clock = CameraClock(frames[:6], 0.02)
    found_s = [clock.earliest_arrival_s(frame) for frame in frames[6:]]
    assert found_s == pytest.approx(true_s[6:], abs=0.001)


def test_a_move_speeds_up_and_slows_down():
    move = Move(0.0, 0, -10, speed=10, ramp_s=0.2)
    at = [move.position_at(moment) for moment in (0.1, 0.2, 0.6, 1.1, 1.2)]
    assert at == pytest.approx([-0.25, -1, -5, -9.75, -10])
