"""A USB camera of the USB Video Class (UVC), through OpenCV.

It runs free and has no trigger. Its size is fixed at the largest, and a region is cut from that.
"""

import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from threading import Event
from typing import NamedTuple

import cv2
import numpy as np

from hardware.camera import Camera, CameraLimits, CameraSettings, Span, balanced
from hardware.errors import DeviceError
from hardware.station_file import CameraSetup
from hardware.waiting import pause

BEYOND_ANY_PX = 10_000  # a driver that is asked for this size takes its nearest, the largest
SILENT_S = 3.0  # a camera may take a second or two to start
RETRY_S = 0.02  # the read of an unplugged camera fails at once
STALE_AFTER_S = 0.5  # with no read for this long, what the driver holds is no live picture
_IN_FLIGHT = 2  # frames not yet in a buffer: one on the cable, and one being exposed
_SMALLEST_PX = 16  # of a frame that can be fused
# OpenCV tells no range, so these are tried: from 61 µs to the 0.25 s at which a live view ends.
_TRIED_US = [1e6 * 2.0**power for power in range(-14, -1)]
_UNKNOWN = -1  # what OpenCV reads for a control that the camera lacks


class Backend(NamedTuple):
    """What differs between the systems. The headless OpenCV has one back end on each."""

    api: int
    manual: int  # the value of CAP_PROP_AUTO_EXPOSURE that switches it off
    to_value: Callable[[float], int]  # from µs to CAP_PROP_EXPOSURE, never longer than asked
    to_us: Callable[[float], float]
    buffers: int  # the most frames that wait in the driver
    sizes_one_format: bool  # it seeks a size only within the present pixel format


