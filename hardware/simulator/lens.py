"""Defocus that varies by pixel, fast enough for live view.

The specimen is blurred once, by a ladder of Gaussians. Each pixel of a picture is then read from
between the two rungs that match its distance from the focus.
"""

import math

import cv2
import numpy as np

from hardware.simulator.specimens import Specimen

SHARPEST_PX = 0.8  # sigma of the blur in focus
DOUBLING_UM = 1.2  # the defocus at which the blur covers twice the area
RUNGS, RUNG_RATIO = 11, 1.45


class Lens:
    def __init__(self, specimen: Specimen) -> None:
        rows, columns = specimen.reflectance.shape
        rungs = [_blurred(specimen.reflectance, SHARPEST_PX * RUNG_RATIO**n) for n in range(RUNGS)]
        self.sharp = rungs[0]  # uint8: every pixel in focus, without noise
        # A pixel's rungs lie side by side, so that one remap both picks and blends them.
        self._ladder = cv2.merge(rungs).reshape(rows, columns * RUNGS)
        self._rows, self._first_rung = np.mgrid[:rows, : columns * RUNGS : RUNGS].astype(np.float32)
        self._height = specimen.height_um / np.float32(DOUBLING_UM)
        self._work = np.empty_like(self._height)

    def picture(self, focus_um: float) -> np.ndarray:
        work = np.subtract(self._height, np.float32(focus_um / DOUBLING_UM), out=self._work)
        work *= work
        work += 1  # the blur's area, as a multiple of that in focus
        cv2.threshold(work, RUNG_RATIO ** (2 * RUNGS - 2.1), 0, cv2.THRESH_TRUNC, work)
        np.log(work, out=work)
        cv2.scaleAdd(work, 0.5 / math.log(RUNG_RATIO), self._first_rung, work)
        return cv2.remap(self._ladder, work, self._rows, cv2.INTER_LINEAR)


def _blurred(reflectance: np.ndarray, sigma_px: float) -> np.ndarray:
    shrink = 2 ** max(int(math.log2(sigma_px / 1.5)), 0)  # a wide blur needs few pixels
    small = cv2.resize(
        reflectance, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA
    )
    small = cv2.GaussianBlur(small, (0, 0), sigma_px / shrink)
    return cv2.convertScaleAbs(cv2.resize(small, reflectance.shape[::-1]), alpha=255)
