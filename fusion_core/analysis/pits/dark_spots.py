"""Dark spots that are not pits, or not known to be; and patches that could hide a pit."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.outlines import SCRATCH_PX, Outline
from fusion_core.analysis.topography.filtering import connected_regions
from fusion_core.imaging.enclosed import fill_holes
from fusion_core.imaging.morphology import opening
from fusion_core.model.region import Region

DARKEST_MEAN = 0.55  # of the surface's light; a paler spot is a stain or a grain
INNER_SHARE = 0.5  # of a spot's radius. Nearer its edge, a height may be that edge's
LEAST_MEASURED = 0.75  # of that inner part, for a spot to count as flat
NARROW_PX = 24  # a diameter; a narrower hole gets its rim's height, and so looks flat
ROUND_SHARE = 0.7  # of a spot's radius, that its middle lies inside it; a scratch has less
MOTTLED_SPOTS = 3  # on a surface with so many that are surely flat, narrow ones count as flat too
EDGE_MARGINS_PER_SIDE = 50  # a drifting stack leaves its very edge unmeasured; 2 % allows for it


@dataclass(frozen=True, eq=False)
class DarkSpot:
    outline: Outline
    is_flat: bool  # or else it has no heights, or lies a little low, and may be a deep pit


def find_dark_spots(depths: DepthMap, taken: np.ndarray, diameter_px: float) -> list[DarkSpot]:
    """Those that may be holes first, then by size. `taken` marks the pits.

    Spots at the border are left out: they may be the corners that a lens darkens.
    """
    free = depths.dark & ~taken
    dark = opening(free, SCRATCH_PX)
    if (unseen := free & depths.unseen).any():
        dark |= fill_holes(unseen) & ~taken & depths.unseen
    if not dark.any():
        return []
    spots, pale = [], []
    for region, mask in connected_regions(dark, diameter_px):
        outline = Outline(region, mask, depths.pixel)
        box, inside = region.slices, outline.inside
        if depths.at_border(region, mask) or inside.max() < diameter_px / 3:
            continue
        inner = inside > INNER_SHARE * inside.max()
        is_flat = depths.measured[box][inner].mean() > LEAST_MEASURED
        is_dark = depths.light[box][mask].mean() < DARKEST_MEAN
        # A cone in bare metal may show only a sixth of its depth.
        is_flat &= not (is_dark and depths.depth[box][inner].mean() > depths.form.band)
        if not is_flat or is_dark:
            spots.append(DarkSpot(outline, bool(is_flat)))
        elif _may_hide_hole(outline):
            pale.append(outline)
    doubted = [spot.outline for spot in spots if spot.is_flat and _may_hide_hole(spot.outline)]
    if sum(spot.is_flat for spot in spots) - len(doubted) < MOTTLED_SPOTS:
        spots = [spot for spot in spots if spot.outline not in doubted]
        spots += [DarkSpot(outline, is_flat=False) for outline in doubted + pale]
    return in_order(spots)


def in_order(spots: Iterable[DarkSpot]) -> list[DarkSpot]:
    return sorted(spots, key=lambda spot: (spot.is_flat, -spot.outline.area))


def _may_hide_hole(outline: Outline) -> bool:
    width_px = outline.diameter / outline.pixel
    return width_px <= NARROW_PX and 2 * outline.inside.max() >= ROUND_SHARE * width_px


def count_blind_spots(blind: np.ndarray, diameter_px: float) -> int:
    """The patches of `blind` that are large enough to hide a pit."""
    wide = blind_middles(blind[inner_part(blind.shape).slices], diameter_px)
    return cv2.connectedComponents(wide)[0] - 1 if wide.any() else 0


def inner_part(shape: Sequence[int]) -> Region:
    """Where blind spots count."""
    return Region.whole(shape).grown(-(min(shape) // EDGE_MARGINS_PER_SIDE + 1), shape)


def blind_middles(blind: np.ndarray, diameter_px: float) -> np.ndarray:
    """1 where a pit's middle could hide."""
    side = min(math.ceil(diameter_px / math.sqrt(2)), *blind.shape)  # a square inside that circle
    return cv2.erode(blind.view(np.uint8), np.ones((side, side), np.uint8), borderValue=0)
