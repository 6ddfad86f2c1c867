"""Oriental Motor's AZ and CVD drivers on Modbus RTU. Values are 32 bits, high word first."""

import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import minimalmodbus

from hardware.drivers.port import Port
from hardware.errors import DeviceError
from hardware.stage import Stage, Status
from hardware.station_file import StageSetup

# Register addresses and bits are the controllers' own, with their factory assignment of inputs.
INPUTS, OUTPUTS = 0x007D, 0x007F
HOME, STOP = 1 << 4, 1 << 5  # bits of INPUTS
HOME_END, READY, ALARM, MOVE = 1 << 4, 1 << 5, 1 << 7, 1 << 13  # bits of OUTPUTS
# A direct move is whole in one request. A stored move would also obey the links and loops that
# someone left in the controller, and the data number that its inputs select.
DIRECT_MOVE = 0x0058
ALARM_CODE, POSITION, ALARM_RESET = 0x0080, 0x00C6, 0x0180
ABSOLUTE = 1  # the type of move
RAMP_S = 0.05  # to full speed: short beside the settling time, yet no jolt
FULL_CURRENT = 1000  # in tenths of a per cent
READY_WAIT_S = 0.5  # READY may follow the end of a move a little later
ALARMS = {0x62: "homing failed", 0x66: "limit switch", 0x67: "soft limit"}


class ModbusStage(Stage):
    def __init__(self, setup: StageSetup, transcript: TextIO | None = None) -> None:
        self.name = f"Oriental Motor {str(setup.model_in_use).upper()}"
        self._address = setup.address or 1
        self._um_per_step, step_um = setup.um_per_unit, abs(setup.um_per_unit)
        self.resolution_um = step_um * max(round((setup.resolution_um or 0) / step_um), 1)
        gap_s = 0.005 if setup.baud and setup.baud <= 9600 else 0.003
        self._port = Port(setup, self._address, 115_200, "E", transcript, binary=True, gap_s=gap_s)
        self._bus = minimalmodbus.Instrument(self._port, self._address)

    def position_um(self) -> float:
        with self._asking():
            return self._bus.read_long(POSITION, signed=True) * self._um_per_step

    def status(self) -> Status:
        deadline = time.perf_counter() + READY_WAIT_S
        while True:
            is_late = time.perf_counter() > deadline  # before asking, since a busy PC may stall
            bits = self._outputs()
            if bits & ALARM:
                return Status(False, self._alarm())
            if bits & (MOVE | READY):
                return Status(moving=bool(bits & MOVE))
            if is_late:
                return Status(False, "that it is not ready (motor current off, or a stop input on)")

    def start_move(self, target_um: float, speed_um_s: float) -> None:
        position = round(target_um / self._um_per_step)
        speed = max(int(speed_um_s / abs(self._um_per_step)), 1)
        ramp, data_number, trigger = round(speed / RAMP_S), 0, 1
        values = data_number, ABSOLUTE, position, speed, ramp, ramp, FULL_CURRENT, trigger
        words = struct.unpack(f">{2 * len(values)}H", struct.pack(f">{len(values)}i", *values))
        with self._asking():
            self._bus.write_registers(DIRECT_MOVE, list(words))

    def start_homing(self) -> None:
        self._pulse(HOME)

    def is_homed(self) -> bool:
        return bool(self._outputs() & HOME_END)

    def halt(self) -> None:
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

    def _outputs(self) -> int:
        with self._asking():
            return int(self._bus.read_register(OUTPUTS))

    def _alarm(self) -> str:
        with self._asking():
            code = self._bus.read_long(ALARM_CODE)
        return f"alarm {code:02X}h" + (f" ({ALARMS[code]})" if code in ALARMS else "")

    def _pulse(self, bit: int) -> None:
        with self._asking():
            for value in (bit, 0):
                self._bus.write_register(INPUTS, value, functioncode=6)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            with self._port.turn():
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
