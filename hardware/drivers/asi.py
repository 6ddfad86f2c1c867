"""One axis of an ASI MS-2000. It answers ":A" and any value, or ":N-" and an error's number."""

import re
from contextlib import ExitStack, suppress
from typing import TextIO

from hardware.drivers.port import Port, as_text, not_understood
from hardware.errors import DeviceError
from hardware.stage import Stage, Status
from hardware.station_file import StageSetup

# A servo rests a few tenths of a micrometre to either side of its target, and must count as there.
RESOLUTION_UM = 2.0
UNITS_A_MM = 10_000  # speeds are in mm/s, but positions in tenths of a micrometre
HALTED_A_MOVE = ":N-21"


class AsiStage(Stage):
    can_home = False  # its HOME goes to a stored place, and finds no zero
    has_joystick = True

    def __init__(self, setup: StageSetup, transcript: TextIO | None = None) -> None:
        self._letter = "X" if setup.address == 1 else "Y"
        self._um_per_unit = setup.um_per_unit
        self.resolution_um = setup.resolution_um or RESOLUTION_UM
        self._port = Port(setup, setup.address, 9600, "N", transcript)
        with ExitStack() as opened:
            opened.callback(self.close)
            with suppress(DeviceError):  # half a line may wait in the controller
                self._ask("V")
            self.name = f"ASI MS-2000 {self._command('V').removeprefix('Version:').strip()}"
            opened.pop_all()

    def position_um(self) -> float:
        command = f"W {self._letter}"
        reply = self._command(command)
        if not re.fullmatch(r"-?\d+(\.\d*)?", reply):
            raise not_understood(command, reply)
        return float(reply) * self._um_per_unit

    def status(self) -> Status:
        reply = self._ask("/")
        if reply not in ("B", "N"):
            raise not_understood("/", reply)
        return Status(moving=reply == "B")

    def start_move(self, target_um: float, speed_um_s: float) -> None:
        speed_mm_s = speed_um_s / abs(self._um_per_unit) / UNITS_A_MM
        self._command(f"S {self._letter}={as_text(speed_mm_s)}")
        self._command(f"M {self._letter}={as_text(round(target_um / self._um_per_unit, 1))}")

    def start_homing(self) -> None:
        raise DeviceError(f"The {self.name} cannot be homed.")

    def is_homed(self) -> bool:
        return False

    def halt(self) -> None:
        """It halts every axis of the controller."""
        with suppress(DeviceError):  # half a line, or a late reply, may get in the way
            if self._ask("HALT") in (":A", HALTED_A_MOVE):
                return
        if (reply := self._ask("HALT")) not in (":A", HALTED_A_MOVE):
            raise not_understood("HALT", reply)

    def clear_alarm(self) -> None:
        """It keeps none: a limit switch shows as a move that did not arrive."""

    def close(self) -> None:
        self._port.close()

    def _command(self, command: str) -> str:
        reply = self._ask(command)
        if not reply.startswith(":A"):
            raise not_understood(command, reply)
        return reply.removeprefix(":A").strip()

    def _ask(self, command: str) -> str:
        with self._port.turn():
            return self._port.ask(command, end=b"\r\n").strip()
