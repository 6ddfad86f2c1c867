"""Focus is judged on a grid of cells. Cell (i, j) is centred on pixel (4i, 4j)."""

import cv2
import numpy as np

from fusion_core.region import Region

CELL_PX = 4


def to_pixels(cells: np.ndarray, region: Region, how: int = cv2.INTER_LINEAR) -> np.ndarray:
    """A map of cells, interpolated at the pixels of `region`."""
    to_cell = np.array([[1, 0, region.left], [0, 1, region.top]]) / CELL_PX
    return cv2.warpAffine(
        cells,
        to_cell,
        region.shape[::-1],
        flags=how | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def square(radius: int) -> np.ndarray:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)


def spread(mask: np.ndarray, radius: int) -> np.ndarray:
    """Where the mask is true within `radius`."""
    return cv2.dilate(mask.view(np.uint8), square(radius)).view(bool)


def fill(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Continue the known values smoothly over the rest."""
    weight = known.astype(np.float32)
    return np.where(known, values, _pull(np.where(known, values, np.float32(0)), weight))


def _pull(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if max(weight.shape) <= 2:
        return np.full_like(weighted, weighted.sum() / max(weight.sum(), 1e-20))
    wider = cv2.pyrUp(_pull(cv2.pyrDown(weighted), cv2.pyrDown(weight)), dstsize=weight.shape[::-1])
    lack = np.maximum(0.25 - weight, 0)
    return (weighted + lack * wider) / (weight + lack)
