"""A serial port that several axes can share, and that can write down all that crosses it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO
from weakref import WeakValueDictionary

import serial
from serial.tools.list_ports import comports

from hardware.errors import DeviceError
from hardware.station_file import StageSetup

REPLY_TIMEOUT_S = 0.4  # of silence; short enough for Stop to act when the controller is mute
LONGEST_REPLY_S = 5.0  # ends the wait for a device that keeps talking


class PortError(DeviceError):
    """The port itself does not open."""


def not_understood(command: str, reply: str) -> DeviceError:
    return DeviceError(f"The stage controller answered {command} with {reply!r}.")


def as_text(number: float) -> str:
    """For a command: with no exponent and no trailing zeros."""
    return f"{round(number, 6) + 0.0:.6f}".rstrip("0").rstrip(".")


def list_ports() -> dict[str, str]:
    """Each serial port of this computer, with its description."""
    return {port.device: port.description for port in sorted(comports())}


class _Bus:
    """An open serial port, with the addresses that use it. No other program can open it."""

    def __init__(self, name: str, baud: int, parity: str, stop_bits: int) -> None:
        try:
            self.serial = serial.serial_for_url(
                name,
                baudrate=baud,
                parity=parity,
                stopbits=stop_bits,
                timeout=REPLY_TIMEOUT_S,
                write_timeout=REPLY_TIMEOUT_S,
                exclusive=True,
            )
        except Exception as error:  # each system has its own: termios.error is not an OSError
            raise PortError(
                f"Cannot open {name} ({error}); check the cable and the port's name, "
                "and close any other program that uses it."
            ) from error
        self.lock = threading.Lock()
        self.users: dict[int | None, str] = {}  # each address, with its driver and line settings
        self.last_speaker: object = None
        self.read_at = time.perf_counter()


_buses: WeakValueDictionary[str, _Bus] = WeakValueDictionary()
_opening = threading.Lock()


class Port:
    """One controller's use of a bus. Stands in for the `serial.Serial` of minimalmodbus."""

    def __init__(
        self,
        setup: StageSetup,
        address: int | None,  # None for a controller that answers whatever is sent
        usual_baud: int,
        usual_parity: str,
        transcript: TextIO | None,
        binary: bool = False,
        gap_s: float = 0.0,  # the silence to leave after a reply
        stop_bits: int = 1,
    ) -> None:
        name, baud, parity = str(setup.port), setup.baud or usual_baud, setup.parity or usual_parity
        self.label = f"{name} ({baud} baud, 8{parity}{stop_bits})"
        self._transcript, self._binary, self._gap_s = transcript, binary, gap_s
        self._address, self._opened_at, self._closed = address, time.perf_counter(), False
        use = f"{setup.driver} on {self.label}"
        with _opening:
            bus = _buses.get(name)
            if bus is None or not bus.users:
                bus = _buses[name] = _Bus(name, baud, parity, stop_bits)
            for other_address, other_use in bus.users.items():
                if other_use != use or other_address in (address, None) or address is None:
                    raise PortError(
                        f"Another axis uses {other_use}; axes that share a port need the same "
                        "driver, baud rate and parity, and each its own address."
                    )
            bus.users[address] = use
        self._bus, self._serial = bus, bus.serial
        if transcript:
            transcript.write(f"# {use}\n")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._serial, name)

    def close(self) -> None:
        """The last user closes the bus."""
        with _opening:
            if not self._closed:
                self._closed = True
                del self._bus.users[self._address]
                if not self._bus.users:
                    self._serial.close()

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Keep other axes off the bus. Yields whether another one may have been addressed last."""
        with self._bus.lock:
            after_another = self._bus.last_speaker not in (None, self._address)
            if after_another:
                self._bus.last_speaker = "unknown"  # stays so if the exchange fails
            yield after_another
            self._bus.last_speaker = self._address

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
        time.sleep(max(self._bus.read_at + self._gap_s - time.perf_counter(), 0))
        self._record("sent", data)
        with self._connected():
            self._serial.write(data)

    def read(self, size: int) -> bytes:
        return self._receive(lambda data: len(data) >= size)

    def tell(self, *lines: str) -> None:
        self.reset_input_buffer()
        self.write("".join(f"{line}\r" for line in lines).encode("ascii"))

    def ask(self, *lines: str, end: bytes) -> str:
        """The reply to the last of the lines, without its `end`."""
        self.tell(*lines)
        reply = self._receive(lambda data: data.endswith(end))
        if not reply.endswith(end):
            heard = f"only {reply[:80].decode('latin-1')!r}" if reply else "nothing"
            raise DeviceError(
                f"The stage controller on {self.label} answered {heard} to {lines[-1]}; "
                "check its power, the cable and the baud rate."
            )
        return reply.removesuffix(end).decode("latin-1")

    def _receive(self, is_whole: Callable[[bytes], bool]) -> bytes:
        """Byte by byte: pyserial has one deadline for a whole reply, which a busy PC can miss."""
        data, deadline = b"", time.perf_counter() + LONGEST_REPLY_S
        with self._connected():
            while not is_whole(data) and time.perf_counter() < deadline:
                if not (byte := self._serial.read(1)):
                    break
                data += byte
        self._bus.read_at = time.perf_counter()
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
