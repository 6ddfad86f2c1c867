"""A camera and a stage, connected as a station file describes them."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from threading import Event
from typing import Self, TextIO

import numpy as np

from hardware.axis import Axis
from hardware.camera import Camera
from hardware.simulator import specimens
from hardware.simulator.camera import SimulatedCamera
from hardware.simulator.stage import SimulatedStage
from hardware.stage import Stage
from hardware.station_file import CameraSetup, Description, Optics, StageSetup


@dataclass
class Station:
    """One thread uses it. Any thread may set `stop`, which holds until it is cleared."""

    camera: Camera
    axis: Axis
    stop: Event
    optics: Optics = Optics()  # noqa: RUF009 (frozen)

    @property
    def simulated(self) -> bool:
        return self.camera.simulated or self.axis.stage.simulated

    def mount(self, optics: Optics) -> None:
        """Say which objective is in use. Another one has to be focused anew."""
        if optics.name != self.optics.name and not self.axis.stage.simulated:
            self.axis.focused_um = None
        self.optics = optics
        self.axis.working_distance_um = optics.working_distance_um

    def snap(self) -> np.ndarray:
        return self.camera.snap(self.stop)

    def close(self) -> None:
        try:
            self.axis.stage.close()
        finally:
            self.camera.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(description: Description, stop: Event | None = None) -> Station:
    """Open both devices, or neither. Nothing moves, and a real stage awaits confirmation."""
    stop = stop or Event()
    with ExitStack() as opened:
        stage = open_stage(description.stage)
        opened.callback(stage.close)
        axis = Axis(stage, description.stage, stop)
        camera = open_camera(description.camera, axis)
        opened.pop_all()
    station = Station(camera, axis, stop)
    if isinstance(camera, SimulatedCamera):
        unknown = replace(specimens.OPTICS, working_distance_um=None)  # of the real objective
        station.mount(specimens.OPTICS if stage.simulated else unknown)
    if stage.simulated:
        axis.confirmed, axis.focused_um = True, axis.position_um
    return station


def open_stage(setup: StageSetup, transcript: TextIO | None = None) -> Stage:
    """`transcript` receives every byte that is sent and received."""
    if setup.driver == "oriental-ascii":
        from hardware.drivers.oriental_ascii import AsciiStage

        return AsciiStage(setup, transcript)
    if setup.driver == "oriental-modbus":
        from hardware.drivers.oriental_modbus import ModbusStage

        return ModbusStage(setup, transcript)
    start_um = min(max(specimens.SURFACE_UM, setup.min_um), setup.max_um)
    return SimulatedStage(setup.resolution_um or 0.05, start_um)


def open_camera(setup: CameraSetup, axis: Axis | None = None) -> Camera:
    """A simulated camera is focused by `axis`."""
    camera: Camera
    if setup.driver == "genicam":
        from hardware.drivers.genicam import GenicamCamera

        camera = GenicamCamera(setup)
    else:
        shape = setup.height or specimens.SIZE_PX, setup.width or specimens.SIZE_PX
        camera = SimulatedCamera(
            specimens.make_specimen(setup.specimen, shape),
            lambda: axis.position_um if axis else specimens.SURFACE_UM,
        )
    keys = ("exposure_us", "gain", "bits", "width", "height")
    wanted = {key: getattr(setup, key) for key in keys if getattr(setup, key) is not None}
    with ExitStack() as opened:
        opened.callback(camera.close)
        camera.apply(replace(camera.settings, **wanted))
        opened.pop_all()
    return camera
