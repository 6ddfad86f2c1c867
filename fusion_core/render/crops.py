"""Where to look first: an edge, the deepest area and a flat area."""

import math

import cv2
import numpy as np

from fusion_core.imaging.inpaint import inpaint
from fusion_core.imaging.pixels import luminance, workable
from fusion_core.model.annotations import DEEPEST, Crop
from fusion_core.model.region import Region
from fusion_core.model.result import Result

SIDES_PER_PICTURE = 11  # a crop of the station's frame is then 133 pixels
MIN_SIDE_PX, MAX_SIDE_PX = 64, 256  # naming a defect needs the first; previews grow slow
SMALLEST_SIDE_PX = 16  # that of the smallest frame
SAMPLES_PER_SIDE = 8  # of a crop; the search needs no finer maps
MOST_SAMPLES = 2_000_000  # of a mosaic, so that the search takes well under a second
AVAILABLE_BONUS = 9  # four times the highest score, so that boxes overlap only if they must
SCALE_BAR_AVAILABILITY = 0.98  # costs a place there 0.18 of its score


def crop_at(row: float, column: float, shape: tuple[int, ...]) -> Region:
    """A box of the usual size around a point, moved inside the picture."""
    side = _side(shape)
    top = int(np.clip(row - side / 2, 0, shape[0] - side))
    left = int(np.clip(column - side / 2, 0, shape[1] - side))
    return Region(top, left, top + side, left + side)


def suggest_crops(result: Result) -> list[Crop]:
    """Three boxes, each the best by its own score of those that the earlier ones leave free."""
    shape = result.shape
    stride = max(_side(shape) // SAMPLES_PER_SIDE, 1)
    level = stride.bit_length() - 1
    if result.mosaic:
        while math.prod(shape) > MOST_SAMPLES * 4**level:
            level += 1
        stride = 2**level
    box = max(_side(shape) // stride, 2)

    def sampled(name: str) -> np.ndarray:
        raster = result.raster(name)  # a mosaic has its coarse levels on disk
        return raster.read(level=level) if result.mosaic else raster.read()[::stride, ::stride]

    def mean(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values.astype(np.float32, copy=False), (box, box))

    def deviation(values: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(mean(values**2) - mean(values) ** 2, 0))

    grey = luminance(workable(sampled("image").copy())).astype(np.float32)
    # With no heights, brightness stands in for them.
    height = sampled("height") if result.has_heights else grey
    lowest, flat = (DEEPEST, "Flat") if result.has_heights else ("Darkest", "Even")
    measured = np.isfinite(height)
    height = inpaint(height, measured)
    relief, contrast = deviation(height), deviation(cv2.blur(grey - grey.mean(), (3, 3)))
    availability = np.zeros(height.shape, np.float32)
    availability[box // 2 : -(box // 2), box // 2 : -(box // 2)] = 1
    rows, columns = height.shape
    scale_bar_corner = np.s_[-rows // 6 :, -columns * 2 // 5 :]
    availability[scale_bar_corner] *= SCALE_BAR_AVAILABILITY
    scores = {
        lowest: _normalised(-mean(height)) + _normalised(mean(measured)),
        "Edge": _normalised(relief) + _normalised(contrast),
        flat: _normalised(-relief) + _normalised(mean(measured)) + _normalised(mean(height)) / 4,
    }
    crops = {}
    for name, score in scores.items():
        row, column = divmod(int(np.argmax(score + AVAILABLE_BONUS * availability)), score.shape[1])
        crops[name] = Crop(name, crop_at(row * stride, column * stride, shape))
        availability[max(row - box, 0) : row + box, max(column - box, 0) : column + box] /= 2
    return [crops[name] for name in ("Edge", lowest, flat)]


def _side(shape: tuple[int, ...]) -> int:
    shorter = min(shape[:2])
    usual = int(np.clip(shorter // SIDES_PER_PICTURE, MIN_SIDE_PX, MAX_SIDE_PX))
    return min(usual, max(shorter // 2, SMALLEST_SIDE_PX))


def _normalised(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / (np.ptp(values) + 1e-9)
