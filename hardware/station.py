"""A camera, and perhaps a focus drive and an XY stage, connected as a station file has them."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from threading import Event
from typing import Self, TextIO

import numpy as np

from hardware.axis import Axis
from hardware.camera import Camera
from hardware.checked_axis import CheckedAxis
from hardware.errors import Refused
from hardware.objective import Objective
from hardware.simulator import specimens
from hardware.simulator.camera import SimulatedCamera
from hardware.simulator.devices import show_large_coupon
from hardware.simulator.knob import SimulatedKnob
from hardware.simulator.stage import SimulatedStage
from hardware.stage import Stage
from hardware.station_file import CameraSetup, Description, StageSetup
from hardware.xy_stage import SidewaysAxis, XYStage

NO_MOTOR = (
    "This needs a focus motor, and the station has none. For a sharp picture, press Start on the "
    "window's Capture page and turn the focus knob."
)


@dataclass
class Station:
    """One thread uses it. Any thread may set `stop`, which holds until it is cleared."""

    camera: Camera
    motor: Axis | None  # None where a person turns the focus knob
    stop: Event
    objective: Objective = Objective()  # noqa: RUF009 (frozen)
    xy: XYStage | None = None
    knob: SimulatedKnob | None = None  # what focuses a simulated camera that has no motor

    @property
    def axis(self) -> Axis:
        """Z, for all that cannot do without it."""
        if self.motor is None:
            raise Refused(NO_MOTOR)
        return self.motor

    @property
    def z_um(self) -> float:
        """NaN with no motor."""
        return self.motor.position_um if self.motor else math.nan

    @property
    def axes(self) -> tuple[CheckedAxis, ...]:
        if self.motor is None:
            return ()
        return (self.axis, *self.xy.axes) if self.xy else (self.axis,)

    @property
    def simulated(self) -> bool:
        return self.camera.simulated or any(axis.stage.simulated for axis in self.axes)

    @property
    def name(self) -> str:
        """What a calibration is valid for. Another `um_per_unit` is another Z scale."""
        if self.motor is None:
            return f"{self.camera.name}, no motor"
        unit_um = self.axis.setup.um_per_unit
        return f"{self.camera.name}, {self.axis.stage.name} at {unit_um:.9g} µm a unit"

    def confirm(self) -> None:
        """A person vouches for the position and the limits of every axis."""
        for axis in self.axes:
            axis.confirm()

    def halt(self) -> None:
        with ExitStack() as halting:  # each one, whatever becomes of the others
            for axis in reversed(self.axes):
                halting.callback(axis.stage.halt)

    def mount(self, objective: Objective) -> None:
        """Say which objective is in use. Another one has to be focused anew."""
        if objective.name != self.objective.name:
            self.change_specimen()
        self.objective = objective
        if self.motor:
            self.motor.set_working_distance(objective.working_distance_um)

    def change_specimen(self) -> None:
        """No automatic move is safe until it has been focused by hand, unless nothing is real."""
        if self.motor and not self.motor.stage.simulated:
            self.motor.forget_focus()

    def snap(self) -> np.ndarray:
        return self.camera.snap(self.stop)

    def close(self) -> None:
        with ExitStack() as opened:
            opened.callback(self.camera.close)
            for axis in self.axes:
                opened.callback(axis.stage.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(description: Description, stop: Event | None = None) -> Station:
    """Open all devices, or none. Nothing moves, and a real stage awaits confirmation."""
    stop = stop or Event()
    if not description.has_motor:
        return _connect_camera(description.camera, stop)
    with ExitStack() as opened:
        stage = opened.enter_context(closing(open_stage(description.stage)))
        axis = Axis(stage, description.stage, stop)
        camera = open_camera(description.camera, lambda: axis.position_um)
        opened.callback(camera.close)
        if isinstance(camera, SimulatedCamera) and isinstance(stage, SimulatedStage):
            camera.focus_at = stage.position_at
        station = Station(camera, axis, stop)
        if description.xy:
            x, y = (
                SidewaysAxis(letter, opened.enter_context(closing(open_stage(setup))), setup, stop)
                for letter, setup in zip("XY", description.xy, strict=True)
            )
            station.xy = XYStage(x, y, axis, description.camera.rotation_deg or 0.0)
            if isinstance(camera, SimulatedCamera) and description.camera.specimen == "coupon":
                show_large_coupon(camera, station.xy)
        if description.camera.kind.simulated:
            unknown = replace(specimens.OBJECTIVE, working_distance_um=None)  # of the real one
            station.mount(specimens.OBJECTIVE if stage.simulated else unknown)
        for each in station.axes:
            if each.stage.simulated:
                each.confirm()
        if stage.simulated:
            axis.mark_focused()
        opened.pop_all()
    return station


def _connect_camera(setup: CameraSetup, stop: Event) -> Station:
    if not setup.kind.simulated:
        return Station(open_camera(setup), None, stop)
    knob = SimulatedKnob()
    camera = open_camera(setup, lambda: knob.z_um)
    return Station(camera, None, stop, specimens.OBJECTIVE, knob=knob)


def open_stage(setup: StageSetup, transcript: TextIO | None = None) -> Stage:
    """`transcript` receives every byte that is sent and received."""
    return resolve_name(setup.kind.opener)(setup, transcript)


def open_camera(setup: CameraSetup, focus_um: Callable[[], float] | None = None) -> Camera:
    """A simulated camera is focused at `focus_um()`."""
    camera: Camera = resolve_name(setup.kind.opener)(setup, focus_um)
    with ExitStack() as opened:
        opened.callback(camera.close)
        camera.apply(replace(camera.settings, **setup.fixed_settings))
        opened.pop_all()
    return camera


def find_cameras(setup: CameraSetup) -> dict[str, str]:
    """The model of each serial number that the driver reaches. It may search the network."""
    return resolve_name(setup.kind.finder)(setup.producer) if setup.kind.finder else {}
