"""The focus that each pixel's picture is taken from. It is the height, except at cliffs."""

import cv2
import numpy as np

from fusion_core.height.discontinuities import HIGH_WIDTHS, find_cliffs
from fusion_core.height.maps import HeightMaps
from fusion_core.height.slices import Slices
from fusion_core.imaging.grid import CELL_PX, to_pixels
from fusion_core.imaging.morphology import dilate, square
from fusion_core.imaging.smoothing import blur
from fusion_core.model.region import Region
from fusion_core.parallel import all_in_parallel

_RAMP_CELLS = 2  # with the cells that an edge takes for its own, as far as a low cliff's glow goes
_BOTH_SIDES_CELLS = 7  # a window that holds both levels
_VOTE_CELLS = 5  # the sigma along a cliff over which one side is taken as the stronger
_BAND_ROWS = 128  # interpolated at once; they stay in the processor's cache
RELIEF_CELLS = 4  # a wall itself is dark in focus, as paint is; the metal beside it tells


def picture_focus(
    cells: HeightMaps, slices: Slices, tolerance: float, region: Region
) -> np.ndarray:
    """In slices.

    Beside a cliff lies the glow of its blurred edge, which a sudden change of frame cuts off in a
    seam. A ramp over the fainter side hides a narrow glow. At a high cliff it would only add blur,
    and so it would on relief, where a wall is a dark line with no glow.
    """
    position = _to_end_frames(cells.picture_position, slices)
    if not cells.cliffs.any():
        return to_pixels(position, region)
    near = dilate(cells.cliffs, _RAMP_CELLS)
    # Where a cell may show either level, one that strays from its neighbours would be a blot.
    position = np.where(near & (cells.confidence == 0), cv2.medianBlur(position, 5), position)
    cliffs = find_cliffs(position, tolerance)
    drop = cv2.morphologyEx(position, cv2.MORPH_GRADIENT, square(2 * _RAMP_CELLS))
    ramped = near & (drop < HIGH_WIDTHS * tolerance) & ~dilate(cells.bare, RELIEF_CELLS)
    if ramped.any():
        position = np.where(ramped, _ramps(position, cells.log_energy, near), position)
    # Down a dark wall the glow grows with the focus, so jumps between cells would show as a grid.
    return _with_jumps(position, cliffs & ~ramped & ~(cells.dark & (cells.confidence == 0)), region)


def _to_end_frames(position: np.ndarray, slices: Slices) -> np.ndarray:
    """An end slice may be the mean of several frames. Beyond it, the outermost is the sharpest."""
    first, last = ((slices.frame_steps[[0, -1]] - slices.steps[0]) / slices.spacing).tolist()
    return np.where(position <= 0, first, np.where(position >= len(slices) - 1, last, position))


def _ramps(position: np.ndarray, log_energy: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The level with the stronger detail, running out over the other."""
    window = (_BOTH_SIDES_CELLS,) * 2
    later, stronger = (values - cv2.blur(values, window) for values in (position, log_energy))
    later_is_stronger = blur(np.sign(later) * stronger * near, _VOTE_CELLS) > 0
    spread = [
        np.where(later_is_stronger, cv2.dilate(position, square(n)), cv2.erode(position, square(n)))
        for n in range(_RAMP_CELLS + 1)
    ]
    return np.mean(spread, axis=0)


def _with_jumps(position: np.ndarray, cliff: np.ndarray, region: Region) -> np.ndarray:
    """From cells to pixels, without passing through the slices between the sides of a cliff."""
    if not cliff.any():
        return to_pixels(position, region)
    lowest, highest = cv2.erode(position, square(1)), cv2.dilate(position, square(1))
    # Deciding on a slightly smoothed map rounds off the cells' staircase.
    smoothed, marks = cv2.GaussianBlur(position, (3, 3), 0.6), cliff * np.uint8(255)
    pixels = np.empty(region.shape, position.dtype)

    def fill(band: Region) -> None:
        own = pixels[band.within(region).slices]
        own[:] = to_pixels(position, band)
        at = np.divmod(np.flatnonzero(to_pixels(marks, band) > 0), band.shape[1])
        cell = tuple(
            np.minimum((lines + start + CELL_PX // 2) // CELL_PX, size - 1)
            for lines, start, size in zip(at, (band.top, band.left), position.shape, strict=True)
        )
        low, high = lowest[cell], highest[cell]
        snapped = np.where(to_pixels(smoothed, band)[at] > (low + high) / 2, high, low)
        own[at] = np.where(cliff[cell], snapped, position[cell])

    all_in_parallel(fill, region.even_tiles(_BAND_ROWS, region.shape[1]))
    return pixels
