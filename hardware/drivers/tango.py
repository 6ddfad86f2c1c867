"""One axis of a Märzhäuser Tango. Only a question, which starts with "?", gets an answer."""

from contextlib import ExitStack, suppress
from typing import TextIO

from hardware.drivers.port import Port, as_text, not_understood
from hardware.errors import DeviceError
from hardware.stage import Stage, Status
from hardware.station_file import StageSetup

RESOLUTION_UM = 1.0  # coarser than the encoders' jitter, and fine enough for placing fields
# Values of "!dim", which is sent before each use since a restart or another program changes it.
MICROMETRES, MM_A_SECOND = 1, 9
MOVING, AT_REST = "M", "@JADS"  # ready; under the joystick; at either end of a search; on a switch
ALARMS = {"E": "an error", "T": "a search that timed out", "-": "that the axis is switched off"}
FRESH_LINE = ""  # ends half a line that may wait in the controller
CALIBRATED = 1  # a bit of "?calst"


class TangoStage(Stage):
    has_joystick = True

    def __init__(self, setup: StageSetup, transcript: TextIO | None = None) -> None:
        self._letter = "x" if setup.address == 1 else "y"
        self._um_per_unit = setup.um_per_unit
        self.resolution_um = setup.resolution_um or RESOLUTION_UM
        self._port = Port(setup, setup.address, 57_600, "N", transcript, stop_bits=2)
        with ExitStack() as opened:
            opened.callback(self.close)
            # With autostatus, it would speak unasked at the end of each move.
            version = self._ask(FRESH_LINE, "!autostatus 0", "?version")
            if "TANGO" not in version.upper():
                raise not_understood("?version", version)
            self.name = f"Märzhäuser {version.partition(',')[0]}"
            opened.pop_all()

    def position_um(self) -> float:
        units = self._number(f"!dim {self._letter} {MICROMETRES}", f"?pos {self._letter}")
        return units * self._um_per_unit

    def status(self) -> Status:
        command = f"?statusaxis {self._letter}"
        reply = self._ask(command)
        if reply not in (MOVING, *AT_REST, *ALARMS):
            raise not_understood(command, reply)
        return Status(reply == MOVING, ALARMS.get(reply))

    def start_move(self, target_um: float, speed_um_s: float) -> None:
        self._command("!dim", MM_A_SECOND)
        self._command("!vel", speed_um_s / abs(self._um_per_unit) / 1000)
        self._command("!dim", MICROMETRES)
        self._command("!moa", round(target_um / self._um_per_unit, 2))

    def start_homing(self) -> None:
        self._command("!cal")

    def is_homed(self) -> bool:
        return bool(int(self._number(f"?calst {self._letter}")) & CALIBRATED)

    def halt(self) -> None:
        """It halts every axis of the controller."""
        self._tell(FRESH_LINE, "!a")

    def clear_alarm(self) -> None:
        self._tell("!err")

    def close(self) -> None:
        self._port.close()

    def _command(self, name: str, *values: float) -> None:
        command = " ".join((name, self._letter, *map(as_text, values)))
        if error := self._number(command, "?err"):
            raise DeviceError(f"The stage controller answered {command} with error {error:g}.")

    def _number(self, *lines: str) -> float:
        reply = self._ask(*lines)
        with suppress(ValueError):
            return float(reply)
        raise not_understood(lines[-1], reply)

    def _tell(self, *lines: str) -> None:
        with self._port.turn():
            self._port.tell(*lines)

    def _ask(self, *lines: str) -> str:
        with self._port.turn():
            return self._port.ask(*lines, end=b"\r").strip()
