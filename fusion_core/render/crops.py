"""Where to look first: an edge, the deepest area and a flat area."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging.cells import fill
from fusion_core.imaging.pixels import luminance, workable
from fusion_core.model.region import Region
from fusion_core.model.result import Result


class Crop(NamedTuple):
    name: str
    region: Region


def crop_at(row: float, column: float, shape: tuple[int, ...]) -> Region:
    """A box of the usual size around a point, moved inside the picture."""
    side = _side(shape)
    top = int(np.clip(row - side / 2, 0, shape[0] - side))
    left = int(np.clip(column - side / 2, 0, shape[1] - side))
    return Region(top, left, top + side, left + side)


def suggest_crops(result: Result) -> list[Crop]:
    shape = result.height.shape
    stride = max(_side(shape) // 8, 1)
    box = _side(shape) // stride

    def mean(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values.astype(np.float32, copy=False), (box, box))

    def deviation(values: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(mean(values**2) - mean(values) ** 2, 0))

    height = result.height[::stride, ::stride]
    measured = np.isfinite(height)
    height = fill(height, measured)
    grey = luminance(workable(result.image[::stride, ::stride].copy())).astype(np.float32)
    relief, contrast = deviation(height), deviation(cv2.blur(grey - grey.mean(), (3, 3)))
    free = np.zeros(height.shape, np.float32)
    free[box // 2 : -(box // 2), box // 2 : -(box // 2)] = 1
    free[-len(free) // 6 :, -len(free.T) * 2 // 5 :] *= 0.98  # rather not under the scale bar
    wishes = {
        "Deepest": _rank(-mean(height)) + _rank(mean(measured)),
        "Edge": _rank(relief) + _rank(contrast),
        "Flat": _rank(-relief) + _rank(mean(measured)) + _rank(mean(height)) / 4,
    }
    crops = {}
    for name, score in wishes.items():
        row, column = divmod(int(np.argmax(score + 9 * free)), score.shape[1])
        crops[name] = Crop(name, crop_at(row * stride, column * stride, shape))
        free[max(row - box, 0) : row + box, max(column - box, 0) : column + box] /= 2
    return [crops[name] for name in ("Edge", "Deepest", "Flat")]


def _side(shape: tuple[int, ...]) -> int:
    shorter = min(shape[:2])
    return min(int(np.clip(shorter // 11, 64, 256)), max(shorter // 2, 16))


def _rank(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / (np.ptp(values) + 1e-9)
