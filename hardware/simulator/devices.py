"""The simulated camera and stage, opened as a station file describes them."""

import math
from collections.abc import Callable
from typing import TextIO

from hardware.simulator import specimens
from hardware.simulator.camera import SimulatedCamera
from hardware.simulator.large_coupon import LargeCoupon
from hardware.simulator.stage import SimulatedStage
from hardware.station_file import CameraSetup, StageSetup
from hardware.xy_stage import XYStage, turned

_RESOLUTION_UM = 0.05  # fine enough never to round a usual Z step
_XY_RESOLUTION_UM = 0.5  # two pixels, so that fields do not lie a whole number of pixels apart
CAMERA_ROTATION_DEG = 0.8  # no camera is mounted quite square to the stage


def open_camera(setup: CameraSetup, focus_um: Callable[[], float] | None) -> SimulatedCamera:
    """Without a stage to ask, it is focused on the specimen's face."""
    shape = setup.height or specimens.SIZE_PX, setup.width or specimens.SIZE_PX
    specimen = specimens.make_specimen(setup.specimen, shape)
    return SimulatedCamera(specimen, focus_um or (lambda: specimens.SURFACE_UM))


def open_stage(setup: StageSetup, transcript: TextIO | None) -> SimulatedStage:
    start_um = min(max(specimens.SURFACE_UM, setup.min_um), setup.max_um)
    return SimulatedStage(setup.resolution_um or _RESOLUTION_UM, start_um)


def open_xy_stage(setup: StageSetup, transcript: TextIO | None) -> SimulatedStage:
    start_um = min(max(0.0, setup.min_um), setup.max_um)
    return SimulatedStage(setup.resolution_um or _XY_RESOLUTION_UM, start_um)


def show_large_coupon(camera: SimulatedCamera, xy: XYStage) -> None:
    """The view goes right and down as the controllers count up, whatever the station file says."""

    def place() -> tuple[float, float]:
        x_um, y_um = (math.copysign(1, a.setup.um_per_unit) * a.position_um for a in xy.axes)
        return turned((x_um, y_um), CAMERA_ROTATION_DEG)

    camera.travel(place, LargeCoupon(camera.specimen.height_um.shape).field_at)
