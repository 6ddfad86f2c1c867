"""Q_NMI: normalised mutual information (Hossny, Nahavandi and Creighton 2008).

It is 4 times the mean over sources of MI(X, F) / (H(X) + H(F)), from 0 to 2. It rewards copied
pixels, so a plain copy of one source beats a good fusion.
"""

import math

import numpy as np

from fusion_core.metrics.contract import Metric, stretch


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


class _Accumulator:
    def __init__(self, fused: np.ndarray) -> None:
        self._histogram_rows = fused.astype(np.uint16) * 256
        self._shares: list[float] = []

    def add(self, source: np.ndarray) -> None:
        joint = np.bincount((self._histogram_rows + source).ravel(), minlength=256**2).reshape(
            256, 256
        )
        separate_entropies = _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1))
        self._shares.append(
            1 - _entropy(joint) / separate_entropies if separate_entropies else math.nan
        )

    def value(self) -> float:
        return 4 * float(np.mean(self._shares))


Q_NMI = Metric(
    "Q_NMI", "copied pixels, sharp or not", lambda grey, check_cancel: stretch(grey), _Accumulator
)
