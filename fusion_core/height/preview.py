"""The all-in-focus picture that builds up during a capture."""

from collections.abc import Container

import cv2
import numpy as np

from fusion_core.height.focus_measure import from_log, instant_envelope
from fusion_core.height.scan import Scan
from fusion_core.imaging.smoothing import blur

_POOLING_CELLS = 1.5  # the preview has no smoothing afterwards, so it pools more than the result
_NOISE_OVER_LOWEST = 1.5  # the lowest of many noisy energies lies about this far below their mean


class LiveFusion:
    """Takes frames as they arrive. Give its `scan` to `Fusion`, which then skips its first pass.

    A frame is judged once the next has come, since the change along Z needs both neighbours.
    """

    def __init__(
        self, spread: float, flat: np.ndarray | None = None, jumps: Container[int] = ()
    ) -> None:
        """`spread` is about the depth of field, in frames. Only the preview depends on it.

        `jumps` has, by the time they come, the frames whose focus is far from the one before.
        """
        self._jumps = jumps
        self.scan = Scan(flat)
        self._spread = spread
        self._waiting = np.empty(0)

    def add(self, frame: np.ndarray) -> None:
        self.scan.add(frame)
        newest = len(self.scan) - 1
        if newest == 0:
            self._picture = frame.copy()
            self._contrast = self._pooled_contrast(0)
            self._change = np.zeros_like(self._contrast)
            self._lowest_change = np.full_like(self._contrast, np.inf)
        elif newest > 1:
            change = blur(from_log(self.scan.change[-1]), _POOLING_CELLS)
            is_slope = newest not in self._jumps and newest - 1 not in self._jumps
            contrast = self._pooled_contrast(newest - 1)
            self._offer(self._waiting, contrast, self._above_noise(change) * is_slope)
        self._waiting = frame

    def preview(self) -> np.ndarray:
        """A copy, in the frames' size and type."""
        return self._picture.copy()

    def _pooled_contrast(self, index: int) -> np.ndarray:
        return blur(from_log(self.scan.contrast[index]), _POOLING_CELLS)

    def _above_noise(self, change: np.ndarray) -> np.ndarray:
        np.minimum(self._lowest_change, change, out=self._lowest_change)
        return np.maximum(change - _NOISE_OVER_LOWEST * self._lowest_change, 0)

    def _offer(self, frame: np.ndarray, contrast: np.ndarray, change: np.ndarray) -> None:
        """Take the cells in which `frame` is nearer to focus than the best so far."""
        best = instant_envelope(self._contrast, self._change, self._spread)
        is_better = instant_envelope(contrast, change, self._spread) > best
        np.copyto(self._contrast, contrast, where=is_better)
        np.copyto(self._change, change, where=is_better)
        size = frame.shape[1::-1]
        mask = cv2.resize(is_better.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
        cv2.copyTo(frame, mask, self._picture)
