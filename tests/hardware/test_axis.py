"""An objective must never hit the specimen."""

import math
from contextlib import closing, suppress
from dataclasses import replace
from threading import Event, Timer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardware.axis import FASTEST_JOG_UM_S, Axis
from hardware.errors import DeviceError, Refused, Stopped
from hardware.objective import Objective
from hardware.simulator.stage import SimulatedStage
from hardware.station import connect
from hardware.station_file import Description, default_description
from tests.support.emulators import Motor, Scx11
from tests.support.stations import confirmed_axis, confirmed_station, small_camera


@pytest.fixture
def scx():
    with Scx11() as controller:
        yield controller


@pytest.fixture
def axis(scx):
    opened, _ = confirmed_axis(scx)
    with closing(opened.stage):
        yield opened


def test_nothing_moves_on_connect_or_before_confirmation(controller):
    controller.motor.place(300 / controller.KEYS["um_per_unit"])
    with connect(Description(small_camera(), controller.setup())) as station:
        axis = station.axis
        assert axis.mark_focused() == 300
        for move in (lambda: axis.jog(-1), lambda: axis.go_to(299), axis.retract):
            with pytest.raises(Refused, match="confirmed"):
                move()
    assert (controller.motor.moves, controller.motor.homings) == ([], 0)


@pytest.mark.parametrize(
    ("move", "z_um", "message"),
    [
        ("go_to", -201, "travel limits"),
        ("go_to", -126, "working distance"),
        ("go_to", 126, "working distance"),
        ("jog", -101, "at most 100"),
        ("jog", math.nan, "at most 100"),
        ("jog", 0.2, "smallest step"),
    ],
)
def test_moves_are_refused_not_clipped(scx, axis, move, z_um, message):
    with pytest.raises(Refused, match=message):
        getattr(axis, move)(z_um)
    assert scx.moves_um == []


def test_a_known_working_distance_sets_the_reach(axis):
    axis.set_working_distance(200)
    axis.go_to(-50)
    with pytest.raises(Refused):  # an automatic move does not shift the reach
        axis.go_to(-51)


def test_retract_and_another_objective_need_a_new_focus(scx):
    with confirmed_station(scx) as station:
        station.mount(Objective("50x"))
        with pytest.raises(Refused, match="by hand"):
            station.axis.go_to(-1)
        station.axis.mark_focused()
        station.axis.retract()
        assert scx.moves_um == [500]
        with pytest.raises(Refused, match="by hand"):
            station.axis.go_to(499)


def test_a_new_specimen_needs_a_new_focus(scx):
    with confirmed_station(scx) as station:
        station.change_specimen()
        with pytest.raises(Refused, match="by hand"):
            station.axis.go_to(-1)


@pytest.mark.parametrize("name", ["confirmed", "focused_um", "working_distance_um"])
def test_the_safety_state_cannot_be_set_from_outside(axis, name):
    with pytest.raises(AttributeError):
        setattr(axis, name, 1)


def test_from_outside_the_limits_only_a_jog_back_is_allowed():
    with Scx11(Motor(-0.25)) as scx, confirmed_station(scx) as station:
        with pytest.raises(Refused):
            station.axis.jog(-1)
        with pytest.raises(Refused):
            station.axis.go_to(-190)
        station.axis.jog(20)
    assert scx.moves_um == [-230]


def test_jogs_are_slow(scx):
    with confirmed_station(scx, speed_um_s=5000.0) as station:
        station.axis.jog(-20)
        station.axis.go_to(-40)
    assert scx.motor.speeds == [FASTEST_JOG_UM_S / 1000, 5.0]


def test_every_z_is_approached_from_above(scx, axis):
    for z_um in (-2, -3, 5, 5, -30):
        axis.go_to(z_um)
    assert scx.moves_um == [8, -2, -3, 15, 5, -30]


def test_a_run_up_is_shortened_at_the_limit(scx):
    with confirmed_station(scx, max_um=3.5) as station:
        station.axis.go_to(0)
        station.axis.go_to(-1)
    assert scx.moves_um == [3, 0, -1]


def test_stop_halts_a_move_and_nothing_follows(controller):
    controller.motor.instant = False
    with confirmed_station(controller, speed_um_s=20.0) as station:
        controller.motor.on_move = lambda _: Timer(0.1, station.stop.set).start()
        with pytest.raises(Stopped):
            station.axis.go_to(-100)
        assert not controller.motor.moving
        assert -50 < station.axis.position_um < 0
        with pytest.raises(Stopped):  # until Stop is cleared
            station.axis.jog(5)
        assert station.axis.confirmed
    assert controller.moves_um == [-100]


def test_a_lost_position_voids_the_limits(scx, axis):
    axis.jog(-60)
    scx.motor.place(0)
    with pytest.raises(DeviceError, match="switched off"):
        axis.jog(-1)
    with pytest.raises(Refused, match="confirmed"):
        axis.jog(-1)
    assert scx.moves_um == [-60]


def test_a_controller_that_says_still_too_early_is_waited_for():
    with Scx11(Motor(instant=False)) as scx, confirmed_station(scx) as station:
        scx.replies["SIGMOVE"] = "SIGMOVE=0"
        station.axis.go_to(-90)
        assert scx.motor.position == pytest.approx(-0.090, abs=0.0006)


def test_homing_happens_on_request_and_forgets_the_focus(scx, axis):
    axis.jog(-30)
    axis.home()
    assert (scx.motor.homings, axis.position_um, axis.focused_um) == (1, 0, None)


@pytest.mark.parametrize(("position", "homed_before"), [(0, False), (0.1, True)])
def test_a_search_that_the_controller_ignores_is_no_homing(controller, position, homed_before):
    controller.motor.place(position * 1000 / controller.KEYS["um_per_unit"])
    controller.motor.deaf, controller.motor.homed = True, homed_before
    axis, _ = confirmed_axis(controller)
    with closing(axis.stage), pytest.raises(DeviceError, match="not homed"):
        axis.home()
    assert not axis.confirmed


class Recorder(SimulatedStage):
    def start_move(self, z_um, speed_um_s):
        self.targets.append(z_um)
        super().start_move(z_um, 1e12)


@given(
    st.sampled_from([0.05, 0.72, 3.0]),
    st.lists(st.tuples(st.sampled_from(["jog", "go_to", "retract"]), st.floats(-150, 150))),
)
def test_no_sequence_of_requests_passes_a_limit(resolution_um, requests):
    setup = replace(default_description().stage, min_um=-130.3, max_um=70.3, settle_s=0.0)
    stage = Recorder(resolution_um)
    axis = Axis(stage, setup, Event())
    axis.confirm()
    axis.mark_focused()
    axis.set_working_distance(240)
    for name, z_um in requests:
        stage.targets, focused_um = [], axis.focused_um
        with suppress(Refused):
            axis.retract() if name == "retract" else getattr(axis, name)(z_um)
        assert all(-130.3 <= z <= 70.3 for z in stage.targets)
        assert name != "go_to" or all(abs(z - focused_um) <= 60 + 1e-9 for z in stage.targets)
