"""The metal that a pit has taken away."""

import math

import cv2
import numpy as np

from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.floor import Floor
from fusion_core.analysis.pits.outlines import Outline
from fusion_core.analysis.topography.filtering import RIM_BLUR_PX
from fusion_core.imaging.morphology import distance_to, nearest_known

_RIM_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * RIM_BLUR_PX + 1,) * 2)
FLOOR_SHARE = 0.5  # of the depth; shallower heights beside a dark wall are the rim's blur


def volume(depths: DepthMap, outline: Outline, floor: Floor, others: np.ndarray) -> float:
    """Inside the outline, and in the margin into which the heights blur the rim. NaN if unknown.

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
        if not seen_floor.any():
            return math.nan  # a pan of the same depth holds three times as much as a cone
        bowl = _bowl(depth, inside, seen_floor)
        depth = np.where(inside & depths.unseen[box], np.maximum(depth, bowl), depth)
    margin = cv2.dilate(inside.view(np.uint8), _RIM_DISC).view(bool) & ~others[box]
    counted = inside | margin & depths.measured[box]
    return max(float(depth[counted].sum(dtype=np.float64)), 0) * depths.pixel**2


def _bowl(depth: np.ndarray, inside: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A dark wall is steep, so it is taken as a parabola from the floor's edge to the rim."""
    from_floor = distance_to(floor)
    outwards = from_floor / np.maximum(from_floor + distance_to(~inside), 1)
    return nearest_known(depth, floor) * (1 - outwards**2)
