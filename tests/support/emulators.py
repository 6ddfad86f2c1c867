"""Stage controllers on a loopback socket, for the real drivers to talk to.

They are written from the same notes as the drivers, so they show that a driver keeps to those
notes and survives faults, not that a real controller agrees.
"""

import math
import select
import socket
import struct
import threading
import time

from hardware.simulator.motion import Move
from hardware.station_file import SidewaysSetup, StageSetup


class Motor:
    """Counts in controller units, and drives a carriage that has play and may lag."""

    def __init__(self, position=0.0, instant=True, backlash=0.0, lag_s=0.0, ramp_s=0.0):
        self.ramp_s = ramp_s
        self.instant, self.backlash, self.lag_s = instant, backlash, lag_s
        self.alarm, self.deaf = 0, False  # deaf: accepts a move and does not make it
        self.moves, self.speeds, self.halts, self.homings = [], [], 0, 0
        self.on_move = lambda count: None  # a test's chance to inject a fault
        self.place(position)

    def place(self, position):
        """As after a power cut, or before the test."""
        self._carriage = self._carriage_before = position
        self._history = [Move(0.0, position, position)]
        self.homed = False

    @property
    def moving(self):
        return time.perf_counter() < self._history[-1].ended_s

    @property
    def position(self):
        return self.position_at(time.perf_counter())

    def position_at(self, moment):
        move = next(move for move in reversed(self._history) if move.started_s <= moment)
        return move.position_at(moment)

    @property
    def carriage(self):
        """Where the focus really is. It matches the count after a long enough move down."""
        arrived = time.perf_counter() >= self._history[-1].ended_s + self.lag_s
        return self._carriage if arrived else self._carriage_before

    def move(self, target, speed):
        self.moves.append(target)
        self.speeds.append(speed)
        self.on_move(len(self.moves))
        if not self.deaf and not self.alarm:
            pace = () if self.instant else (speed, self.ramp_s)
            self._history.append(Move(time.perf_counter(), self.position, target, *pace))
            self._carriage_before = self._carriage
            self._carriage = min(max(self._carriage, target - self.backlash), target)

    def halt(self):
        self.halts += 1
        here = self.position
        self._history.append(Move(time.perf_counter(), here, here))

    def home(self):
        self.homings += 1
        if not self.deaf:
            self.place(0)
            self.homed = True


class Controller:
    """Serves one connection at a time. `requests` holds each request as it arrived."""

    def __init__(self, motor=None):
        self.motor, self.requests = motor or Motor(), []
        self.latency_s = lambda: 0.0  # of each request, and again of each reply
        self.silent = self.unplugged = self._closing = False
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._server.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, name="controller")

    SETUP = StageSetup

    def setup(self, **changes):
        keys = {"port": self.url, "min_um": -200.0, "max_um": 500.0, "settle_s": 0.0}
        return self.SETUP(**(keys | self.KEYS | changes))

    def xy(self, **changes):
        """X and Y at addresses 1 and 2."""
        keys = {"port": self.url, "min_um": -5000.0, "max_um": 5000.0, "settle_s": 0.0}
        return tuple(SidewaysSetup(**(keys | self.KEYS | changes), address=n) for n in (1, 2))

    @property
    def moves_um(self):
        return [round(target * self.KEYS["um_per_unit"], 6) for target in self.motor.moves]

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing = True
        self._thread.join()
        self._server.close()

    def _ready(self, source):
        while not self._closing:
            if select.select([source], [], [], 0.02)[0]:
                return True
        return False

    def _serve(self):
        while self._ready(self._server):
            with self._server.accept()[0] as line:
                line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                try:
                    self._talk(line)
                except ConnectionError:
                    continue

    def _delay(self):
        if seconds := self.latency_s():
            time.sleep(seconds)

    def _talk(self, line):
        heard = b""
        while self._ready(line) and (data := line.recv(4096)):
            heard += data
            while len(heard) >= (size := self.request_size(heard)):
                request, heard = heard[:size], heard[size:]
                self.requests.append(request)
                self._delay()
                reply = self.answer(request)
                self._delay()
                if self.unplugged:
                    return
                if not self.silent:
                    line.sendall(reply)


