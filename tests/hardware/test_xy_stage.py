"""What every XY stage must do, and the rules that protect the objective from sideways moves."""

from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from hardware.errors import DeviceError, Refused, Stopped
from hardware.known_surface import Spot
from hardware.objective import Objective
from hardware.simulator.large_coupon import PIXEL_UM, LargeCoupon, face_um
from hardware.station import connect
from tests.support.emulators import Az, Ms2000, Scx11, Tango, TwoOnABus
from tests.support.stations import small_xy_simulator

CONTROLLERS = {
    "scx11": partial(TwoOnABus, Scx11),
    "az": partial(TwoOnABus, Az),
    "ms-2000": Ms2000,
    "tango": Tango,
}


@contextmanager
def opened(kind=nullcontext, confirmed=True, **changes):
    """Z is simulated and stands at -12 µm. The objective must keep 200 of its 400 µm free."""
    description = small_xy_simulator(width=32, height=32)
    with kind() as controller:
        xy = controller.xy(**changes) if controller else description.xy
        with connect(replace(description, xy=xy)) as station:
            station.mount(Objective("short", working_distance_um=400))
            if confirmed:
                station.confirm()
            yield station, controller


def moves(controller):
    return [move for motor in controller.motors.values() for move in motor.moves]


@pytest.fixture(params=CONTROLLERS.values(), ids=CONTROLLERS)
def kind(request):
    return request.param


def test_each_axis_arrives_from_above_at_the_speed_and_in_the_direction_that_is_set(kind):
    with kind() as sample:
        unit_um = sample.KEYS["um_per_unit"]
    with opened(kind, um_per_unit=-unit_um) as (station, controller):
        station.xy.go_to(Spot(300, -140, 0))
        x, y = controller.motors.values()
        assert station.xy.place == (300, -140)
        assert np.multiply(x.moves, -unit_um) == pytest.approx([320, 300])
        assert np.multiply(y.moves, -unit_um) == pytest.approx([-140])
        assert x.speeds[-1] * unit_um == pytest.approx(2000)


def test_nothing_moves_on_connecting_unconfirmed_past_a_limit_or_after_stop(kind):
    with opened(kind, confirmed=False) as (station, controller):
        xy = station.xy
        xy.axes[0].confirm()
        for move in (lambda: xy.jog(10, 10), lambda: xy.go_to(Spot(10, 10, 500))):
            with pytest.raises(Refused, match="Y stage does not move until"):
                move()
        station.confirm()
        with pytest.raises(Refused, match="Y = 5002 µm lies outside"):
            xy.go_to(Spot(100, 5002, 500))
        with pytest.raises(Refused, match="at most"):
            xy.jog(2002, 0)
        station.stop.set()
        for move in (lambda: xy.jog(10, 10), lambda: xy.go_to(Spot(100, 100, 500))):
            with pytest.raises(Stopped):
                move()
        assert (moves(controller), station.axis.position_um) == ([], -12)


def test_stop_halts_x_and_y_never_starts(kind):
    with opened(kind, speed_um_s=100) as (station, controller):
        x, y = controller.motors.values()
        x.instant, x.on_move = False, lambda _: station.stop.set()
        with pytest.raises(Stopped):
            station.xy.go_to(Spot(-4000, 100, 0))
        assert (x.moving, y.moves) == (False, [])
        assert -4000 < station.xy.place[0] <= 0


def test_nothing_moves_sideways_while_z_is_not_confirmed():
    with Scx11() as scx, connect(replace(small_xy_simulator(), stage=scx.setup())) as station:
        with pytest.raises(Refused, match="The stage does not move until"):
            station.xy.jog(100, 0)
        assert station.xy.place == (0, 0)


@pytest.mark.parametrize(
    ("fault", "message"), [("ignored move", "was sent to"), ("power cut", "changed by itself")]
)
def test_a_fault_voids_the_confirmation(kind, fault, message):
    with opened(kind) as (station, controller):
        station.xy.jog(-100, 0)
        if fault == "power cut":
            controller.motor.place(0)
        controller.motor.deaf = True
        with pytest.raises(DeviceError, match=f"X stage.* {message}"):
            station.xy.jog(-100, 0)
        assert not station.xy.axes[0].confirmed


