"""A stand-in for `cv2.VideoCapture` on a USB camera, with the buffers of a real driver."""

import time
from collections import deque

import cv2
import numpy as np

from hardware.drivers import uvc
from hardware.station_file import CameraSetup

YUYV, MJPG = (cv2.VideoWriter.fourcc(*name) for name in ("YUYV", "MJPG"))


class UsbCamera:
    """It runs far ahead of its reader, so its buffers are always full and two more are on the way.

    Each read gives the oldest of those frames, and starts the exposure of another.
    """

    def __init__(self, system="linux", exposure="settable", jpeg_size=(160, 120)):
        self.is_windows, self.exposure = system == "windows", exposure
        self.sizes = {YUYV: (160, 120), MJPG: jpeg_size}
        self.values = {cv2.CAP_PROP_FOURCC: YUYV, cv2.CAP_PROP_AUTO_WB: 1}
        self.values[cv2.CAP_PROP_EXPOSURE] = -6 if self.is_windows else 156
        self.size, self.is_automatic = (64, 48), True
        self.scene = lambda: (60, 100, 140)  # blue, green and red at the first exposure
        self.is_plugged_in, self.is_open, self.torn = True, False, 0
        self._waiting, self._random = deque(), np.random.default_rng(0)

    def plug_in(self, monkeypatch, **keys):
        def open_device(index, api):
            self.is_open = (index, api) == (0, cv2.CAP_DSHOW if self.is_windows else cv2.CAP_V4L2)
            return self

        monkeypatch.setattr(cv2, "VideoCapture", open_device)
        monkeypatch.setattr(uvc, "BACKEND", uvc.DIRECTSHOW if self.is_windows else uvc.V4L2)
        monkeypatch.setattr(uvc, "SILENT_S", 0.05)
        return CameraSetup("uvc", **keys)

    @property
    def exposure_s(self):
        value = self.values[cv2.CAP_PROP_EXPOSURE]
        return 2.0**value if self.is_windows else value / 1e4

    def isOpened(self):
        return self.is_open

    def release(self):
        self.is_open = False

    def get(self, prop):
        if not self.is_plugged_in or (prop == cv2.CAP_PROP_EXPOSURE and self.exposure == "absent"):
            return -1
        sides = {cv2.CAP_PROP_FRAME_WIDTH: self.size[0], cv2.CAP_PROP_FRAME_HEIGHT: self.size[1]}
        return (self.values | sides).get(prop, -1)

    def set(self, prop, value):
        if prop in (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FOURCC):
            self._waiting.clear()
        if prop == cv2.CAP_PROP_FRAME_HEIGHT:
            own = self.sizes[self.values[cv2.CAP_PROP_FOURCC]]
            self.size = max(self.sizes.values()) if self.is_windows else own
        elif prop == cv2.CAP_PROP_AUTO_EXPOSURE:
            self.is_automatic = value != (0 if self.is_windows else 1)
            return self.exposure != "absent"
        elif prop == cv2.CAP_PROP_EXPOSURE:
            if self.is_automatic or self.exposure == "stuck":
                return True
            if not self.is_windows:
                self.values[prop] = min(max(value, 3), 2047)
            elif -11 <= value <= -2:
                self.values[prop] = value
        else:
            self.values[prop] = value
        return True

    def read(self):
        if not (self.is_plugged_in and self.is_open):
            return False, None
        if self.torn:
            self.torn -= 1
            raise cv2.error("imdecode")
        time.sleep(0.02 if self.exposure_s > 0.1 else 0.001)
        while len(self._waiting) < (2 if self.is_windows else 4) + 2:
            self._waiting.append(self._expose())
        self._waiting.append(self._expose())
        return True, self._waiting.popleft()

    def _expose(self):
        light = 1 if self.exposure == "idle" else self.exposure_s * 64
        noise = self._random.integers(-2, 3, (*self.size[::-1], 3))
        return (np.multiply(self.scene(), light) + noise).clip(0, 255).astype(np.uint8)
