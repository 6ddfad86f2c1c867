"""Oriental Motor's AZ and CVD drivers on Modbus RTU. Values are 32 bits, high word first."""

import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TextIO

import minimalmodbus

from hardware.drivers.port import Port
from hardware.errors import DeviceError
from hardware.stage import Stage, Status
from hardware.station_file import StageSetup

# Register addresses and bits are the controllers' own, with their factory assignment of inputs.
INPUTS = 0x007D
START, HOME, STOP = 1 << 3, 1 << 4, 1 << 5  # bits of INPUTS
ALARM_CODE, POSITION, ALARM_RESET = 0x0080, 0x00C6, 0x0180
ABSOLUTE = 1  # the type of move
RAMP_S = 0.05  # to full speed: short beside the settling time, yet no jolt
FULL_CURRENT = 1000  # in tenths of a per cent


@dataclass(frozen=True)
class Registers:
    """Where one model differs from the other."""

    move: int
    move_values: Callable[[int, int], tuple[int, ...]]  # from the position and the speed, in steps
    needs_start: bool
    status: int
    status_words: int
    is_moving: Callable[[int], bool]
    alarm_mask: int
    alarms: Mapping[int, str] = field(default_factory=dict)


def _direct_move(position: int, speed: int) -> tuple[int, ...]:
    ramp, data_number, trigger = round(speed / RAMP_S), 0, 1
    return data_number, ABSOLUTE, position, speed, ramp, ramp, FULL_CURRENT, trigger


MODELS = {
    "az": Registers(
        move=0x0058,
        move_values=_direct_move,
        needs_start=False,
        status=0x007F,
        status_words=1,
        is_moving=lambda bits: bool(bits & 1 << 13),
        alarm_mask=1 << 7,
        alarms={0x62: "homing failed", 0x66: "limit switch", 0x67: "soft limit"},
    ),
    "cvd": Registers(
        move=0x1800,
        move_values=lambda position, speed: (ABSOLUTE, position, speed),
        needs_start=True,
        status=0x0178,
        status_words=2,
        is_moving=lambda bits: not bits & 0x10,
        alarm_mask=0x02,
    ),
}


class ModbusStage(Stage):
    def __init__(self, setup: StageSetup, transcript: TextIO | None = None) -> None:
        model, self._address = str(setup.model_in_use), setup.address or 1
        self.name, self._registers = f"Oriental Motor {model.upper()}", MODELS[model]
        self._um_per_step, step_um = setup.um_per_unit, abs(setup.um_per_unit)
        self.resolution_um = step_um * max(round((setup.resolution_um or 0) / step_um), 1)
        gap_s = 0.005 if setup.baud and setup.baud <= 9600 else 0.003
        self._port = Port(setup, 115_200, "E", transcript, binary=True, gap_s=gap_s)
        self._prepared: tuple[float, float] | None = None
        self._bus = minimalmodbus.Instrument(self._port, self._address)

    def position_um(self) -> float:
        with self._asking():
            return self._bus.read_long(POSITION, signed=True) * self._um_per_step

    def status(self) -> Status:
        registers = self._registers
        with self._asking():
            bits = self._bus.read_registers(registers.status, registers.status_words)[-1]
            if not bits & registers.alarm_mask:
                return Status(registers.is_moving(bits))
            code = self._bus.read_long(ALARM_CODE)
        meaning = f" ({registers.alarms[code]})" if code in registers.alarms else ""
        return Status(False, f"alarm {code:02X}h{meaning}")

    def prepare_move(self, z_um: float, speed_um_s: float) -> None:
        if self._registers.needs_start:
            self._write_move(z_um, speed_um_s)
            self._prepared = z_um, speed_um_s

    def start_move(self, z_um: float, speed_um_s: float) -> None:
        prepared, self._prepared = self._prepared, None
        if prepared != (z_um, speed_um_s):
            self._write_move(z_um, speed_um_s)
        if self._registers.needs_start:
            self._pulse(START)

    def _write_move(self, z_um: float, speed_um_s: float) -> None:
        speed = max(int(speed_um_s / abs(self._um_per_step)), 1)
        values = self._registers.move_values(round(z_um / self._um_per_step), speed)
        words = struct.unpack(f">{2 * len(values)}H", struct.pack(f">{len(values)}i", *values))
        with self._asking():
            self._bus.write_registers(self._registers.move, list(words))

    def start_homing(self) -> None:
        self._pulse(HOME)

    def halt(self) -> None:
        self._prepared = None
        try:
            self._pulse(STOP)
        except DeviceError:  # a late reply may have got in the way
            self._pulse(STOP)

    def clear_alarm(self) -> None:
        with self._asking():
            for value in (0, 1, 0):  # it acts on the change from 0 to 1
                self._bus.write_long(ALARM_RESET, value)

    def close(self) -> None:
        self._port.close()

    def _pulse(self, bit: int) -> None:
        with self._asking():
            for value in (bit, 0):
                self._bus.write_register(INPUTS, value, functioncode=6)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except minimalmodbus.NoResponseError as error:
            raise DeviceError(
                f"The stage controller at address {self._address} on {self._port.label} answered "
                "nothing; check its power, the cable, and its address and baud rate switches."
            ) from error
        except minimalmodbus.ModbusException as error:
            raise DeviceError(
                f"The stage controller did not answer as an {self.name} does ({error}); "
                "check the model, the baud rate and the parity."
            ) from error
