"""The height of a facet that mirrors the lamp and saturates the camera.

Its edge stays sharp as it spreads, so contrast says nothing of its focus. But the saturated spot is
smallest there, and so is the light that the camera records around it.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.peaks import parabola_offset
from fusion_core.imaging.morphology import dilate, opening
from fusion_core.imaging.planes import Planes
from fusion_core.model.region import Region

_MOST_GLINTS = 100  # the largest ones; a picture with more is overexposed as a whole
_LEAST_GROWTH = 1.1  # of the light, on both sides; flicker and a texture's own glints give less
_MIDDLE_CELLS = 2  # the blur of the heights; a larger facet may be tilted
_SPOILED_CELLS = 3  # around a spot, where its edge makes peaks in the slices near focus


class Glints(NamedTuple):
    """Maps of cells."""

    facets: np.ndarray  # saturated, at their own focus
    position: np.ndarray  # in slices, around the middle of each facet; elsewhere NaN

    @property
    def middles(self) -> np.ndarray:
        return np.isfinite(self.position)

    @property
    def spoiled(self) -> np.ndarray:
        """The facets, and the cells around them whose peaks are not their own."""
        return dilate(self.facets, _SPOILED_CELLS)


def find_glints(brightness: Planes, white: float) -> Glints:
    """Grey levels from `white` up are saturated."""
    shape = brightness.shape
    glints = Glints(np.zeros(shape, bool), np.full(shape, np.nan, np.float32))
    ever_saturated = opening(brightness.reduce(np.maximum) >= white, 1)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ever_saturated.view(np.uint8))
    for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:_MOST_GLINTS]:
        left, top, width, height = stats[label, :4].tolist()
        box = Region(top, left, top + height, left + width).slices
        footprint = labels[box] == label
        grey = Planes(plane[box][footprint] for plane in brightness)
        if (focus := _smallest_spot(grey, white)) is None:
            continue
        facet = footprint & (brightness[round(focus)][box] >= white)
        if facet.any():
            glints.facets[box] |= facet
            row, column = np.rint(np.argwhere(facet).mean(axis=0) + np.array([top, left])).astype(
                int
            )
            middle = Region(row, column, row + 1, column + 1).grown(_MIDDLE_CELLS, shape)
            glints.position[middle.slices] = focus
    return glints


def _smallest_spot(grey: Planes, white: float) -> float | None:
    """The slice with the deepest dip in the light that still saturates, if there is a clear one."""
    light = np.array([np.minimum(each, white).mean() for each in grey])
    is_saturated = np.array([each.max() >= white for each in grey])
    before, after = np.maximum.accumulate(light), np.maximum.accumulate(light[::-1])[::-1]
    growth = np.where(is_saturated, np.minimum(before, after) / np.maximum(light, 1e-30), 0)
    index = int(growth.argmax())
    if growth[index] < _LEAST_GROWTH:
        return None
    return index + float(parabola_offset(*-light[index - 1 : index + 2]))
