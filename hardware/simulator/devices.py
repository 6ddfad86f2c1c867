"""The simulated camera and stage, opened as a station file describes them."""

from collections.abc import Callable
from typing import TextIO

from hardware.simulator import specimens
from hardware.simulator.camera import SimulatedCamera
from hardware.simulator.stage import SimulatedStage
from hardware.station_file import CameraSetup, StageSetup

_RESOLUTION_UM = 0.05  # fine enough never to round a usual Z step


def open_camera(setup: CameraSetup, focus_um: Callable[[], float] | None) -> SimulatedCamera:
    """Without a stage to ask, it is focused on the specimen's face."""
    shape = setup.height or specimens.SIZE_PX, setup.width or specimens.SIZE_PX
    specimen = specimens.make_specimen(setup.specimen, shape)
    return SimulatedCamera(specimen, focus_um or (lambda: specimens.SURFACE_UM))


def open_stage(setup: StageSetup, transcript: TextIO | None) -> SimulatedStage:
    start_um = min(max(specimens.SURFACE_UM, setup.min_um), setup.max_um)
    return SimulatedStage(setup.resolution_um or _RESOLUTION_UM, start_um)
