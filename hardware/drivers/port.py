"""A serial port that can write down all that crosses it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import serial
from serial.tools.list_ports import comports

from hardware.errors import DeviceError
from hardware.station_file import StageSetup

REPLY_TIMEOUT_S = 0.4  # short enough for Stop to act even when the controller is silent


class PortError(DeviceError):
    """The port itself does not open."""


def list_ports() -> dict[str, str]:
    """Each serial port of this computer, with its description."""
    return {port.device: port.description for port in sorted(comports())}


class Port:
    """Stands in for a `serial.Serial`, as minimalmodbus expects one."""

    def __init__(
        self,
        setup: StageSetup,
        usual_baud: int,
        usual_parity: str,
        transcript: TextIO | None,
        binary: bool = False,
        gap_s: float = 0.0,  # the silence to leave after a reply
    ) -> None:
        baud, parity = setup.baud or usual_baud, setup.parity or usual_parity
        self.label = f"{setup.port} ({baud} baud, 8{parity}1)"
        self._transcript, self._binary, self._gap_s = transcript, binary, gap_s
        self._opened_at = self._read_at = time.perf_counter()
        try:
            self._serial = serial.serial_for_url(
                setup.port,
                baudrate=baud,
                parity=parity,
                timeout=REPLY_TIMEOUT_S,
                write_timeout=REPLY_TIMEOUT_S,
                exclusive=True,
            )
        except Exception as error:  # each system has its own: termios.error is not an OSError
            raise PortError(
                f"Cannot open {setup.port} ({error}); check the cable and the port's name, "
                "and close any other program that uses it."
            ) from error
        if transcript:
            transcript.write(f"# {setup.driver} on {self.label}\n")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._serial, name)

    def reset_input_buffer(self) -> None:
        """Drop what is left of an earlier reply, but keep it in the transcript."""
        with self._connected():
            stray = b""
            while self._serial.in_waiting and len(stray) < 4096:
                stray += self._serial.read(self._serial.in_waiting)
        if stray:
            self._record("stray", stray)

    def reset_output_buffer(self) -> None:
        """Nothing to drop, as each request waits for its reply."""

    def write(self, data: bytes) -> None:
        time.sleep(max(self._read_at + self._gap_s - time.perf_counter(), 0))
        self._record("sent", data)
        with self._connected():
            self._serial.write(data)

    def read(self, size: int) -> bytes:
        with self._connected():
            return self._received(self._serial.read(size))

    def read_until(self, end: bytes) -> bytes:
        with self._connected():
            return self._received(self._serial.read_until(end))

    def _received(self, data: bytes) -> bytes:
        self._read_at = time.perf_counter()
        self._record("received", data)
        return data

    def _record(self, what: str, data: bytes) -> None:
        if self._transcript:
            shown = data.hex(" ").upper() if self._binary else repr(data)[1:]
            seconds = time.perf_counter() - self._opened_at
            self._transcript.write(f"{seconds:8.3f} {what:8} {shown}\n")

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DeviceError(
                f"The connection to the stage on {self.label} broke ({error}); check the cable."
            ) from error
