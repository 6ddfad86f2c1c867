"""Dark spots that are not pits, or not known to be; and patches that could hide a pit."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.outlines import SCRATCH_PX, Outline
from fusion_core.analysis.topography.filtering import connected_regions, touches_border
from fusion_core.imaging.enclosed import fill_holes
from fusion_core.imaging.morphology import opening

DARKEST_MEAN = 0.55  # of the surface's light; a paler spot is a stain or a grain
INNER_SHARE = 0.5  # of a spot's radius. Nearer its edge, a height may be that edge's
LEAST_MEASURED = 0.75  # of that inner part, for a spot to count as flat
NARROW_PX = 24  # a diameter; a narrower hole gets its rim's height, and so looks flat
ROUND_SHARE = 0.7  # of a spot's radius, that its middle lies inside it; a scratch has less
EDGE_MARGINS_PER_SIDE = 50  # a drifting stack leaves its very edge unmeasured; 2 % allows for it


@dataclass(frozen=True, eq=False)
class DarkSpot:
    outline: Outline
    is_flat: bool  # or else it has no heights, and may be a hole whose floor returns no light


def find_dark_spots(depths: DepthMap, taken: np.ndarray, diameter_px: float) -> list[DarkSpot]:
    """Those that may be holes first, then by size. `taken` marks the pits.

    Spots at the border are left out: they may be the corners that a lens darkens.
    """
    dark = opening(depths.dark & ~taken, SCRATCH_PX)
    dark |= fill_holes(depths.dark & depths.unseen & ~taken) & ~taken & depths.unseen
    spots = []
    for region, mask in connected_regions(dark, diameter_px):
        outline = Outline(region, mask, depths.pixel)
        box, inside = region.slices, outline.inside
        if touches_border(region, dark.shape) or inside.max() < diameter_px / 3:
            continue
        is_flat = depths.measured[box][inside > INNER_SHARE * inside.max()].mean() > LEAST_MEASURED
        width_px = outline.diameter / depths.pixel
        is_flat &= width_px > NARROW_PX or 2 * inside.max() < ROUND_SHARE * width_px
        if not is_flat or depths.light[box][mask].mean() < DARKEST_MEAN:
            spots.append(DarkSpot(outline, bool(is_flat)))
    return sorted(spots, key=lambda spot: (spot.is_flat, -spot.outline.area))


def count_blind_spots(blind: np.ndarray, diameter_px: float) -> int:
    """The patches of `blind` that are large enough to hide a pit."""
    margin = min(blind.shape) // EDGE_MARGINS_PER_SIDE + 1
    blind = blind[margin:-margin, margin:-margin]
    side = min(math.ceil(diameter_px / math.sqrt(2)), *blind.shape)  # a square inside that circle
    wide = cv2.erode(blind.view(np.uint8), np.ones((side, side), np.uint8), borderValue=0)
    return cv2.connectedComponents(wide)[0] - 1
