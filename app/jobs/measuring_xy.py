"""The XY stage's directions and scales, and the camera's rotation, from how the picture moves."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from app.jobs.setting_up import rescaled
from app.jobs.tiles.planning import xy_of
from fusion_core.imaging.pixels import luminance
from hardware.errors import Refused
from hardware.station import Station
from hardware.station_file import Description

FIRST_MOVE_UM = 4.0  # within the field even if the typed scale is ten times too small
LONGEST_MOVE_UM = 1024.0  # a sixth of the field at 2x
ENOUGH_SHARE = 0.15  # of the picture's shorter side; twice this still leaves most of it in view
LEAST_RESPONSE = 0.05  # of the correlation's peak; unrelated pictures give about 0.02
EVENNESS = 0.1  # the last two moves must agree within this share
SQUARENESS_DEG = 3.0  # real axes are square to minutes of arc


class XYMeasured(NamedTuple):
    signs: tuple[int, int]  # what each `um_per_unit` must be multiplied by
    pixels_a_um: tuple[float, float]  # how far the picture moves for each µm that an axis counts
    rotation_deg: float

    def scale_factors(self, pixel_um: float) -> tuple[float, float]:
        return self.pixels_a_um[0] * pixel_um, self.pixels_a_um[1] * pixel_um

    def applied_to(self, station: Description, pixel_um: float | None) -> Description:
        """Without `pixel_um`, the scales stay as they are. The limits must be set afterwards."""
        assert station.xy
        factors = self.scale_factors(pixel_um) if pixel_um else (1.0, 1.0)
        x, y = (
            rescaled(replace(setup, um_per_unit=sign * setup.um_per_unit), factor)
            for setup, sign, factor in zip(station.xy, self.signs, factors, strict=True)
        )
        camera = replace(station.camera, rotation_deg=round(self.rotation_deg, 3))
        return replace(station, camera=camera, xy=(x, y))


def measure_xy(station: Station) -> XYMeasured:
    """Move each axis a little and back, over a flat specimen with some detail in focus."""
    along_x, along_y = (_view_motion(station, index) for index in (0, 1))
    sign_x = 1 if along_x.real >= 0 else -1
    along_x *= sign_x
    sign_y = 1 if (along_y / along_x).imag >= 0 else -1
    skew = np.angle(sign_y * along_y / (1j * along_x))
    if abs(math.degrees(skew)) > SQUARENESS_DEG:
        raise Refused(
            f"X and Y move the picture {90 + math.degrees(skew):.0f}° apart, not 90°; "
            "check that they are two different axes, and that the specimen is held."
        )
    rotation_deg = math.degrees(np.angle(along_x) + skew / 2)
    return XYMeasured((sign_x, sign_y), (abs(along_x), abs(along_y)), rotation_deg)


def _view_motion(station: Station, index: int) -> complex:
    """In pixels for each µm: the real part is rightward, and the imaginary part downward."""
    xy = xy_of(station)
    axis = xy.axes[index]

    def go(target_um: float) -> None:
        way_um = target_um - axis.position_um
        xy.jog(*((way_um, 0) if index == 0 else (0, way_um)))

    home_um, move_um = xy.read_place()[index], max(FIRST_MOVE_UM, 2 * axis.stage.resolution_um)
    go(home_um - move_um)  # takes up the backlash
    start_um, first = axis.position_um, _grey(station)
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    motion, found = 0j, False
    while move_um <= LONGEST_MOVE_UM:
        go(start_um - move_um)
        # Given the window, OpenCV would change the pictures in place.
        (right, down), response = cv2.phaseCorrelate(first * window, _grey(station) * window)
        if response < LEAST_RESPONSE:
            break
        before, motion = motion, complex(right, down) / (start_um - axis.position_um)
        if before and math.hypot(right, down) >= ENOUGH_SHARE * min(first.shape):
            found = abs(motion - before) <= EVENNESS * abs(motion)
            break
        move_um *= 2
    go(home_um)
    if not found:
        raise Refused(
            f"The picture did not follow the {axis.title} evenly. Focus on a flat specimen with "
            "some detail, and check the stage's address and its travel per controller unit."
        )
    return motion


def _grey(station: Station) -> np.ndarray:
    picture = luminance(station.snap()).astype(np.float32)
    return picture - picture.mean()
