"""A camera, a focus drive and perhaps an XY stage, connected as a station file describes them."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from threading import Event
from typing import Self, TextIO

import numpy as np

from hardware.axis import Axis
from hardware.camera import Camera
from hardware.checked_axis import CheckedAxis
from hardware.objective import Objective
from hardware.simulator import specimens
from hardware.simulator.camera import SimulatedCamera
from hardware.simulator.devices import show_large_coupon
from hardware.simulator.stage import SimulatedStage
from hardware.stage import Stage
from hardware.station_file import CameraSetup, Description, StageSetup
from hardware.xy_stage import SidewaysAxis, XYStage


@dataclass
class Station:
    """One thread uses it. Any thread may set `stop`, which holds until it is cleared."""

    camera: Camera
    axis: Axis
    stop: Event
    objective: Objective = Objective()  # noqa: RUF009 (frozen)
    xy: XYStage | None = None

    @property
    def axes(self) -> tuple[CheckedAxis, ...]:
        return (self.axis, *self.xy.axes) if self.xy else (self.axis,)

    @property
    def simulated(self) -> bool:
        return self.camera.simulated or any(axis.stage.simulated for axis in self.axes)

    @property
    def name(self) -> str:
        """What a calibration is valid for. Another `um_per_unit` is another Z scale."""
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
        self.axis.set_working_distance(objective.working_distance_um)

    def change_specimen(self) -> None:
        """No automatic move is safe until it has been focused by hand, unless nothing is real."""
        if not self.axis.stage.simulated:
            self.axis.forget_focus()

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
    with ExitStack() as opened:
        stage = opened.enter_context(closing(open_stage(description.stage)))
        axis = Axis(stage, description.stage, stop)
        camera = open_camera(description.camera, axis)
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


def open_stage(setup: StageSetup, transcript: TextIO | None = None) -> Stage:
    """`transcript` receives every byte that is sent and received."""
    return resolve_name(setup.kind.opener)(setup, transcript)


def open_camera(setup: CameraSetup, axis: Axis | None = None) -> Camera:
    """A simulated camera is focused by `axis`."""
    focus_um = (lambda: axis.position_um) if axis else None
    camera: Camera = resolve_name(setup.kind.opener)(setup, focus_um)
    with ExitStack() as opened:
        opened.callback(camera.close)
        camera.apply(replace(camera.settings, **setup.fixed_settings))
        opened.pop_all()
    return camera


def find_cameras(setup: CameraSetup) -> dict[str, str]:
    """The model of each serial number that the driver reaches. It may search the network."""
    return resolve_name(setup.kind.finder)(setup.producer) if setup.kind.finder else {}
