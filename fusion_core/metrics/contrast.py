"""Q_CB: local contrast as the eye weighs it (Chen and Blum 2009)."""

import numpy as np
from scipy import fft

from fusion_core.metrics.contract import Metric, Tick, filtered, likeness, stretch

NEARLY_ZERO = 1e-100  # keeps blank areas from dividing by zero


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    bell = np.exp(-(np.arange(-15, 16) ** 2) / (2 * sigma**2)) / (sigma * np.sqrt(2 * np.pi))
    return filtered(image, bell, bell)


def _describe(grey: np.ndarray, tick: Tick) -> np.ndarray:
    rows, columns = grey.shape
    down, across = fft.fftfreq(rows, 1 / rows), fft.rfftfreq(columns, 1 / columns)
    squared = (down[:, None] ** 2 + across**2) / 15**2
    sensitivity = np.exp(-squared / 15.3870**2) - 0.7622 * np.exp(-squared / 1.3456**2)
    seen = fft.irfft2(fft.rfft2(stretch(grey)) * sensitivity, grey.shape)
    tick()
    contrast = np.abs(_blurred(seen, 2) / (_blurred(seen, 4) + NEARLY_ZERO) - 1)
    square = contrast * contrast
    return square * contrast / (square + 1e-4) + NEARLY_ZERO


class _Tally:
    def __init__(self, fused: np.ndarray) -> None:
        self._fused = fused
        self._kept, self._total = np.zeros((2, *fused.shape))

    def add(self, source: np.ndarray) -> None:
        saliency = source * source
        self._kept += saliency * likeness(source, self._fused)
        self._total += saliency

    def value(self) -> float:
        return float(np.mean(self._kept / self._total))


Q_CB = Metric("Q_CB", "visible contrast", _describe, _Tally)
