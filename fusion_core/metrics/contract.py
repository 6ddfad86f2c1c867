"""What a metric is, and the pieces that several share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import cv2
import numpy as np

from fusion_core.model.progress import CancelCheck


class Accumulator(Protocol):
    """One fused picture's score, gathered a source at a time so that memory stays bounded."""

    def add(self, source: Any) -> None: ...

    def value(self) -> float: ...


@dataclass(frozen=True)
class Metric:
    label: str
    rewards: str  # a few words for the people who read the score
    describe: Callable[[np.ndarray, CancelCheck], Any]  # 8-bit grey to what is compared
    accumulator: Callable[[Any], Accumulator]  # is given the fused picture's description


def stretch(grey: np.ndarray) -> np.ndarray:
    """The picture spread over 0..255, with halves rounded up as in the reference code."""
    low, high = int(grey.min()), int(grey.max())
    table = np.floor(255 * ((np.arange(256) - low) / max(high - low, 1)) + 0.5)
    return cv2.LUT(grey, table.clip(0, 255).astype(np.uint8))


def filtered(image: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """A separable correlation, with zeros outside the picture."""
    return cv2.sepFilter2D(image, -1, across, down, borderType=cv2.BORDER_CONSTANT)


def gradients(image: np.ndarray, smoothing: tuple[int, int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Unnormalised 3 x 3 differences to the right and downwards."""
    difference, smooth = np.array([-1.0, 0.0, 1.0]), np.array(smoothing, float)
    return filtered(image, difference, smooth), filtered(image, smooth, difference)


def min_over_max(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The smaller of two positive maps over the larger."""
    return np.minimum(one, other) / np.maximum(one, other)