V4L2 = Backend(
    cv2.CAP_V4L2,
    manual=1,
    to_value=lambda exposure_us: max(int(exposure_us // 100), 1),
    to_us=lambda value: 100.0 * value,
    buffers=4,
    sizes_one_format=True,
)
DIRECTSHOW = Backend(
    cv2.CAP_DSHOW,
    manual=0,
    to_value=lambda exposure_us: math.floor(math.log2(exposure_us / 1e6) + 0.01),  # as displayed
    to_us=lambda value: 1e6 * 2.0**value,
    buffers=2,  # one in OpenCV, and one in a decoder before it
    sizes_one_format=False,
)
BACKEND = DIRECTSHOW if sys.platform == "win32" else V4L2


def open_camera(setup: CameraSetup, focus_um: Callable[[], float] | None) -> UvcCamera:
    with ExitStack() as opened:
        device = cv2.VideoCapture(setup.index or 0, BACKEND.api)
        opened.callback(device.release)
        camera = UvcCamera(device, setup.index or 0, BACKEND)
        opened.pop_all()
    return camera


class UvcCamera(Camera):
    simulated = False
    has_trigger = False
    may_ignore_exposure = True

    def __init__(self, device: cv2.VideoCapture, index: int, backend: Backend) -> None:
        self._device, self._backend, self.name = device, backend, f"USB camera {index}"
        if not device.isOpened():
            raise DeviceError(
                f"{self.name} does not open. Check its cable and its number, close other programs "
                "that use it, and allow camera access in the system's settings."
            )
        self._choose_full_size()
        first = self._read(Event())
        self._shape = first.shape
        rows, columns = first.shape[:2]
        self.name += f" ({columns} x {rows})"  # another camera may get the same number
        for automatic in (cv2.CAP_PROP_AUTO_WB, cv2.CAP_PROP_AUTOFOCUS):
            device.set(automatic, 0)  # either would change the picture within a stack
        exposures, has_colour = self._find_exposures(), first.ndim == 3
        self.limits = CameraLimits(
            exposures,
            gain=None,  # its unit is each maker's own
            bits=(8,),
            width=Span(_SMALLEST_PX, columns, 1),
            height=Span(_SMALLEST_PX, rows, 1),
            colour=(False, True) if has_colour else (False,),
        )
        exposure_us = self._exposure_us() if exposures else None
        self.settings = CameraSettings(exposure_us, None, 8, columns, rows, colour=has_colour)

    def apply(self, wanted: CameraSettings) -> None:
        limits, exposure_us = self.limits, self.settings.exposure_us
        if limits.exposure_us and wanted.exposure_us not in (None, exposure_us):
            exposure_us = self._expose_for(limits.exposure_us.nearest(wanted.exposure_us or 0))
            if exposure_us is None:
                raise self._lost()
        width = int(limits.width.nearest(wanted.width))
        height = int(limits.height.nearest(wanted.height))
        self.settings = CameraSettings(
            exposure_us,
            None,
            8,
            width,
            height,
            left=int(Span(0, limits.width.high - width).nearest(wanted.left)),
            top=int(Span(0, limits.height.high - height).nearest(wanted.top)),
            colour=wanted.colour and True in limits.colour,
            white_balance=wanted.white_balance,
        )

    def live(self, timeout_s: float) -> np.ndarray | None:
        """It waits for one frame however long that takes, since OpenCV's read has no timeout."""
        if time.perf_counter() - self._read_at > STALE_AFTER_S:
            return self.snap(Event())
        return self._picture(self._read(Event()))

    def snap(self, stop: Event) -> np.ndarray:
        for _ in range(self._backend.buffers + _IN_FLIGHT):
            self._read(stop)  # not `grab`, which takes no frame from DirectShow
        return self._picture(self._read(stop))

    def close(self) -> None:
        self._device.release()

    def _choose_full_size(self) -> None:
        """Uncompressed, unless Motion JPEG has more pixels."""
        pixels = self._enlarge()
        if self._backend.sizes_one_format:
            own = self._device.get(cv2.CAP_PROP_FOURCC)
            self._device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            if self._enlarge() <= pixels:
                self._device.set(cv2.CAP_PROP_FOURCC, own)
                self._enlarge()

    def _enlarge(self) -> float:
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        for side in sides:
            self._device.set(side, BEYOND_ANY_PX)
        return math.prod(map(self._device.get, sides))

    def _find_exposures(self) -> Span | None:
        """Switch the automatic exposure off. None unless the camera then takes what it is given."""
        own_us = self._exposure_us()
        if not (own_us and self._device.set(cv2.CAP_PROP_AUTO_EXPOSURE, self._backend.manual)):
            return None
        taken_us = {each for each in map(self._expose_for, _TRIED_US) if each}
        self._expose_for(own_us)
        return Span(min(taken_us), max(taken_us)) if len(taken_us) > 1 else None

    def _expose_for(self, exposure_us: float) -> float | None:
        """Return what the camera took: it may round or ignore a value without saying so."""
        self._device.set(cv2.CAP_PROP_EXPOSURE, self._backend.to_value(exposure_us))
        return self._exposure_us()

    def _exposure_us(self) -> float | None:
        value = self._device.get(cv2.CAP_PROP_EXPOSURE)
        # Some cameras count in units of their own, which would make minutes or no time at all.
        if value == _UNKNOWN or not self._backend.to_value(1) <= value <= self._backend.to_value(
            1e7
        ):
            return None
        return self._backend.to_us(value)

    def _read(self, stop: Event) -> np.ndarray:
        deadline = time.perf_counter() + SILENT_S
        pause(0, stop)
        while (frame := self._try_reading()) is None:
            if time.perf_counter() > deadline:
                raise self._lost()
            pause(RETRY_S, stop)
        self._read_at = time.perf_counter()
        return frame

    def _try_reading(self) -> np.ndarray | None:
        try:
            has_frame, frame = self._device.read()
        except cv2.error:  # a JPEG that arrived in part
            self.incomplete_frames += 1
            return None
        return frame if has_frame else None

    def _picture(self, frame: np.ndarray) -> np.ndarray:
        if frame.shape != self._shape:
            raise DeviceError(f"{self.name} has changed its picture size; press Reconnect.")
        now = self.settings
        region = frame[now.top : now.top + now.height, now.left : now.left + now.width]
        if region.ndim == 2:
            return region.copy()
        conversion = cv2.COLOR_BGR2RGB if now.colour else cv2.COLOR_BGR2GRAY
        return balanced(cv2.cvtColor(region, conversion), now)

    def _lost(self) -> DeviceError:
        return DeviceError(
            f"{self.name} does not answer. Check its USB cable, close other programs that use it, "
            "and connect again."
        )
