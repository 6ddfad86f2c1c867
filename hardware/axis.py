"""The one place where moves are checked, sent and confirmed."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event

from hardware.acquisition.plan import on_grid
from hardware.errors import DeviceError, Refused
from hardware.stage import Stage, Status
from hardware.station_file import StageSetup
from hardware.waiting import pause, wait_until

UNKNOWN_WORKING_DISTANCE_UM = 500.0  # short even for a 50x objective, so it errs on the safe side
REACH_SHARE = 0.25  # of the working distance; the rest allows for the specimen's relief and tilt
LARGEST_JOG_UM = 100.0  # one press stays well within that working distance
FASTEST_JOG_UM_S = 500.0  # slow enough for a person to watch and to stop
RETRACT_UM = 1000.0  # room to slide a specimen out

POLL_S = 0.001  # less than one serial exchange, so the end of a move is seen at once
START_DELAY_S = 0.3  # a controller may say "still" for a moment before it starts
POSITION_TRUSTED_S = 0.5  # no controller restarts faster than this
HOMING_TIMEOUT_S = 180.0  # 35 mm of travel at the default speed
HALT_TIMEOUT_S = 2.0  # far longer than a motor takes to brake
MOVE_SPARE_S = 3.0  # for ramps and a busy PC, on top of twice a move's own time
ROUNDING_UM = 1e-9  # so that a whole number of motor steps is not rounded down


class Axis:
    """A stage that keeps the objective off the specimen.

    Hand moves (`jog`, `retract`) stay within the travel limits. Automatic moves (`go_to`,
    `sweep`) also stay near `focused_um`. A move that would not is refused, never clipped.
    """

    def __init__(self, stage: Stage, setup: StageSetup, stop: Event) -> None:
        self.stage, self.setup, self._stop = stage, setup, stop
        self._confirmed = False
        self._focused_um: float | None = None
        self._working_distance_um: float | None = None
        self._play_um = setup.backlash_um  # how far down to go before the focus surely follows
        self._read_position()

    @property
    def confirmed(self) -> bool:
        """Whether a person has vouched for position and limits, with no fault since."""
        return self._confirmed

    @property
    def focused_um(self) -> float | None:
        """Where this specimen was last focused by hand."""
        return self._focused_um

    @property
    def working_distance_um(self) -> float | None:
        return self._working_distance_um

    def confirm(self) -> None:
        """A person has seen the position and the limits, and says that they are right."""
        self._confirmed = True

    def forget_focus(self) -> None:
        self._focused_um = None

    def set_working_distance(self, distance_um: float | None) -> None:
        self._working_distance_um = distance_um

    def mark_focused(self) -> float:
        """Take the present position as one where a person sees the specimen in focus."""
        self._verify()
        self._focused_um = self.position_um
        return self.position_um

    def automatic_range(self) -> tuple[float, float]:
        if self._focused_um is None:
            raise Refused("Focus on this specimen by hand first: jog until part of it is sharp.")
        return (
            max(self._focused_um - self._reach_um, self.setup.min_um),
            min(self._focused_um + self._reach_um, self.setup.max_um),
        )

    def check(self, z_um: float, by_hand: bool = False) -> None:
        """Raise `Refused` unless `z_um` is within the limits that apply."""
        low, high = self.setup.min_um, self.setup.max_um
        if by_hand:  # from outside the limits, the way back is open
            low, high = min(low, self.position_um), max(high, self.position_um)
        for what, z in (("The stage's position of", self.position_um), ("Z =", z_um)):
            if not low <= z <= high:
                raise Refused(
                    f"{what} {z:g} µm lies outside the travel limits, "
                    f"{self.setup.min_um:g} to {self.setup.max_um:g} µm."
                )
        if not by_hand:
            low, high = self.automatic_range()
            if not low <= z_um <= high:
                unknown = f", which is unknown and taken as {UNKNOWN_WORKING_DISTANCE_UM:g} µm"
                taken = "" if self._working_distance_um else unknown
                raise Refused(
                    f"Z = {z_um:g} µm is too far from {self._focused_um:g} µm, where the specimen "
                    f"was focused by hand: automatic moves stay within {self._reach_um:g} µm, "
                    f"a quarter of the objective's working distance{taken}."
                )

    def run_up_um(self, z_um: float, by_hand: bool = False) -> float:
        """How far above `z_um` its approach starts: the backlash, or as much as there is room."""
        ceiling = self.setup.max_um if by_hand else self.automatic_range()[1]
        step = self.stage.resolution_um
        wanted = -(-self.setup.backlash_um // step)  # whole steps, rounded up
        return round(max(min(wanted, (ceiling - z_um + ROUNDING_UM) // step), 0) * step, 6)

    def jog(self, distance_um: float) -> None:
        if not abs(distance_um) <= LARGEST_JOG_UM:
            raise Refused(f"A jog is at most {LARGEST_JOG_UM:g} µm.")
        if not on_grid(distance_um, self.stage.resolution_um):
            raise Refused(f"The motor's smallest step is {self.stage.resolution_um:g} µm.")
        self._verify()
        self._approach(self.position_um + distance_um, by_hand=True)
        self._focused_um = self.position_um

    def retract(self) -> None:
        """Move away from the specimen, which may then be changed and must be focused anew."""
        self._verify()
        step = self.stage.resolution_um
        room_um = min(self.setup.max_um - self.position_um, RETRACT_UM) + ROUNDING_UM
        self._focused_um = None
        if room_um < step:
            raise Refused("The stage is at its upper limit already.")
        self._move(on_grid(self.position_um + room_um // step * step, step), by_hand=True)

    def home(self) -> None:
        """Let the controller find its home sensor. No limit applies: the specimen must be off."""
        self._focused_um, self._play_um = None, self.setup.backlash_um
        pause(0, self._stop)
        with self._halting():
            self.stage.start_homing()
            pause(START_DELAY_S, self._stop)
            self._wait_for_rest(time.perf_counter() + HOMING_TIMEOUT_S)
            self._read_position()
            if not (self.stage.is_homed() and self._is_at(0)):
                raise DeviceError(
                    f"The stage is not homed: it stands at {self.position_um:g} µm, and its "
                    "controller does not report a finished search that ended at 0. Check the home "
                    "sensor and the controller's homing settings."
                )

    def go_to(self, z_um: float) -> None:
        self._verify()
        self._approach(z_um)

    def sweep[Picture](
        self, positions_um: Sequence[float], expose: Callable[[], Picture]
    ) -> Iterator[tuple[float, Picture]]:
        """Yield the Z really reached at each position, with what `expose` took there."""
        self._verify()
        for z_um in (max(positions_um), min(positions_um)):
            self.check(on_grid(z_um, self.stage.resolution_um))
        for z_um in positions_um:
            self._approach(z_um)
            picture = expose()
            with self._halting():
                if self._status().moving:
                    raise DeviceError("The stage moved during an exposure.")
            yield self.position_um, picture

    @property
    def _reach_um(self) -> float:
        return (self._working_distance_um or UNKNOWN_WORKING_DISTANCE_UM) * REACH_SHARE

    def _approach(self, z_um: float, by_hand: bool = False) -> None:
        """Arrive from above, so that backlash is always the same, and let the stage settle."""
        z_um = on_grid(z_um, self.stage.resolution_um)
        self.check(z_um, by_hand)
        if self.position_um - z_um < self._play_um and z_um >= self.setup.min_um:
            run_up_um = self.run_up_um(z_um, by_hand)
            self._move(on_grid(z_um + run_up_um, self.stage.resolution_um), by_hand)
            self._play_um = min(self._play_um, run_up_um)  # a shortened run-up is not repeated
        rested_at = self._move(z_um, by_hand)
        wait_until(rested_at + self.setup.settle_s, self._stop)

    def _move(self, z_um: float, by_hand: bool) -> float:
        """Make one checked move, and return the moment at which the motor came to rest."""
        if time.perf_counter() - self._position_read_at > POSITION_TRUSTED_S:
            self._verify()
        if not self._confirmed:
            raise Refused("The stage does not move until its position and limits are confirmed.")
        self.check(z_um, by_hand)
        pause(0, self._stop)
        if self._is_at(z_um):
            return time.perf_counter()
        speed_um_s = self.setup.speed_um_s
        if by_hand:
            speed_um_s = min(speed_um_s, FASTEST_JOG_UM_S)
        fall_um, play_um = self.position_um - z_um, self._play_um
        self._play_um = self.setup.backlash_um  # in case the move is cut short
        with self._halting():
            self.stage.start_move(z_um, speed_um_s)
            rested_at = self._wait_for_arrival(
                z_um, timeout_s=2 * abs(fall_um) / speed_um_s + MOVE_SPARE_S
            )
        if fall_um > 0:
            self._play_um = max(round(play_um - fall_um, 6), 0)
        return rested_at

    def _wait_for_arrival(self, z_um: float, timeout_s: float) -> float:
        started = time.perf_counter()
        progressed_at = started
        while True:
            self._wait_for_rest(started + timeout_s)
            rested_at, before_um = time.perf_counter(), self.position_um
            self._read_position()
            if self._is_at(z_um):
                return rested_at
            if self.position_um != before_um and rested_at < started + timeout_s:
                progressed_at = rested_at
            if rested_at - progressed_at > START_DELAY_S:
                raise DeviceError(
                    f"The stage was sent to {z_um:g} µm but stands at {self.position_um:g} µm; "
                    "check its limit switches, its motor current and resolution_um."
                )
            pause(POLL_S, self._stop)

    def _wait_for_rest(self, deadline: float) -> None:
        while self._status().moving:
            if time.perf_counter() > deadline:
                raise DeviceError("The stage did not finish its move in time.")
            pause(POLL_S, self._stop)

    def _status(self) -> Status:
        status = self.stage.status()
        if status.alarm:
            raise DeviceError(f"The stage controller reports {status.alarm}.")
        return status

    def _verify(self) -> None:
        """Make sure that the controller is well, and still counts from the same zero."""
        with self._halting():
            self._status()
            known_um = self.position_um
            self._read_position()
            if not self._is_at(known_um):
                self._focused_um = None
                raise DeviceError(
                    f"The stage's position changed by itself from {known_um:g} to "
                    f"{self.position_um:g} µm; the controller may have been switched off."
                )

    def _read_position(self) -> None:
        self.position_um = round(self.stage.position_um(), 6) + 0.0
        self._position_read_at = time.perf_counter()

    def _is_at(self, z_um: float) -> bool:
        return abs(self.position_um - z_um) <= 0.51 * self.stage.resolution_um  # or half a step off

    @contextmanager
    def _halting(self) -> Iterator[None]:
        """Whatever interrupts the block halts the motor. A fault also voids the confirmation."""
        try:
            yield
        except BaseException as cause:
            was_confirmed, self._confirmed = self._confirmed, False
            with suppress(DeviceError):
                self.stage.halt()
                if not isinstance(cause, DeviceError):
                    deadline = time.perf_counter() + HALT_TIMEOUT_S
                    while self._status().moving and time.perf_counter() < deadline:
                        time.sleep(POLL_S)
                    self._read_position()
                    self._confirmed = was_confirmed
            raise
