"""The dark line of a sheer wall on bare metal.

A wall returns no light. Its upper edge is sharp in one frame and its foot in another, so either
frame shows about half of the line. Each pixel on it gets the fine detail of the other level too.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.picture_focus import RELIEF_CELLS
from fusion_core.height.survey import Survey
from fusion_core.imaging.grid import to_pixels
from fusion_core.imaging.morphology import dilate, square
from fusion_core.methods.surface.blend import from_nearest_frames
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region

# Passes a line of the station's diffraction whole, and none of the blur of a cliff's other level.
_DETAIL_SIGMA_PX, _DETAIL_REACH_PX = 3, 9
_TILE_PX = 1500  # bounds the memory, and takes the station's frames whole
_LEVEL_CELLS = 2  # both levels lie within this of the cells that mark a cliff


class WallDetail(NamedTuple):
    """What to add to some pixels of the picture."""

    rows: np.ndarray
    columns: np.ndarray
    detail: np.ndarray  # (channel, pixel)


class _WallCells(NamedTuple):
    share: np.ndarray  # 1 on a wall
    levels: tuple[np.ndarray, np.ndarray]  # the first and the last focus nearby


def find_wall_details(survey: Survey, region: Region, progress: Progress) -> list[WallDetail]:
    # A wide, dark slope has no line, and would get black blots from the edge of its rim.
    walls = survey.cells.cliffs & dilate(survey.cells.bare, RELIEF_CELLS) & ~survey.cells.dark
    if not walls.any():
        return []
    position, window = cv2.medianBlur(survey.cells.position, 3), square(_LEVEL_CELLS)
    cells = _WallCells(
        walls.astype(np.float32), (cv2.erode(position, window), cv2.dilate(position, window))
    )
    tiles = region.even_tiles(_TILE_PX)
    return [found for tile in tiles if (found := _in_tile(survey, cells, tile, progress))]


def _in_tile(
    survey: Survey, cells: _WallCells, region: Region, progress: Progress
) -> WallDetail | None:
    frames = survey.frames
    around = region.grown(_DETAIL_REACH_PX, frames.shape)
    share = to_pixels(cells.share, around)
    pixels = np.flatnonzero(dilate(share > 0, _DETAIL_REACH_PX))
    if not len(pixels):
        return None
    rows, columns = np.divmod(pixels.astype(np.int32), around.shape[1])
    rows, columns = rows + around.top, columns + around.left
    levels = np.array([to_pixels(level, around).take(pixels) for level in cells.levels])
    focus = survey.slices.to_frames(levels)
    samples = from_nearest_frames(frames, around, focus, np.tile(pixels, (2, 1)), progress)
    shows_first = survey.picture_position[rows, columns] < levels.mean(axis=0)
    places = _closed_up(rows), _closed_up(columns)
    details = np.array([[_detail(places, level) for level in both] for both in samples])
    first: np.ndarray = details[:, 0]
    last: np.ndarray = details[:, 1]
    other_level: np.ndarray = np.where(shows_first, last, first)  # untyped, mypy takes minutes
    detail = other_level * share.take(pixels)
    inside = (rows >= region.top) & (rows < region.bottom)
    inside &= (columns >= region.left) & (columns < region.right)
    return WallDetail(rows[inside], columns[inside], detail[:, inside])


def _closed_up(lines: np.ndarray) -> np.ndarray:
    """Rows or columns, renumbered without the unused ones. No wall's filter reaches those."""
    return (np.bincount(lines) > 0).cumsum().take(lines) - 1


def _detail(places: tuple[np.ndarray, np.ndarray], samples: np.ndarray) -> np.ndarray:
    picture = np.zeros([lines.max() + 1 for lines in places], np.float32)
    picture[places] = samples
    blurred = cv2.GaussianBlur(picture, (2 * _DETAIL_REACH_PX + 1,) * 2, _DETAIL_SIGMA_PX)
    return samples - blurred[places]
