"""Oriental Motor's SCX11 family: commands in text, and a prompt after each reply.

What is sent is always the same. Replies may come with or without echo, device id, name and unit.
"""

import re
from contextlib import ExitStack, suppress
from typing import TextIO

from hardware.drivers.port import Port, as_text, not_understood
from hardware.errors import DeviceError
from hardware.stage import Stage, Status
from hardware.station_file import StageSetup

FINEST_UNITS = 0.001  # three decimals, unless the station file knows better
STARTING_SPEED_UM_S = 50.0  # taken up with no ramp, so slow enough not to lose steps

_NUMBER = r"[+-]?\s*(?:\d+\.?\d*|\.\d+)"
_ALARM = re.compile(r"(?:AL(?:AR)?M\s*=\s*|^)([0-9A-F]{1,2})h?(?:[\s,]|$)", re.IGNORECASE)


class AsciiStage(Stage):
    fastest_sweep_um_s = STARTING_SPEED_UM_S  # above it, the ramps stored in the controller apply

    def __init__(self, setup: StageSetup, transcript: TextIO | None = None) -> None:
        self._um_per_unit = setup.um_per_unit
        self.resolution_um = setup.resolution_um or abs(setup.um_per_unit) * FINEST_UNITS
        self._speed_um_s: float | None = None
        self._selection = None if setup.address is None else f"@{setup.address}"
        self._port = Port(setup, setup.address, 9600, "N", transcript)
        with ExitStack() as opened:
            opened.callback(self.close)
            # The first command may be spoilt by half a line that waits in the controller.
            with suppress(DeviceError), self._port.turn():
                self._send(self._selection or "VER")
            if self._selection:
                self._exchange(self._selection)
            self.name = f"Oriental Motor {self._exchange('VER').partition(chr(10))[0]}".strip()
            opened.pop_all()

    def position_um(self) -> float:
        return self._number("PC") * self._um_per_unit

    def status(self) -> Status:
        if self._number("SIGMOVE"):
            return Status(moving=True)
        reply = self._exchange("ALM")
        code = _ALARM.search(reply)
        if not code:
            raise not_understood("ALM", reply)
        return Status(False, f"alarm {code[1]}" if int(code[1], 16) else None)

    def start_move(self, target_um: float, speed_um_s: float) -> None:
        if speed_um_s != self._speed_um_s:
            scale = abs(self._um_per_unit)
            for name, speed in (("VS", min(speed_um_s, STARTING_SPEED_UM_S)), ("VR", speed_um_s)):
                self._command(f"{name}={as_text(max(round(speed / scale, 3), FINEST_UNITS))}")
            self._speed_um_s = speed_um_s
        self._command(f"MA {as_text(target_um / self._um_per_unit)}")

    def start_homing(self) -> None:
        self._command("MGHP" if self._um_per_unit > 0 else "MGHN")  # away from the specimen first

    def is_homed(self) -> bool:
        return bool(self._number("SIGHOMEP"))

    def halt(self) -> None:
        self._speed_um_s = None  # the controller may have restarted
        try:
            self._command("HSTOP")
        except DeviceError:  # half a line, or a late reply, may have got in the way
            self._command("HSTOP")

    def clear_alarm(self) -> None:
        self._command("ALMCLR")

    def close(self) -> None:
        self._port.close()

    def _number(self, name: str) -> float:
        reply = self._exchange(name)
        found = re.fullmatch(rf"(?:{name}\s*=\s*)?({_NUMBER})\s*[a-z/ ]*", reply, re.IGNORECASE)
        if not found:
            raise not_understood(name, reply)
        return float("".join(found[1].split()))

    def _command(self, command: str) -> None:
        """An accepted command is answered with nothing, or with the value that it set."""
        reply, name = self._exchange(command), re.split("[ =]", command)[0]
        if reply and not re.match(rf"{name}\s*=|{_NUMBER}$|OK$", reply, re.IGNORECASE):
            raise not_understood(command, reply)

    def _exchange(self, command: str) -> str:
        with self._port.turn() as after_another:
            if after_another and self._selection:  # on a daisy chain, the last one chosen listens
                self._send(self._selection)
            return self._send(command)

    def _send(self, command: str) -> str:
        """The reply, without echo and prompt."""
        *lines, before_prompt = re.split(r"[\r\n]", self._port.ask(command, end=b">"))
        if len(before_prompt.strip()) > 1:  # one character is the device id
            lines.append(before_prompt)
        lines = [line.strip() for line in lines if line.strip()]
        return "\n".join(line for line in lines if line.upper() != command)
