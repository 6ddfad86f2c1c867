"""Q_CB: local contrast as the eye weighs it (Chen and Blum 2009). It runs from 0 to 1.

At each pixel, the smaller of a source's and the fused picture's contrast is divided by the larger,
and the sources count by their squared contrast. The eye's filter is tied to the picture's size, so
a crop's score is not the whole picture's. Constants are those of Yu Liu's 2020 evaluation code.
"""

import numpy as np

from fusion_core.metrics.contract import Metric, filtered, min_over_max, stretch
from fusion_core.model.progress import CancelCheck

NEARLY_ZERO = 1e-100  # keeps blank areas from dividing by zero
CYCLES_PER_UNIT = 15  # cycles across the picture, for each unit of the eye's frequencies
# The eye's sensitivity is a difference of two Gaussians of frequency.
PASS_WIDTH, STOP_WIDTH, STOP_DEPTH = 15.3870, 1.3456, 0.7622
CENTRE_SIGMA_PX, SURROUND_SIGMA_PX, KERNEL_RADIUS_PX = 2, 4, 15
MASKING = 1e-4  # a squared contrast below this is hardly seen


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    offsets = np.arange(-KERNEL_RADIUS_PX, KERNEL_RADIUS_PX + 1)
    gaussian = np.exp(-(offsets**2) / (2 * sigma**2)) / (sigma * np.sqrt(2 * np.pi))
    return filtered(image, gaussian, gaussian)


def _describe(grey: np.ndarray, check_cancel: CancelCheck) -> np.ndarray:
    from scipy import fft  # slow to load, and the window starts without it

    rows, columns = grey.shape
    down, across = fft.fftfreq(rows, 1 / rows), fft.rfftfreq(columns, 1 / columns)
    squared = (down[:, None] ** 2 + across**2) / CYCLES_PER_UNIT**2
    sensitivity = np.exp(-squared / PASS_WIDTH**2) - STOP_DEPTH * np.exp(-squared / STOP_WIDTH**2)
    perceived = fft.irfft2(fft.rfft2(stretch(grey)) * sensitivity, grey.shape)
    check_cancel()
    centre, surround = _blurred(perceived, CENTRE_SIGMA_PX), _blurred(perceived, SURROUND_SIGMA_PX)
    contrast = np.abs(centre / (surround + NEARLY_ZERO) - 1)
    square = contrast * contrast
    return square * contrast / (square + MASKING) + NEARLY_ZERO


class _Accumulator:
    def __init__(self, fused: np.ndarray) -> None:
        self._fused = fused
        self._kept, self._total = np.zeros((2, *fused.shape))

    def add(self, source: np.ndarray) -> None:
        saliency = source * source
        self._kept += saliency * min_over_max(source, self._fused)
        self._total += saliency

    def value(self) -> float:
        return float(np.mean(self._kept / self._total))


Q_CB = Metric("Q_CB", "visible contrast", _describe, _Accumulator)