class Scx11(Controller):
    """Counts in millimetres."""

    KEYS = {"driver": "oriental-ascii", "um_per_unit": 1000.0}  # noqa: RUF012

    def __init__(self, motor=None, echo=True, prompt=">", verbose=True, end="\r\n", indent=" "):
        super().__init__(motor)
        self.echo, self.prompt, self.verbose = echo, prompt, verbose
        self.end, self.indent = end, indent
        self.speed, self.replies = 1.0, {}  # replies: a command's name, and what to say instead

    def request_size(self, heard):
        return heard.find(b"\r") + 1 or math.inf

    def answer(self, request):
        command = request.decode().strip()
        name, _, value = command.replace("=", " ").partition(" ")
        reply = self.replies[name] if name in self.replies else self._obey(name, value)
        lines = [command if self.echo else "", *([self.indent + reply] if reply else [])]
        return (self.end.join(lines) + self.end + self.prompt).encode()

    def _obey(self, name, value):
        motor = self.motor
        match name:
            case "VER":
                return "SCX11 / 1.00"
            case "PC":
                return self._value(name, f"{motor.position:.3f}", " mm")
            case "SIGMOVE":
                return self._value(name, int(motor.moving))
            case "SIGHOMEP":
                return self._value(name, int(motor.homed))
            case "ALM":
                code = f"{motor.alarm:02X}"
                return f"ALARM ={code} , RECORD : 66 00 00" if self.verbose else code
            case "VR" | "VS":
                self.speed = float(value) if name == "VR" else self.speed
                return self._value(name, value, " mm/sec")
            case "MA":
                motor.move(float(value), self.speed)
            case "HSTOP":
                motor.halt()
            case "MGHP" | "MGHN":
                motor.home()
            case "ALMCLR":
                motor.alarm = 0
            case _ if not name.startswith("@"):
                return "Error: Unknown command."
        return ""

    def _value(self, name, value, unit=""):
        return f"{name}={value}{unit}" if self.verbose else str(value)


