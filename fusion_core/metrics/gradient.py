"""Q_G, also called Q_AB/F: edges carried over (Xydeas and Petrović 2000).

It is the mean, weighted by each source's edge strength, of how well strength and direction are
kept. It runs from 0 to 0.975, for a perfect copy. The picture's border counts as an edge.
Constants are those of Yu Liu's 2020 evaluation code.
"""

from typing import NamedTuple

import numpy as np

from fusion_core.metrics.contract import Metric, gradients, min_over_max
from fusion_core.model.progress import CancelCheck


class _Sigmoid(NamedTuple):
    """From a measure of agreement to the share of it that the eye takes for kept."""

    gain: float
    steepness: float
    midpoint: float

    def __call__(self, agreement: np.ndarray) -> np.ndarray:
        return self.gain / (1 + np.exp(-self.steepness * (agreement - self.midpoint)))


STRENGTH_KEPT, DIRECTION_KEPT = _Sigmoid(0.9994, 15, 0.5), _Sigmoid(0.9879, 22, 0.8)
SOBEL = (1, 2, 1)
NEARLY_ZERO = np.float32(1e-5)  # stands in for a gradient of 0


class _Edges(NamedTuple):
    strength: np.ndarray
    angle: np.ndarray


def _describe(grey: np.ndarray, check_cancel: CancelCheck) -> _Edges:
    across, down = gradients(grey.astype(np.float32), SOBEL)
    strength = np.maximum(np.sqrt(across * across + down * down), NEARLY_ZERO)
    return _Edges(strength, np.arctan(down / np.where(across == 0, NEARLY_ZERO, across)))


class _Accumulator:
    def __init__(self, fused: _Edges) -> None:
        self._fused = fused
        self._kept = self._total = 0.0

    def add(self, source: _Edges) -> None:
        strength = min_over_max(source.strength, self._fused.strength)
        direction = 1 - np.abs(source.angle - self._fused.angle) / (np.pi / 2)
        kept = STRENGTH_KEPT(strength) * DIRECTION_KEPT(direction)
        self._kept += float((kept * source.strength).sum())
        self._total += float(source.strength.sum())

    def value(self) -> float:
        return self._kept / self._total


Q_G = Metric("Q_G", "edges kept", _describe, _Accumulator)
