"""Taking the veil out of the picture, at the foot of a cliff and inside a pit.

Seen from the floor, the rim hides a share of the objective's aperture, and the blurred upper level
takes its place:  picture = (1 - cover) floor + veil.  Both follow from the horizon and from the
aperture. That, and which way is down, are fitted to the stack. Where the model does not explain the
picture, nothing is done.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.maps import HeightMaps
from fusion_core.imaging.grid import CELL_PX, enlarge, to_pixels
from fusion_core.imaging.morphology import dilate, distance_to, square
from fusion_core.imaging.smoothing import blur
from fusion_core.methods.surface.horizon import find_horizon
from fusion_core.model.region import Region

# The radius of the blur for each slice of defocus, in pixels, times the spread of the focus curves.
# The station's optics give 2.7. A best fit at either end is no veil, but a shadow or a bevel.
_BLUR_RATES = np.geomspace(1.2, 6, 12)
_PAIRS, _PAIR_CELLS = 1500, 3  # cells this far apart on one level show the veil's slope
_FEWEST_PAIRS = 50  # on the floor; fewer could fit by chance
_EDGE_CELLS = 1.5  # nearer to a cliff, a cell may show the other level
_LEVEL_SPREADS = 0.1  # between the two of a pair; about twice the error of their heights
_TEXTURE_CELLS = 0.7  # a sigma that calms the floor's texture, and does not reach the rim
_COVERED = 0.05  # of the aperture, at the largest rate: such a pair lies on a floor
# Of the pairs' absolute differences, since a veil changes most pairs and a dark rim only a few.
# Rendered veils explain a third or more, and dark rims and real bevels up to a fifth.
_LEAST_EXPLAINED = 0.27
_MOST_COVER = 0.7  # undoing more would raise the noise more than threefold
_RIM_CELLS = 2  # a cliff lies within this of the cells that mark it


class Aperture(NamedTuple):
    down: int  # 1 if later frames focus lower, or -1
    blur_rate: float  # cells for each slice
    explained: float  # how much of the pairs' differences its veil accounts for


class Veil(NamedTuple):
    """Maps of cells, continued a little under each rim."""

    cover: np.ndarray
    light: np.ndarray  # (channel, row, column)
    down: int


def find_veil(cells: HeightMaps, spread: float, picture: Callable[[], np.ndarray]) -> Veil | None:
    """`picture` gives the sharp picture at the cells, as (channel, row, column)."""
    aperture = fit_aperture(cells, spread) if cells.cliffs.any() else None
    if aperture is None:
        return None
    depth = aperture.down * cells.position
    # Cells on a rim stand in for the floor beside them, so that interpolation does not fade it.
    own_depth = np.where(dilate(cells.cliffs, 1), cv2.dilate(depth, square(_RIM_CELLS)), depth)
    rows, columns = np.mgrid[: depth.shape[0] : 2, : depth.shape[1] : 2]  # the veil is smooth
    horizon = find_horizon(depth, rows.ravel(), columns.ravel(), own_depth[::2, ::2].ravel())
    shares = horizon.cover(aperture.blur_rate)
    shares *= _MOST_COVER / np.maximum(shares.sum(axis=0), _MOST_COVER)

    def summed(sectors: np.ndarray) -> np.ndarray:
        return enlarge(sectors.sum(axis=0).reshape(rows.shape), 1, depth.shape)

    light = [summed(shares * blur(channel, 1).take(horizon.behind)) for channel in picture()]
    return Veil(summed(shares), np.array(light), aperture.down)


def remove_veil(
    image: np.ndarray, veil: Veil, cells: HeightMaps, focus: np.ndarray, region: Region
) -> None:
    """Mend `image` (channel, row, column) of `region`, whose pixels are taken at slices `focus`."""
    depth, window = veil.down * cells.position, square(_RIM_CELLS + 2)
    halfway = to_pixels((cv2.erode(depth, window) + cv2.dilate(depth, window)) / 2, region)
    beside_cliff = to_pixels(dilate(cells.cliffs, _RIM_CELLS + 1).view(np.uint8), region)
    on_floor = (beside_cliff == 0) | (veil.down * focus > halfway)
    clear = 1 - to_pixels(veil.cover, region)
    for channel, light in zip(image, veil.light, strict=True):
        np.copyto(channel, (channel - to_pixels(light, region)) / clear, where=on_floor)


def fit_aperture(cells: HeightMaps, spread: float) -> Aperture | None:
    """The aperture whose veil best explains how brightness changes on the floors, if any does."""
    pairs = _level_pairs(cells, spread)
    fits = [fit for down in (1, -1) if (fit := _fit(cells, spread, down, *pairs))]
    return max(fits, key=lambda fit: fit.explained, default=None)


def _fit(
    cells: HeightMaps, spread: float, down: int, rows: np.ndarray, columns: np.ndarray
) -> Aperture | None:
    depth, light = down * cells.position, blur(cells.light, _TEXTURE_CELLS)
    horizon = find_horizon(depth, rows.ravel(), columns.ravel(), depth[rows, columns].ravel())
    seen, behind = light[rows, columns], light.take(horizon.behind)
    rates = (_BLUR_RATES / spread / CELL_PX).tolist()
    on_floor = horizon.cover(rates[-1]).sum(axis=0).reshape(seen.shape)[0] > _COVERED
    if np.count_nonzero(on_floor) < _FEWEST_PAIRS:
        return None

    def unexplained(rate: float) -> float:
        shares = horizon.cover(rate)
        clear = 1 - shares.sum(axis=0).reshape(seen.shape)
        unveiled = seen - (shares * behind).sum(axis=0).reshape(seen.shape)
        floor = unveiled.sum(axis=0) / np.maximum(clear.sum(axis=0), 1e-3)
        near, far = unveiled - clear * floor
        return float(np.abs(far - near)[on_floor].sum())

    residuals = [unexplained(rate) for rate in rates]
    best = int(np.argmin(residuals))
    total = unexplained(0)
    if residuals[best] >= (1 - _LEAST_EXPLAINED) * total or best in (0, len(rates) - 1):
        return None
    return Aperture(down, rates[best], total - residuals[best])


def _level_pairs(cells: HeightMaps, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns (2, pair) of a measured cell near a cliff, and of one further from it."""
    distance, measured = distance_to(cells.cliffs), cells.confidence > 0
    is_near = (distance > _EDGE_CELLS) & (distance <= _EDGE_CELLS + _PAIR_CELLS)
    candidates = np.argwhere(measured & is_near)
    near = candidates[:: len(candidates) // _PAIRS + 1].T
    away = np.array(np.gradient(distance))[:, *near]
    last = np.array(distance.shape)[:, None] - 1
    far = (near + np.rint(_PAIR_CELLS * away).astype(int)).clip(0, last)
    kept = measured[*far] & (distance[*far] > distance[*near] + 1)
    # A bevel also changes in brightness towards its edge, and is not level.
    kept &= np.abs(cells.position[*far] - cells.position[*near]) < _LEVEL_SPREADS * spread
    rows, columns = np.stack([near, far], axis=1)[..., kept]
    return rows, columns
