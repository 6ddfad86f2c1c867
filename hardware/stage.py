"""What the program needs of one axis of a stage."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple


class Status(NamedTuple):
    moving: bool
    alarm: str | None = None  # why it will not move, as words that follow "reports"


class Stage(ABC):
    """A controller's bare commands. They know no limits, so only a `CheckedAxis` starts a move.

    Opening a stage moves nothing and stores nothing in the controller.
    """

    name: str
    simulated = False
    can_home = True
    has_joystick = False  # so a person may move it without this program
    fastest_sweep_um_s = math.inf  # up to this, its ramps are known to be short
    resolution_um: float  # the smallest move

    @abstractmethod
    def position_um(self) -> float: ...

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def start_move(self, target_um: float, speed_um_s: float) -> None:
        """Start an absolute move and return at once."""

    @abstractmethod
    def start_homing(self) -> None:
        """Start the controller's own search for its home sensor and return at once."""

    @abstractmethod
    def is_homed(self) -> bool:
        """The controller's home-end signal. It may still be on from an earlier search."""

    @abstractmethod
    def halt(self) -> None: ...

    @abstractmethod
    def clear_alarm(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Release the port. Safe to repeat."""
