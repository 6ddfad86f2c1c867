"""The dark line of a sheer wall on bare metal.

A wall returns no light. Its upper edge is sharp in one frame and its foot in another, so either
frame shows about half of the line. Each pixel on it gets the fine detail of the other level too.
"""

from functools import partial

import cv2
import numpy as np

from fusion_core.height.survey import Survey
from fusion_core.imaging.grid import to_pixels
from fusion_core.imaging.morphology import dilate, square
from fusion_core.methods.surface.blend import from_nearest_frames
from fusion_core.model.progress import Progress
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

# Passes a line of the station's diffraction whole, and none of the blur of a cliff's other level.
_DETAIL_SIGMA_PX, _DETAIL_REACH_PX = 3, 9
_LEVEL_CELLS = 2  # both levels lie within this of the cells that mark a cliff
_RELIEF_CELLS = 4  # the wall itself is dark in focus, as paint is; the metal beside it tells


def complete_walls(image: np.ndarray, survey: Survey, region: Region, progress: Progress) -> None:
    """Mend `image` (channel, row, column) of `region`."""
    cells, frames = survey.cells, survey.frames
    walls = cells.cliffs & dilate(cells.bare, _RELIEF_CELLS)
    if not walls.any():
        return
    around = region.grown(_DETAIL_REACH_PX, frames.shape)
    share = to_pixels(walls.astype(np.float32), around)
    pixels = np.flatnonzero(dilate(share > 0, _DETAIL_REACH_PX))
    if not len(pixels):
        return
    position, window = cv2.medianBlur(cells.position, 3), square(_LEVEL_CELLS)
    first_and_last = cv2.erode(position, window), cv2.dilate(position, window)
    levels = np.array([to_pixels(level, around).take(pixels) for level in first_and_last])
    focus = survey.slices.to_frames(levels)
    samples = from_nearest_frames(frames, around, focus, np.tile(pixels, (2, 1)), progress)
    shows_first = survey.picture_position[around.slices].take(pixels) < levels.mean(axis=0)
    canvas = np.zeros(around.shape, np.float32)
    for channel, both in zip(image, samples, strict=True):
        first, last = in_parallel(partial(_detail, pixels, around), both)
        canvas.put(pixels, share.take(pixels) * np.where(shows_first, last, first))
        channel += canvas[region.within(around).slices]


def _detail(pixels: np.ndarray, region: Region, samples: np.ndarray) -> np.ndarray:
    picture = np.zeros(region.shape, np.float32)
    picture.put(pixels, samples)
    blurred = cv2.GaussianBlur(picture, (2 * _DETAIL_REACH_PX + 1,) * 2, _DETAIL_SIGMA_PX)
    return samples - blurred.take(pixels)
