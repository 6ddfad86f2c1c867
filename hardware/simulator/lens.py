"""Defocus that varies by pixel, fast enough for live view.

The specimen is blurred once, by a ladder of Gaussians. Each pixel of a picture is then read from
between the two rungs that match its distance from the focus.

Relief on bare metal shifts only the light's phase. By the transport-of-intensity equation it shows
in proportion to the defocus, with its sign, until the blur takes it away. It has a second ladder.
"""

import math
from functools import partial

import cv2
import numpy as np

from hardware.simulator.specimens import Specimen

SHARPEST_PX = 0.8  # sigma of the blur in focus
DOUBLING_UM = 1.2  # the defocus at which the blur covers twice the area
# A focus curve has a kink at each rung, which no real lens gives and which would bias the heights.
# So the rungs crowd near focus: rung n blurs 1 / (1 - n / _ENDLESS_RUNG)² times as wide as rung 0.
RUNGS, _ENDLESS_RUNG = 13, 14  # up to a blur of 39 px, which leaves no detail
_PHASE_RUNGS = 10  # 9 µm from focus, relief is blurred to about the noise; then it fades to nothing
_RESIZING_VARIANCE = 0.25  # of the blur from shrinking and enlarging, in the small picture's pixels
_ZERO = 128  # of phase contrast, in 8 bits
_STRIP_ROWS = 64  # so that the work on a strip stays in the processor's cache


class Lens:
    def __init__(self, specimen: Specimen) -> None:
        rows, columns = specimen.reflectance.shape
        widths = [(1 - n / _ENDLESS_RUNG) ** -2 for n in range(RUNGS)]
        # A long exposure would show the steps of 8 bits, which are otherwise quicker.
        self._depth = cv2.CV_32F if specimen.is_dark else cv2.CV_8U
        blurred = partial(_blurred, depth=self._depth)
        rungs = [blurred(specimen.reflectance, SHARPEST_PX * width) for width in widths]
        self.sharp = rungs[0]  # 0..255: every pixel in focus, without noise
        # A pixel's rungs lie side by side, so that one remap both picks and blends them.
        self._ladder = cv2.merge(rungs).reshape(rows, columns * RUNGS)
        self._phase_ladder = None
        if (phase := specimen.phase_contrast) is not None:
            # The defocus is DOUBLING_UM * width * a signed share. A rung holds all but that share.
            rungs = [
                blurred(phase, SHARPEST_PX * width, DOUBLING_UM * width, _ZERO)
                for width in widths[:_PHASE_RUNGS]
            ]
            rungs += [np.full_like(self.sharp, _ZERO)] * (RUNGS - _PHASE_RUNGS)
            self._phase_ladder = cv2.merge(rungs).reshape(self._ladder.shape)
        grid = np.mgrid[:_STRIP_ROWS, : columns * RUNGS : RUNGS]
        self._rows, self._first_rung = grid.astype(np.float32)
        self._height = specimen.height_um / np.float32(DOUBLING_UM)

    def picture(self, focus_um: float) -> np.ndarray:
        tops = range(0, len(self.sharp), _STRIP_ROWS)
        return np.vstack([self._strip(slice(top, top + _STRIP_ROWS), focus_um) for top in tops])

    def _strip(self, strip: slice, focus_um: float) -> np.ndarray:
        defocus = self._height[strip] - np.float32(focus_um / DOUBLING_UM)
        width = np.sqrt(defocus * defocus + 1)  # the blur's, as a multiple of that in focus
        rung = np.minimum(_ENDLESS_RUNG - _ENDLESS_RUNG / np.sqrt(width), RUNGS - 1)
        rows, first_rung = self._rows[: len(rung)], self._first_rung[: len(rung)]
        columns = first_rung + rung
        picture = cv2.remap(self._ladder[strip], columns, rows, cv2.INTER_LINEAR)
        if self._phase_ladder is None or rung.min() > _PHASE_RUNGS:
            return picture
        phase = cv2.remap(self._phase_ladder[strip], columns, rows, cv2.INTER_LINEAR)
        relief = (phase - np.float32(_ZERO)) * (defocus / width)
        return cv2.add(picture, relief, dtype=self._depth)


def _blurred(
    values: np.ndarray, sigma_px: float, gain: float = 1, zero: int = 0, *, depth: int
) -> np.ndarray:
    """On the scale of 8 bits, where `zero` stands for 0."""
    shrink = 2 ** max(int(math.log2(sigma_px / 1.5)), 0)  # a wide blur needs few pixels
    small = cv2.resize(values, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    variance = (sigma_px / shrink) ** 2 - (_RESIZING_VARIANCE if shrink > 1 else 0)
    small = cv2.GaussianBlur(small, (0, 0), math.sqrt(variance))
    whole = cv2.resize(small, values.shape[::-1])
    if depth == cv2.CV_32F:
        return whole * np.float32(255 * gain) + zero
    return cv2.convertScaleAbs(whole, alpha=255 * gain, beta=zero)