def with_crc(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return frame + crc.to_bytes(2, "little")


class Modbus(Controller):
    """Counts in steps of half a micrometre. It has no stored moves, so START is an error."""

    def __init__(self, motor=None, address=1):
        super().__init__(motor)
        self.address, self.garbled, self.ready = address, False, True
        self._inputs, self._alarm_reset = 0, 0

    def request_size(self, heard):
        return 9 + heard[6] if len(heard) > 6 and heard[1] == 16 else 8

    def answer(self, request):
        address, function, register, value = struct.unpack(">BBHH", request[:6])
        if address != self.address or with_crc(request[:-2]) != request:
            return b""
        try:
            reply = request[:6]
            if function == 3:
                data = self.read(register, value).to_bytes(2 * value, "big", signed=True)
                reply = request[:2] + bytes([len(data)]) + data
            elif (function, register) == (6, 0x7D):
                self._set_inputs(value)
            else:
                self.write(register, struct.unpack(f">{value // 2}i", request[7:-2]))
        except KeyError:
            reply = bytes([address, function | 0x80, 2])
        return reply + b"??" if self.garbled else with_crc(reply)

    def read(self, register, words):
        known = {(0xC6, 2): round(self.motor.position), (0x80, 2): self.motor.alarm}
        return (known | {(0x7F, 1): self._outputs()})[register, words]

    def _outputs(self):
        motor = self.motor
        state = 0x80 if motor.alarm else 0x2000 if motor.moving else 0x20 * self.ready
        return state | 0x10 * motor.homed

    def write(self, register, values):
        if (register, len(values), values[-1]) == (0x58, 8, 1):
            self.run(*values[1:4])
            return
        if register != 0x180:
            raise KeyError(register)
        if values[0] and not self._alarm_reset:
            self.motor.alarm = 0
        self._alarm_reset = values[0]

    def _set_inputs(self, bits):
        rising, self._inputs = bits & ~self._inputs, bits
        for mask, act in ((0x08, self.start), (0x10, self.motor.home), (0x20, self.motor.halt)):
            if rising & mask:
                act()

    def start(self):
        raise KeyError("no stored move")

    def run(self, kind, position, speed):
        self.motor.move(position if kind == 1 else self.motor.position + position, speed)


class Az(Modbus):
    KEYS = {"driver": "oriental-modbus", "um_per_unit": 0.5}  # noqa: RUF012


class Cvd(Modbus):
    KEYS = Az.KEYS | {"model": "cvd"}


class Bus(Controller):
    """Controllers of one kind on one line. In text, the one last chosen with @ listens."""

    def __init__(self, by_address):
        super().__init__()
        self._by_address, self._chosen = by_address, next(iter(by_address.values()))
        self.KEYS, self.request_size = self._chosen.KEYS, self._chosen.request_size

    def answer(self, request):
        if isinstance(self._chosen, Modbus):
            self._chosen = self._by_address[request[0]]
        elif request.startswith(b"@"):
            self._chosen = self._by_address[int(request[1:])]
        return self._chosen.answer(request)


class TwoAxes(Controller):
    """`motor` is X."""

    SETUP = SidewaysSetup
    request_size = Scx11.request_size

    def __init__(self, motor=None):
        super().__init__(motor)
        self.motors, self.speeds = {"x": self.motor, "y": Motor()}, {"x": 1.0, "y": 1.0}
        self.replies = {}  # a command's name, and what to say instead

    def setup(self, **changes):
        return super().setup(**{"address": 1} | changes)

    def answer(self, request):
        name, *words = request.decode().lower().replace("=", " ").split() or [""]
        reply = self.replies[name] if name in self.replies else self.obey(name, *words)
        return b"" if reply is None else (reply + self.END).encode()

    def halt(self):
        was_moving = any(motor.moving for motor in self.motors.values())
        for motor in self.motors.values():
            motor.halt()
        return was_moving


class Ms2000(TwoAxes):
    """Counts in tenths of a micrometre, and rests a little off its target, as a servo does."""

    KEYS = {"driver": "asi", "um_per_unit": 0.1}  # noqa: RUF012
    END = "\r\n"
    error_units = 0

    def obey(self, name, axis=None, value=None):
        match name:
            case "v":
                return ":A Version: USB-9.2k "
            case "/":
                return "B" if any(motor.moving for motor in self.motors.values()) else "N"
            case "w":
                return f":A {self.motors[axis].position + self.error_units:.1f} "
            case "s":
                self.speeds[axis] = float(value) * 10_000
            case "m":
                self.motors[axis].move(float(value), self.speeds[axis])
            case "halt":
                return ":N-21" if self.halt() else ":A"
            case _:
                return ":N-1"
        return ":A "


class Tango(TwoAxes):
    """Its motors count in µm. As after switching on, it speaks in mm and reports each move."""

    KEYS = {"driver": "tango", "um_per_unit": 1.0}  # noqa: RUF012
    END = "\r"

    def __init__(self, motor=None):
        super().__init__(motor)
        self.dims, self.autostatus, self.error = {"x": 2, "y": 2}, True, 0

    def obey(self, name, axis=None, value=None):
        motor, unit_um = self.motors.get(axis), 1 if self.dims.get(axis) == 1 else 1000
        error, self.error = self.error, 0
        match name:
            case "?version":
                return "TANGO-DT-S, Version 1.57, Apr 17 2012 , 12:12:02"
            case "?err":
                return str(error)
            case "?pos":
                return f"{motor.position / unit_um:.4f}"
            case "?statusaxis":
                return "E" if motor.alarm else "M" if motor.moving else "@"
            case "?calst":
                return str(int(motor.homed))
            case "!autostatus":
                self.autostatus = axis != "0"
            case "!dim":
                self.dims[axis] = int(value)
            case "!vel":  # turns of a 4 mm screw a second, unless the unit is mm/s
                self.speeds[axis] = float(value) * (1000 if self.dims[axis] == 9 else 4000)
            case "!moa":
                motor.move(float(value) * unit_um, self.speeds[axis])
                return "@@@-." if self.autostatus else None
            case "!cal":
                motor.home()
            case "!a":
                self.halt()
            case _ if name not in ("", "!err"):
                self.error = 4
        return None


class TwoOnABus(Bus):
    """Two Oriental Motor controllers as X and Y."""

    def __init__(self, kind):
        both = {1: kind(), 2: kind()}
        for address, controller in both.items():
            controller.address = address
            controller._server.close()
        super().__init__(both)
        self.motor = both[1].motor
        self.motors = {"x": both[1].motor, "y": both[2].motor}


CONTROLLERS = (Scx11, Az, Cvd)
