"""A grid of cells over a picture. Cell (i, j) is centred on pixel (4i, 4j)."""

import cv2
import numpy as np

from fusion_core.model.region import Region

CELL_PX = 4  # two halvings; a smaller cell holds too few pixels to judge focus by


def to_pixels(
    cells: np.ndarray, region: Region, interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """A map of cells, interpolated at the pixels of `region`."""
    to_cell = np.array([[1, 0, region.left], [0, 1, region.top]]) / CELL_PX
    return warp(cells, to_cell, region.shape, interpolation)


def even_points(plane: np.ndarray) -> np.ndarray:
    """A copy of `plane[::2, ::2]`. Narrowing each pair to its first half is far faster."""
    rows = plane[::2]
    if rows.shape[1] % 2:
        rows = np.pad(rows, ((0, 0), (0, 1)))
    pairs = rows.view(f"<u{2 * plane.itemsize}")
    return pairs.astype(f"<u{plane.itemsize}").view(plane.dtype)


def enlarge(plane: np.ndarray, halvings: int, shape: tuple[int, ...]) -> np.ndarray:
    """A level of a `cv2.pyrDown` pyramid, interpolated on the grid that it came from."""
    return warp(plane, np.eye(2, 3) / 2**halvings, shape)


def warp(
    plane: np.ndarray,
    matrix: np.ndarray,
    shape: tuple[int, ...],
    interpolation: int = cv2.INTER_LINEAR,
    border: int = cv2.BORDER_REPLICATE,
) -> np.ndarray:
    """`plane` read at `matrix @ (x, y, 1)` for each point (y, x) of `shape`."""
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, matrix, (shape[1], shape[0]), flags=flags, borderMode=border)
