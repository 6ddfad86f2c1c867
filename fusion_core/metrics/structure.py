"""The structural metrics: SSIM (Wang et al. 2004), and Q_S and Q_E (Piella and Heijmans 2003).

Each is a mean over windows of the structural similarity to the sources, from -1 to 1. SSIM counts
all sources alike, so it rewards blur. Q_S counts them by their variance. Q_E also counts windows by
theirs, and multiplies the scores of the pictures and of their edges. A picture smaller than a
window scores NaN.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.metrics.contract import Metric, filtered, gradients
from fusion_core.model.progress import CancelCheck


class _Window(NamedTuple):
    weights: np.ndarray
    mean_floor: float  # SSIM's C1
    variance_floor: float  # and its C2

    def mean(self, image: np.ndarray) -> np.ndarray:
        """Over every window that lies wholly inside the picture."""
        size = len(self.weights)
        inside = np.s_[size // 2 : -((size - 1) // 2)]
        return filtered(image, self.weights, self.weights)[inside, inside]


# Wang's published values, and those of Yu Liu's 2020 evaluation code for Piella's metrics.
WANG = _Window(cv2.getGaussianKernel(11, 1.5), (0.01 * 255) ** 2, (0.03 * 255) ** 2)
PIELLA = _Window(np.full(8, 1 / 8), (1e-6 * 255) ** 2, (1e-6 * 255) ** 2)
PREWITT = (1, 1, 1)
FLAT_WINDOW_WEIGHT = 0.5  # that code's, where no source has any variance


class _Moments:
    def __init__(self, image: np.ndarray, window: _Window) -> None:
        self.image, self.window = image.astype(np.float64), window
        self.mean = window.mean(self.image)
        self.variance = window.mean(self.image**2) - self.mean**2

    def similarity(self, other: _Moments) -> np.ndarray:
        _, c1, c2 = self.window
        product = self.mean * other.mean
        covariance = self.window.mean(self.image * other.image) - product
        brightness = (2 * product + c1) / (self.mean**2 + other.mean**2 + c1)
        return brightness * (2 * covariance + c2) / (self.variance + other.variance + c2)


def _mean(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    return float(np.average(values, weights=weights)) if values.size else math.nan


class _Ssim:
    def __init__(self, fused: _Moments) -> None:
        self._fused = fused
        self._scores: list[float] = []

    def add(self, source: _Moments) -> None:
        self._scores.append(_mean(source.similarity(self._fused)))

    def value(self) -> float:
        return float(np.mean(self._scores))


class _Piella:
    """In each window, the sources count in proportion to their variance."""

    def __init__(self, fused: _Moments) -> None:
        self._fused = fused
        self._similar, self._total, self._largest = np.zeros((3, *fused.mean.shape))

    def add(self, source: _Moments) -> None:
        variance = np.maximum(source.variance, 1e-30)  # where all are flat, all count alike
        self._similar += variance * source.similarity(self._fused)
        self._total += variance
        np.maximum(self._largest, source.variance, out=self._largest)

    def value(self) -> float:
        return _mean(self._similar / self._total)

    def weighted_value(self) -> float:
        """Q_W: windows count in proportion to their largest variance."""
        return _mean(
            self._similar / self._total,
            np.where(self._largest > 0, self._largest, FLAT_WINDOW_WEIGHT),
        )


def _with_edges(grey: np.ndarray, check_cancel: CancelCheck) -> tuple[_Moments, ...]:
    edges = cv2.magnitude(*gradients(grey.astype(np.float64), PREWITT))
    return _Moments(grey, PIELLA), _Moments(edges, PIELLA)


class _EdgePiella:
    def __init__(self, fused: tuple[_Moments, ...]) -> None:
        self._accumulators = [_Piella(moments) for moments in fused]

    def add(self, source: tuple[_Moments, ...]) -> None:
        for accumulator, moments in zip(self._accumulators, source, strict=True):
            accumulator.add(moments)

    def value(self) -> float:
        return math.prod(accumulator.weighted_value() for accumulator in self._accumulators)


Q_S = Metric(
    "Q_S",
    "local structure",
    lambda grey, check_cancel: _Moments(grey, PIELLA),
    _Piella,
)
Q_E = Metric("Q_E", "structure at edges", _with_edges, _EdgePiella)
SSIM = Metric(
    "SSIM",
    "likeness to all, blur too",
    lambda grey, check_cancel: _Moments(grey, WANG),
    _Ssim,
)
