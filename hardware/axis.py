"""The focus axis, with the rules that keep the objective off the specimen."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Event
from typing import NamedTuple

from hardware.acquisition.plan import on_grid
from hardware.checked_axis import MOVE_SPARE_S, ROUNDING_UM, START_DELAY_S, CheckedAxis
from hardware.errors import DeviceError, Refused
from hardware.known_surface import KnownSurface
from hardware.stage import Stage
from hardware.station_file import StageSetup
from hardware.waiting import pause

UNKNOWN_WORKING_DISTANCE_UM = 500.0  # short even for a 50x objective, so it errs on the safe side
REACH_SHARE = 0.25  # of the working distance; the rest allows for the specimen's relief and tilt
CLEARANCE_SHARE = 0.5  # of it stays free above the highest point that is known under the objective
LARGEST_JOG_UM = 100.0  # one press stays well within that working distance
FASTEST_JOG_UM_S = 500.0  # slow enough for a person to watch and to stop
RETRACT_UM = 1000.0  # room to slide a specimen out


class Reading(NamedTuple):
    """The moving stage was at this Z at some time between these two moments."""

    z_um: float
    asked_s: float
    answered_s: float


class Axis(CheckedAxis):
    """Z. Hand moves (`jog`, `retract`) stay within the travel limits.

    Automatic moves (`go_to`, `step_through`, `run_steadily`) also stay near `focused_um`, and
    clear of `surface`.
    """

    title = "stage"
    fastest_by_hand_um_s = FASTEST_JOG_UM_S

    def __init__(self, stage: Stage, setup: StageSetup, stop: Event) -> None:
        super().__init__("Z", stage, setup, stop)
        self._working_distance_um: float | None = None
        self.forget_focus()

    @property
    def focused_um(self) -> float | None:
        """Where this specimen was last focused by hand, or is expected after a sideways move."""
        return self._focused_um

    @property
    def working_distance_um(self) -> float | None:
        return self._working_distance_um

    @property
    def reach_um(self) -> float:
        return (self._working_distance_um or UNKNOWN_WORKING_DISTANCE_UM) * REACH_SHARE

    def forget_focus(self) -> None:
        self._focused_um: float | None = None
        self.surface = KnownSurface()
        self._highest_near_um = -math.inf

    def set_working_distance(self, distance_um: float | None) -> None:
        self._working_distance_um = distance_um

    def mark_focused(self) -> float:
        """Take the present position as one where a person sees the specimen in focus."""
        self._verify()
        self._focused_um = self.position_um
        return self.position_um

    def expect_surface(self, highest_near_um: float, focus_um: float | None = None) -> None:
        """For the XY stage to say what now lies under the objective."""
        self._highest_near_um = highest_near_um
        if focus_um is not None:
            self._focused_um = focus_um

    def lowest_over_um(self, surface_um: float) -> float:
        """The lowest focus at which the objective is well clear of a surface at this Z."""
        distance_um = self._working_distance_um or UNKNOWN_WORKING_DISTANCE_UM
        return surface_um - (1 - CLEARANCE_SHARE) * distance_um

    def automatic_range(self) -> tuple[float, float]:
        if self._focused_um is None:
            raise Refused("Focus on this specimen by hand first: jog until part of it is sharp.")
        clear_um = self.lowest_over_um(self._highest_near_um)
        return (
            max(self._focused_um - self.reach_um, self.setup.min_um, clear_um),
            min(self._focused_um + self.reach_um, self.setup.max_um),
        )

    def check(self, target_um: float, by_hand: bool = False) -> None:
        super().check(target_um, by_hand)
        if by_hand:
            return
        low, high = self.automatic_range()
        if target_um < self.lowest_over_um(self._highest_near_um):
            raise Refused(
                f"At Z = {target_um:g} µm the objective would come too near to a part of the "
                f"specimen that stands at {self._highest_near_um:g} µm."
            )
        if not low <= target_um <= high:
            unknown = f", which is unknown and taken as {UNKNOWN_WORKING_DISTANCE_UM:g} µm"
            taken = "" if self._working_distance_um else unknown
            raise Refused(
                f"Z = {target_um:g} µm is too far from {self._focused_um:g} µm, where the specimen "
                f"was focused by hand: automatic moves stay within {self.reach_um:g} µm, "
                f"a quarter of the objective's working distance{taken}."
            )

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
        self.forget_focus()
        if room_um < step:
            raise Refused("The stage is at its upper limit already.")
        self._move(on_grid(self.position_um + room_um // step * step, step), by_hand=True)

    def rise_to(self, z_um: float) -> None:
        """Away from the specimen is always safe, so only the travel limits apply."""
        self._verify()
        if z_um > self.position_um:
            self._move(z_um, by_hand=True)

    def go_to(self, z_um: float, settle: bool = True) -> None:
        self._verify()
        self._approach(z_um, settle=settle)

    def step_through[Picture](
        self, positions_um: Sequence[float], expose: Callable[[], Picture]
    ) -> Iterator[tuple[float, Picture]]:
        """Yield the Z really reached at each position, with what `expose` took there."""
        self._verify()
        for z_um in (max(positions_um), min(positions_um)):
            self.check(on_grid(z_um, self.stage.resolution_um))
        for index, z_um in enumerate(positions_um):
            if not index or z_um != positions_um[index - 1]:  # else it has settled there already
                self._approach(z_um)
            picture = expose()
            with self._halting():
                if self._status().moving:
                    raise DeviceError("The stage moved during an exposure.")
            yield self.position_um, picture

    @contextmanager
    def run_steadily(
        self, start_um: float, end_um: float, speed_um_s: float
    ) -> Iterator[Callable[[], Reading]]:
        """Go to the start, set off down to the end, and yield a function that reads the position.

        Call that often, since it is what heeds Stop. An exception in the block halts the stage.
        """
        self.check(end_um)
        self.go_to(start_um)
        self.check_ready()
        timeout_s = 2 * (self.position_um - end_um) / speed_um_s + MOVE_SPARE_S
        moved_s = time.perf_counter()

        def read() -> Reading:
            nonlocal moved_s
            pause(0, self._stop)
            before_um, asked_s = self.position_um, time.perf_counter()
            self._read_position()
            if self.position_um < before_um or self._is_at(end_um):
                moved_s = asked_s
            elif asked_s - moved_s > START_DELAY_S:
                raise DeviceError(f"The stage stands at {self.position_um:g} µm, and should run.")
            return Reading(self.position_um, asked_s, self._position_read_at)

        with self._halting():
            self.stage.start_move(end_um, speed_um_s)
            try:
                yield read
            except DeviceError:
                self.stage.halt()
                self._status()  # an alarm says more than what followed from it
                raise
            self._wait_for_arrival(end_um, timeout_s)

    def _ceiling_um(self, by_hand: bool) -> float:
        return self.setup.max_um if by_hand else self.automatic_range()[1]

    def _forget_place(self) -> None:
        self.forget_focus()
