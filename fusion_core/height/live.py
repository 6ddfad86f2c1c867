"""The all-in-focus picture that builds up during a capture."""

import cv2
import numpy as np

from fusion_core.height.scan import Scan


class LiveFusion:
    """Takes frames as they arrive. Give its `scan` to `Fusion`, which then skips its first pass."""

    def __init__(self, flat: np.ndarray | None = None) -> None:
        self.scan = Scan(flat)

    def add(self, frame: np.ndarray) -> None:
        self.scan.add(frame)
        energy = cv2.GaussianBlur(self.scan.energy[len(self.scan) - 1], (0, 0), 1.5)
        if len(self.scan) == 1:
            self._picture, self._best = frame.copy(), energy
            return
        take = energy > self._best
        np.maximum(self._best, energy, out=self._best)
        mask = cv2.resize(take.view(np.uint8), frame.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        cv2.copyTo(frame, mask, self._picture)

    def preview(self) -> np.ndarray:
        """A copy, in the frames' size and type."""
        return self._picture.copy()
