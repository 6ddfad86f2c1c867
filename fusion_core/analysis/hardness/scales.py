"""The picture at ever smaller sizes, so that every indent can be seen at about the same size."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

STEP = math.sqrt(2)  # from one size to the next
SMALLEST_PX = 16  # a side; less cannot hold an indent
SMOOTHING_PX = 0.8  # against noise, and the blocks of a JPEG


@dataclass(frozen=True, eq=False)
class Level:
    reduction: float
    grey: np.ndarray
    shown: np.ndarray  # uint8: 1 on the specimen

    def grey_at(self, places: np.ndarray) -> np.ndarray:
        """At (row, column) points of the full picture."""
        return self._sampled(self.grey, places, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)

    def shows(self, places: np.ndarray) -> np.ndarray:
        return self._sampled(self.shown, places, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT) > 0

    def _sampled(self, values: np.ndarray, places: np.ndarray, how: int, border: int) -> np.ndarray:
        x_y = ((places[..., ::-1] + 0.5) / self.reduction - 0.5).astype(np.float32)
        sampled = cv2.remap(values, x_y.reshape(1, -1, 2), None, how, borderMode=border)
        return sampled.reshape(places.shape[:-1])


class Scales:
    def __init__(self, grey: np.ndarray, shown: np.ndarray) -> None:
        mask = shown.astype(np.uint8)
        self.levels = [Level(1, _smoothed(grey), mask)]
        sharp = [grey]
        while min(sharp[-1].shape) >= STEP * SMALLEST_PX:
            # Halving is quick and exact, so only the first step is an odd one.
            source, factor = (sharp[-2], 0.5) if len(sharp) > 1 else (grey, 1 / STEP)
            how = cv2.INTER_AREA if len(sharp) > 1 else cv2.INTER_LINEAR
            sharp.append(cv2.resize(source, None, fx=factor, fy=factor, interpolation=how))
            reduced = cv2.resize(mask, sharp[-1].shape[::-1], interpolation=cv2.INTER_NEAREST)
            self.levels.append(Level(STEP ** len(self.levels), _smoothed(sharp[-1]), reduced))

    def showing(self, size: float, wanted_px: float) -> Level:
        """The level on which `size` is nearest to `wanted_px`."""
        steps = round(math.log(size / wanted_px, STEP))
        return self.levels[min(max(steps, 0), len(self.levels) - 1)]


def _smoothed(grey: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(grey, (5, 5), SMOOTHING_PX)
