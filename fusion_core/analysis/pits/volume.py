"""The metal that a pit has taken away."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.floor import Floor
from fusion_core.analysis.pits.outlines import Outline
from fusion_core.analysis.topography.filtering import RIM_BLUR_PX
from fusion_core.imaging.enclosed import fill_holes
from fusion_core.imaging.morphology import distance_to, nearest_known
from fusion_core.model.checks import COVERAGE

_RIM_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * RIM_BLUR_PX + 1,) * 2)
FLOOR_SHARE = 0.5  # of the depth; shallower heights beside a dark wall are the rim's blur
# Of the depth: how far the guess over a pit's gaps may be off, at 95 %. From rendered pits.
GAP_DOUBT = 0.35
# A pit whose floor was found by the lamp has few true heights if it is narrower than this. It
# fills from half of its cylinder, as a bowl, to three quarters, as a pan.
SMALL_PX, FILLED_SHARE, FILLED_DOUBT = 64, 0.62, 0.15


class Volume(NamedTuple):
    value: float  # in a flagged pit, a lower bound
    half_width: float  # of the 95 % interval of what was seen

    def least(self) -> Volume:
        return Volume(max(self.value - self.half_width, 0), self.half_width)


def volume(depths: DepthMap, outline: Outline, floor: Floor, others: np.ndarray) -> Volume:
    """Inside the outline, and in the margin into which the heights blur the rim.

    `others` marks every pit in the field, so that a margin takes nothing from a neighbour.
    """
    around = outline.region.grown(RIM_BLUR_PX, depths.depth.shape)
    box = around.slices
    inside = np.zeros(around.shape, bool)
    inside[outline.region.within(around).slices] = outline.mask
    depth = depths.depth[box]
    walls = inside & depths.unseen[box] & depths.dark[box]
    if walls.any() and not floor.flags:
        seen_floor = inside & depths.measured[box] & (depth > FLOOR_SHARE * floor.depth)
        is_small = floor.by_lamp and outline.diameter < SMALL_PX * depths.pixel
        if is_small or not seen_floor.any():
            mouth = fill_holes(inside & (depths.dark[box] | depths.unseen[box]))
            return _of_usual_shape(np.count_nonzero(mouth) * depths.pixel**2, floor)
        bowl = _bowl(depth, inside, seen_floor)
        depth = np.where(inside & depths.unseen[box], np.maximum(depth, bowl), depth)
    margin = cv2.dilate(inside.view(np.uint8), _RIM_DISC).view(bool) & ~others[box]
    counted = inside | margin & depths.measured[box]
    seen = max(float(depth[counted].sum(dtype=np.float64)), 0) * depths.pixel**2
    gap_area = np.count_nonzero(inside & depths.unseen[box]) * depths.pixel**2
    found = Volume(seen, _half_width(depths, outline, floor, seen, gap_area))
    return found.least() if floor.flags else found


def _of_usual_shape(area: float, floor: Floor) -> Volume:
    # The two errors go together: a pointed pit fills the least, and reads the most too deep.
    doubt = FILLED_DOUBT * floor.depth + FILLED_SHARE * floor.half_width
    return Volume(FILLED_SHARE * floor.depth * area, doubt * area)


def _half_width(
    depths: DepthMap, outline: Outline, floor: Floor, seen: float, gap_area: float
) -> float:
    """The heights count as no surer than the floor's, in proportion to their depth."""
    of_heights = seen * floor.half_width / max(floor.seen, floor.half_width)
    of_level = COVERAGE * float(depths.form.uncertainty_at(*floor.deepest)) * outline.area
    return math.hypot(of_heights, of_level, GAP_DOUBT * floor.seen * gap_area)


def _bowl(depth: np.ndarray, inside: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A dark wall is steep, so it is taken as a parabola from the floor's edge to the rim."""
    from_floor = distance_to(floor)
    outwards = from_floor / np.maximum(from_floor + distance_to(~inside), 1)
    return nearest_known(depth, floor) * (1 - outwards**2)