@pytest.mark.parametrize("kind", [Ms2000, Tango])
def test_a_joystick_is_followed_between_runs_but_is_a_fault_during_one(kind):
    with opened(kind) as (station, controller):
        controller.motor.place(400 / controller.KEYS["um_per_unit"])
        assert station.xy.mark_focused() == (400, 0, -12)
        controller.motor.place(500 / controller.KEYS["um_per_unit"])
        with pytest.raises(DeviceError, match="changed by itself"):
            station.xy.go_to(Spot(0, 0, -12))


def test_a_servo_that_rests_a_little_off_has_arrived():
    with opened(Ms2000) as (station, controller):
        controller.error_units = 4
        station.xy.jog(-100, 0)
        assert station.xy.place[0] == pytest.approx(-99.6)
        with pytest.raises(Refused, match="cannot be homed"):
            station.xy.home()


@pytest.mark.parametrize(
    ("kind", "command", "reply", "message"),
    [
        (Ms2000, "m", ":N-4", "M X=-1000 with ':N-4'"),
        (Ms2000, "/", "?", "/ with '?'"),
        (Tango, "?err", "5", "with error 5"),
        (Tango, "?statusaxis", "-", "switched off"),
        (Tango, "?pos", "@@@-.", "?pos x with '@@@-.'"),
    ],
)
def test_a_controllers_complaint_is_shown(kind, command, reply, message):
    with opened(kind) as (station, controller), pytest.raises(DeviceError) as raised:
        controller.replies[command] = reply
        station.xy.jog(-100, 0)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("known", "expected_um", "rises_to_um"),
    [
        (Spot(1000, 3000, 300), 0, 300),  # beside the way, but under the objective's barrel
        (Spot(0, 0, -12), 250, 250),
        (Spot(1000, 0, 180), 0, -12),  # clear already
        (Spot(1000, 30_000, 300), 0, -12),
    ],
)
def test_z_rises_before_a_move_that_would_come_near_the_surface(known, expected_um, rises_to_um):
    with opened(Tango) as (station, controller):
        z_um = []
        controller.motor.on_move = lambda _: z_um.append(station.axis.stage.position_um())
        station.xy.note_surface(known)
        station.xy.go_to(Spot(2000, 0, expected_um))
        assert z_um == pytest.approx([rises_to_um] * 2, abs=0.06)


def test_a_move_that_cannot_clear_the_surface_is_refused():
    with opened() as (station, _):
        station.xy.note_surface(Spot(1000, 0, 2300))
        with pytest.raises(Refused, match="does not let the objective clear it"):
            station.xy.go_to(Spot(2000, 0, 0))
        with pytest.raises(Refused, match="jog away to Z = 2100 µm"):
            station.xy.jog(100, 0)
        assert (station.xy.place, station.axis.position_um) == ((0, 0), -12)


def test_automatic_z_moves_follow_the_surface_and_stay_clear_of_its_highest_part():
    with opened() as (station, _):
        station.xy.mark_focused()
        station.xy.go_to(Spot(2000, 0, -150))
        assert station.axis.automatic_range() == (-212, -50)
        with pytest.raises(Refused, match="stands at -12 µm"):
            station.axis.go_to(-220)


def test_a_new_specimen_must_be_focused_before_an_automatic_move_and_starts_unknown():
    with opened() as (station, _):
        station.xy.note_surface(Spot(0, 0, 1500))
        station.axis.retract()
        with pytest.raises(Refused, match="Focus on this specimen"):
            station.xy.go_to(Spot(100, 0, 0))
        station.xy.jog(100, 0)
        station.axis.mark_focused()
        station.xy.home()
        assert (station.xy.place, station.axis.focused_um) == ((0, 0), None)


def test_fields_of_the_large_coupon_agree_where_they_overlap_and_hold_its_pits():
    coupon = LargeCoupon((192, 240))
    for pit in coupon.pits() + coupon.pits(-3, 2):
        here = coupon.field_at((pit.x_um, pit.y_um))
        depth_um = face_um(pit.x_um, pit.y_um) - here.height_um[96, 120]
        assert depth_um == pytest.approx(pit.depth_um, abs=0.01)
    there = coupon.field_at((pit.x_um + 110 * PIXEL_UM, pit.y_um))
    assert np.abs(here.reflectance[:, 110:] - there.reflectance[:, :130]).mean() < 0.002
    assert np.abs(here.height_um[:, 110:] - there.height_um[:, :130]).mean() < 0.01
