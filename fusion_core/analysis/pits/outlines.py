"""Where pits may be: their outlines, from the heights and the picture together.

The heights are blurred over a rim, and missing on a steep wall. But such a wall is dark, and the
picture places its edge to a pixel.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from fusion_core.analysis.geometry import Point
from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.strokes import Stroke, Tool, covered
from fusion_core.analysis.topography.filtering import RIM_BLUR_PX
from fusion_core.imaging.enclosed import fill_holes
from fusion_core.imaging.morphology import closing, dilate, distance_to, opening, square
from fusion_core.model.region import Region

# Of the depth a rim's blur further in. At the true rim, a slope has a fifth and a cliff a half.
SLOPE_RIM_SHARE, CLIFF_RIM_SHARE = 0.2, 0.5
DRAWN_STEPS = 2  # how far down smoothing can draw the surface beside a pit; from rendered metal
PALE_SHARE = 0.45  # of the surface's light
SCRATCH_PX = 2  # a radius; narrower dark lines and bright specks are no part of an outline


@dataclass(frozen=True, eq=False)
class Outline:
    """An area of the picture. Sizes are in the unit of `pixel`."""

    region: Region
    mask: np.ndarray  # over `region`
    pixel: float

    @cached_property
    def area(self) -> float:
        return int(np.count_nonzero(self.mask)) * self.pixel**2

    @property
    def diameter(self) -> float:
        return 2 * math.sqrt(self.area / math.pi)

    @cached_property
    def centre(self) -> tuple[float, float]:
        """X and Y, from the picture's upper left corner."""
        sums = cv2.moments(self.mask.view(np.uint8))
        x = self.region.left + sums["m10"] / sums["m00"]
        y = self.region.top + sums["m01"] / sums["m00"]
        return float(x + 0.5) * self.pixel, float(y + 0.5) * self.pixel

    @cached_property
    def inside(self) -> np.ndarray:
        """How many pixels each point of the region lies inside the outline."""
        return distance_to(np.pad(~self.mask, 1, constant_values=True))[1:-1, 1:-1]

    @property
    def middle(self) -> Point:
        """The pixel furthest inside."""
        row, column = divmod(int(self.inside.argmax()), self.mask.shape[1])
        return self.region.top + row, self.region.left + column

    def overlaps(self, mask: np.ndarray) -> bool:
        """`mask` has the picture's shape."""
        return bool(mask[self.region.slices][self.mask].any())

    def meets(self, other: Outline) -> bool:
        if not self.region.meets(other.region):
            return False
        both = self.region.shared_with(other.region)
        ours, theirs = (each.mask[both.within(each.region).slices] for each in (self, other))
        return bool((ours & theirs).any())

    def lies_under(self, stroke: Stroke, tool: Tool) -> bool:
        drawn = covered([stroke.counted_from(self.region[:2])], tool, self.mask.shape)
        return bool(drawn[self.mask].any())

    def shifted(self, rows: int, columns: int) -> Outline:
        return replace(self, region=self.region.shifted(rows, columns))

    @cached_property
    def loops(self) -> list[np.ndarray]:
        """Of (row, column) points: the rim, and any islands."""
        loops = cv2.findContours(self.mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        return [loop[:, 0, ::-1] + self.region[:2] for loop in loops[0]]


def joined(outlines: Sequence[Outline]) -> Outline:
    """One outline of them all, which need not touch."""
    edges = np.array([outline.region for outline in outlines])
    region = Region(*edges[:, :2].min(axis=0).tolist(), *edges[:, 2:].max(axis=0).tolist())
    within = (replace(each, region=each.region.within(region)) for each in outlines)
    return Outline(region, painted(within, region.shape), outlines[0].pixel)


def painted(outlines: Iterable[Outline], shape: Sequence[int]) -> np.ndarray:
    """One mask of them all."""
    mask = np.zeros(shape, bool)
    for outline in outlines:
        mask[outline.region.slices] |= outline.mask
    return mask


def hollow_mask(depths: DepthMap, outline_depth: float, follow_picture: bool) -> np.ndarray:
    """What lies below the outline depth, or is dark and unseen, with the floors in between.

    Unless `follow_picture`, the picture has no say where there is a height.
    """
    sunken = (depths.depth > outline_depth) & (depths.beyond <= 0)
    # Across a wide gap, the bridged heights are a mere guess.
    if (bridged := sunken & ~depths.measured & (depths.beyond == 0)).any():
        sunken &= dilate(sunken & ~bridged, 2 * RIM_BLUR_PX)
    hollow = sunken | depths.holes | depths.dark & depths.unseen
    wall, outside_wall = _dark_walls(depths, hollow), _outside_walls(depths, hollow, outline_depth)
    if not follow_picture:
        wall &= ~depths.measured
        outside_wall &= ~depths.measured
    outlined = hollow & ~outside_wall | wall
    outlined |= hollow & closing(outlined, SCRATCH_PX)
    islands = depths.measured & ~sunken
    return (outlined | fill_holes(outlined) & ~islands) & ~depths.outside


def _dark_walls(depths: DepthMap, hollow: np.ndarray) -> np.ndarray:
    near = dilate(hollow | _grown(depths.lamps, 2 * RIM_BLUR_PX), RIM_BLUR_PX)
    wide_dark = opening(depths.dark, SCRATCH_PX)
    # Darkness that goes on far beyond the heights' blur is a stain, and its edge is no rim.
    stained = _grown(opening(wide_dark & ~near, 1), 2 * RIM_BLUR_PX)
    return wide_dark & near & ~stained


def _outside_walls(depths: DepthMap, hollow: np.ndarray, outline_depth: float) -> np.ndarray:
    """The bright surface beside a dark wall, which only the heights' blur has lowered."""
    outside = hollow & ~depths.dark & _grown(depths.dark & hollow, RIM_BLUR_PX)
    if (points := np.flatnonzero(outside)).size:
        further_in = cv2.dilate(depths.depth, square(RIM_BLUR_PX)).take(points)
        share = np.where(depths.measured.take(points), SLOPE_RIM_SHARE, CLIFF_RIM_SHARE)
        rim_depth = np.maximum(share * further_in, outline_depth)
        outside.put(points, depths.depth.take(points) <= rim_depth)
    # Across an unseen wall, smoothing draws the surface down towards the floor.
    steep_wall = opening(depths.dark & depths.unseen, 1)
    drawn_down = _grown(steep_wall, 2 * RIM_BLUR_PX) & (depths.depth < DRAWN_STEPS * depths.step)
    outside |= drawn_down & ~depths.dark
    if depths.holes.any():  # a pale hole is veiled by its rim's glow, and looks smaller than it is
        outside &= ~depths.holes | dilate(depths.light < PALE_SHARE, RIM_BLUR_PX)
    return outside


def _grown(mask: np.ndarray, radius: int) -> np.ndarray:
    """`dilate`, which takes as long for an empty mask; and most of these are empty."""
    return dilate(mask, radius) if mask.any() else mask
