"""The one place where moves are checked, sent and confirmed, for Z, X and Y alike."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event

from hardware.acquisition.plan import on_grid
from hardware.errors import DeviceError, Refused
from hardware.stage import Stage, Status
from hardware.station_file import StageSetup
from hardware.waiting import pause, wait_until

POLL_S = 0.001  # less than one serial exchange, so the end of a move is seen at once
START_DELAY_S = 0.3  # a controller may say "still" for a moment before it starts
POSITION_TRUSTED_S = 0.5  # no controller restarts faster than this
HOMING_TIMEOUT_S = 180.0  # 35 mm of travel at the default speed
HALT_TIMEOUT_S = 2.0  # far longer than a motor takes to brake
MOVE_SPARE_S = 3.0  # for ramps and a busy PC, on top of twice a move's own time
ROUNDING_UM = 1e-9  # so that a whole number of motor steps is not rounded down


class CheckedAxis:
    """Moves only when confirmed, within the travel limits, and not after Stop.

    A move that would break a rule is refused, never clipped.
    """

    fastest_by_hand_um_s: float

    def __init__(self, letter: str, stage: Stage, setup: StageSetup, stop: Event) -> None:
        self.letter, self.stage, self.setup, self._stop = letter, stage, setup, stop
        self._confirmed = False
        self._play_um = setup.backlash_um  # how far down to go before the carriage surely follows
        self._read_position()

    @property
    def title(self) -> str:
        """What messages call it."""
        return f"{self.letter} stage"

    @property
    def confirmed(self) -> bool:
        """Whether a person has vouched for position and limits, with no fault since."""
        return self._confirmed

    @property
    def is_within_limits(self) -> bool:
        """A stage that was sent to a limit may read a trifle past it."""
        return self._is_at(min(max(self.position_um, self.setup.min_um), self.setup.max_um))

    def confirm(self) -> None:
        """A person has seen the position and the limits, and says that they are right."""
        self._confirmed = True

    def check(self, target_um: float, by_hand: bool = False) -> None:
        """Raise `Refused` unless `target_um` is within the limits that apply."""
        low, high = self.setup.min_um, self.setup.max_um
        if by_hand:  # from outside the limits, the way back is open
            low, high = min(low, self.position_um), max(high, self.position_um)
        outside = (
            f"lies outside the travel limits, {self.setup.min_um:g} to {self.setup.max_um:g} µm."
        )
        if not (by_hand or self.is_within_limits):
            raise Refused(f"The {self.title}'s position of {self.position_um:g} µm {outside}")
        if not low <= target_um <= high:
            raise Refused(f"{self.letter} = {target_um:g} µm {outside}")

    def check_ready(self) -> None:
        """Raise unless the position can be trusted, and nobody has pressed Stop."""
        if time.perf_counter() - self._position_read_at > POSITION_TRUSTED_S:
            self._verify()
        if not self._confirmed:
            raise Refused(
                f"The {self.title} does not move until its position and limits are confirmed."
            )
        pause(0, self._stop)

    def run_up_um(self, target_um: float, by_hand: bool = False) -> float:
        """How far above the target its approach starts: the backlash, or all the room there is."""
        ceiling = self._ceiling_um(by_hand)
        step = self.stage.resolution_um
        wanted = -(-self.setup.backlash_um // step)  # whole steps, rounded up
        return round(max(min(wanted, (ceiling - target_um + ROUNDING_UM) // step), 0) * step, 6)

    def home(self) -> None:
        """Let the controller find its home sensor. No limit applies: the specimen must be off."""
        if not self.stage.can_home:
            raise Refused(f"The {self.stage.name} cannot be homed; set its limits again instead.")
        self._forget_place()
        self._play_um = self.setup.backlash_um
        pause(0, self._stop)
        with self._halting():
            self.stage.start_homing()
            pause(START_DELAY_S, self._stop)
            self._wait_for_rest(time.perf_counter() + HOMING_TIMEOUT_S)
            self._read_position()
            if not (self.stage.is_homed() and self._is_at(0)):
                raise DeviceError(
                    f"The {self.title} is not homed: it stands at {self.position_um:g} µm, and "
                    "its controller does not report a finished search that ended at 0. Check the "
                    "home sensor and the controller's homing settings."
                )

    def _ceiling_um(self, by_hand: bool) -> float:
        return self.setup.max_um

    def _forget_place(self) -> None:
        """The zero has moved, so what was known about the specimen no longer holds."""

    def _approach(self, target_um: float, by_hand: bool = False, settle: bool = True) -> None:
        """Arrive from above, so that backlash is always the same, and let the stage settle."""
        target_um = on_grid(target_um, self.stage.resolution_um)
        self.check(target_um, by_hand)
        if self.position_um - target_um < self._play_um and target_um >= self.setup.min_um:
            run_up_um = self.run_up_um(target_um, by_hand)
            self._move(on_grid(target_um + run_up_um, self.stage.resolution_um), by_hand)
            self._play_um = min(self._play_um, run_up_um)  # a shortened run-up is not repeated
        rested_at = self._move(target_um, by_hand)
        if settle:
            wait_until(rested_at + self.setup.settle_s, self._stop)

    def _move(self, target_um: float, by_hand: bool) -> float:
        """Make one checked move, and return the moment at which the motor came to rest."""
        self.check_ready()
        self.check(target_um, by_hand)
        if self._is_at(target_um):
            return time.perf_counter()
        speed_um_s = self.setup.speed_um_s
        if by_hand:
            speed_um_s = min(speed_um_s, self.fastest_by_hand_um_s)
        fall_um, play_um = self.position_um - target_um, self._play_um
        self._play_um = self.setup.backlash_um  # in case the move is cut short
        with self._halting():
            self.stage.start_move(target_um, speed_um_s)
            rested_at = self._wait_for_arrival(
                target_um, timeout_s=2 * abs(fall_um) / speed_um_s + MOVE_SPARE_S
            )
        if fall_um > 0:
            self._play_um = max(round(play_um - fall_um, 6), 0)
        return rested_at

    def _wait_for_arrival(self, target_um: float, timeout_s: float) -> float:
        started = time.perf_counter()
        progressed_at = started
        while True:
            self._wait_for_rest(started + timeout_s)
            rested_at, before_um = time.perf_counter(), self.position_um
            self._read_position()
            if self._is_at(target_um):
                return rested_at
            if self.position_um != before_um and rested_at < started + timeout_s:
                progressed_at = rested_at
            if rested_at - progressed_at > START_DELAY_S:
                raise DeviceError(
                    f"The {self.title} was sent to {target_um:g} µm but stands at "
                    f"{self.position_um:g} µm; check its limit switches, its motor current and "
                    "resolution_um."
                )
            pause(POLL_S, self._stop)

    def _wait_for_rest(self, deadline: float) -> None:
        while self._status().moving:
            if time.perf_counter() > deadline:
                raise DeviceError(f"The {self.title} did not finish its move in time.")
            pause(POLL_S, self._stop)

    def _status(self) -> Status:
        status = self.stage.status()
        if status.alarm:
            raise DeviceError(f"The {self.title} controller reports {status.alarm}.")
        return status

    def _verify(self) -> None:
        """Make sure that the controller is well, and still counts from the same zero."""
        with self._halting():
            self._status()
            known_um = self.position_um
            self._read_position()
            if not self._is_at(known_um):
                self._forget_place()
                raise DeviceError(
                    f"The {self.title}'s position changed by itself from {known_um:g} to "
                    f"{self.position_um:g} µm; the controller may have been switched off."
                )

    def _read_position(self) -> None:
        self.position_um = round(self.stage.position_um(), 6) + 0.0
        self._position_read_at = time.perf_counter()

    def _is_at(self, target_um: float) -> bool:
        """Or half a step off."""
        return abs(self.position_um - target_um) <= 0.51 * self.stage.resolution_um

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
