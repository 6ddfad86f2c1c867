"""Focus is judged on a grid of cells. Cell (i, j) is centred on pixel (4i, 4j)."""

import cv2
import numpy as np

from fusion_core.model.region import Region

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


def without_specks(mask: np.ndarray) -> np.ndarray:
    """Islands of a few cells are chance."""
    _, labels, sizes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask & (sizes[:, cv2.CC_STAT_AREA] >= min(8, mask.size))[labels]


def local_planes(values: np.ndarray, weight: np.ndarray, sigma: float) -> tuple[np.ndarray, ...]:
    """Fit a plane around each cell; return its value there, and the RMS of what it misses."""
    along = np.arange(-int(3 * sigma), int(3 * sigma) + 1) / sigma
    kernels = [np.exp(-(along**2) / 2) * along**power for power in range(3)]

    def moment(plane: np.ndarray, of_x: int, of_y: int) -> np.ndarray:
        return cv2.sepFilter2D(plane, -1, kernels[of_x], kernels[of_y], borderType=0)

    weight = weight.astype(float)
    total, weighted = moment(weight, 0, 0) + 1e-12, weight * values
    x, y, xx, xy, yy = (
        moment(weight, *n) / total for n in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
    )
    z, xz, yz = (moment(weighted, *n) / total for n in ((0, 0), (1, 0), (0, 1)))
    xx, xy, yy, xz, yz = xx - x * x + 0.01, xy - x * y, yy - y * y + 0.01, xz - x * z, yz - y * z
    spread = xx * yy - xy * xy
    along_x, along_y = (xz * yy - yz * xy) / spread, (yz * xx - xz * xy) / spread
    missed = moment(weighted * values, 0, 0) / total - z * z - along_x * xz - along_y * yz
    return z - along_x * x - along_y * y, np.sqrt(np.maximum(missed, 0))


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
