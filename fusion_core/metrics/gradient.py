"""Q_G, also called Q_AB/F: edges carried over (Xydeas and Petrović 2000)."""

from typing import NamedTuple

import numpy as np

from fusion_core.metrics.contract import Metric, Tick, gradients, likeness

NEARLY_ZERO = np.float32(1e-5)


class _Edges(NamedTuple):
    strength: np.ndarray
    angle: np.ndarray


def _describe(grey: np.ndarray, tick: Tick) -> _Edges:
    across, down = gradients(grey.astype(np.float32), (1, 2, 1))
    strength = np.maximum(np.sqrt(across * across + down * down), NEARLY_ZERO)
    return _Edges(strength, np.arctan(down / np.where(across == 0, NEARLY_ZERO, across)))


class _Tally:
    def __init__(self, fused: _Edges) -> None:
        self._fused = fused
        self._kept = self._total = 0.0

    def add(self, source: _Edges) -> None:
        strength = likeness(source.strength, self._fused.strength)
        direction = 1 - np.abs(source.angle - self._fused.angle) / (np.pi / 2)
        kept = 0.9994 / (1 + np.exp(-15 * (strength - 0.5)))
        kept *= 0.9879 / (1 + np.exp(-22 * (direction - 0.8)))
        self._kept += float((kept * source.strength).sum())
        self._total += float(source.strength.sum())

    def value(self) -> float:
        return self._kept / self._total


Q_G = Metric("Q_G", "edges kept", _describe, _Tally)
