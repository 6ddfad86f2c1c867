"""Each cell's focus curve, as one map a frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from fusion_core.imaging.cells import CELL_PX
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress

_SAMPLES_A_SIDE = 40
_SURE = 7.0  # standard deviations
_SCATTER = 0.22  # of a cell's log energy where there is only noise; the pooling alone sets it


@dataclass(frozen=True, eq=False)
class Curves:
    energy: Planes
    steps: np.ndarray
    gains: np.ndarray
    motion: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.energy)

    @cached_property
    def width(self) -> float:
        """How many frames from a typical peak its log energy has fallen by a half.

        For a Gaussian curve that is the standard deviation.
        """
        stride = max(min(self.energy[0].shape) // _SAMPLES_A_SIDE, 1)
        cube = np.stack([self._plane(k)[::stride, ::stride].ravel() for k in range(len(self))])
        prominence = cube.max(axis=0) - np.median(cube, axis=0)
        cube = cube[:, prominence >= np.quantile(prominence, 0.7)]
        peak, cells = cube.argmax(axis=0), np.arange(cube.shape[1])
        padded = np.pad(cube, ((1, 1), (0, 0)), constant_values=np.nan)
        enough = min(
            1.0, float(np.median(prominence[prominence >= np.quantile(prominence, 0.7)])) / 2
        )
        fallen = 0.0
        for away in range(1, len(self) // 2 + 1):
            sides = padded[np.clip([peak + 1 - away, peak + 1 + away], 0, len(self) + 1), cells]
            fall = (cube[peak, cells] - sides)[np.isfinite(sides)]
            before, fallen = fallen, float(np.median(fall))
            if fallen >= enough > 0:
                roots = np.sqrt([before, fallen])
                return float(np.interp(np.sqrt(enough), roots, [away - 1, away]) / np.sqrt(2))
        return max(len(self) / 3, 0.5)

    @property
    def shoulder(self) -> int:
        """How many frames from a real peak its curve has clearly fallen."""
        return int(np.clip(round(3 * self.width), 2, 30))

    @cached_property
    def spacing(self) -> float:
        return float(np.median(np.diff(self.steps)))

    @property
    def tolerance(self) -> float:
        """Two positions further apart than this, in steps, are not the same focus."""
        return max(self.width, 0.9) * self.spacing

    @cached_property
    def _kernel(self) -> np.ndarray:
        """Smoothing along Z, as much as the curves can take without changing shape."""
        sigma = min(0.45 * self.width, len(self) / 16, 6)
        offsets = np.arange(-int(2 * sigma), int(2 * sigma) + 1)
        kernel = np.exp(-0.5 * (offsets / sigma) ** 2)
        return kernel / kernel.sum()

    @property
    def least_prominence(self) -> float:
        """What a cell's peak needs, not to be chance."""
        return _SURE * _SCATTER * float(np.linalg.norm(self._kernel))

    def planes(self, progress: Progress) -> Iterator[np.ndarray]:
        """Log energy in the result's geometry, smoothed along Z."""
        reach = len(self._kernel) // 2
        plane = lru_cache(len(self._kernel))(self._aligned)
        for index in range(len(self)):
            progress(index / len(self), "Finding heights")
            near = np.arange(max(index - reach, 0), min(index + reach + 1, len(self)))
            weights = self._kernel[near - index + reach]
            weights = weights / weights.sum()
            total = plane(int(near[0])) * np.float32(weights[0])
            for k, weight in zip(near[1:].tolist(), weights[1:], strict=True):
                cv2.scaleAdd(plane(k), weight, total, total)
            yield total

    def at(self, position: np.ndarray, maps: Callable[[int], np.ndarray]) -> np.ndarray:
        """Each cell's value in the map of the frame that is nearest to its `position`."""
        halfway = (self.steps[1:] + self.steps[:-1]) / 2
        nearest = np.searchsorted(halfway, position).astype(np.uint16)
        values = np.empty(position.shape, np.float32)
        for index in np.unique(nearest).tolist():
            plane = self.warped(maps(index), index, cv2.BORDER_REPLICATE)
            cv2.copyTo(plane, (nearest == index).view(np.uint8), values)
        return values

    def _plane(self, index: int) -> np.ndarray:
        plane, gain = self.energy[index], self.gains[index]
        return plane if gain == 1 else plane + 2 * np.log(gain)

    def _aligned(self, index: int) -> np.ndarray:
        return self.warped(self._plane(index), index, cv2.BORDER_REPLICATE)

    def warped(self, plane: np.ndarray, index: int, border: int) -> np.ndarray:
        """A map of one frame's cells, in the result's geometry."""
        if self.motion is None:
            return plane
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = self.motion[index] / (1, 1, CELL_PX)
        return cv2.warpAffine(plane, matrix, plane.shape[::-1], flags=flags, borderMode=border)
