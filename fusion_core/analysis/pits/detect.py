"""Pits in a levelled height map. docs/measuring.md defines each quantity."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.geometry import Point
from fusion_core.analysis.topography.filtering import (
    MEDIAN_PX,
    RIM_BLUR_PX,
    FilteredHeights,
    connected_regions,
    touches_border,
)
from fusion_core.analysis.topography.form import Form
from fusion_core.model.progress import Progress, silent
from fusion_core.model.region import Region

# Each makes the depth a lower bound.
FLAGS = {
    "border": "at the border",
    "beyond_range": "past the Z range",
    "unmeasured_floor": "floor unmeasured",
}
# Roughness and noise reach up as far as down, and pits only down. So the surface's highest peaks
# tell how deep a false pit can be, and twice that leaves a margin for patches of stronger noise.
THRESHOLD_PEAK_HEIGHTS = 2
BOUND_UNCERTAINTIES = 3  # among a few hundred independent heights, about one errs by this many
MIN_DIAMETER_PX = 12  # a judgement: the height map is blurred over about 20 pixels
FLOOR_DEPTH_SHARE = 2 / 3  # a judgement: what lies deeper than this is floor, and the rest wall
EDGE_MARGINS_PER_SIDE = 50  # a drifting stack leaves its very edge unmeasured; 2 % allows for it
_MEDIAN_WINDOW = np.ones((MEDIAN_PX, MEDIAN_PX), np.uint8)
_RIM_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * RIM_BLUR_PX + 1,) * 2)


class PitCriteria(NamedTuple):
    """What counts as a pit."""

    threshold: float  # it is at least this deep
    outline_depth: float  # its outline runs this far below the form
    min_diameter: float

    def completed(self, form: Form, step: float, pixel: float) -> PitCriteria:
        """With each 0 replaced by a value that stands clear of the surface's own scatter."""
        outline_depth = self.outline_depth or form.band
        clear_of_peaks = THRESHOLD_PEAK_HEIGHTS * form.peak_height
        threshold = self.threshold or max(clear_of_peaks, step, outline_depth)
        min_diameter = self.min_diameter or MIN_DIAMETER_PX * pixel
        return PitCriteria(threshold, min(outline_depth, threshold), min_diameter)


@dataclass(frozen=True, eq=False)
class Pit:
    """Sizes are in µm, or in pixels and frames while the result is uncalibrated."""

    id: int  # 1 is the deepest
    depth: float
    area: float
    volume: float
    x: float  # of the area's centre, from the picture's left edge
    y: float  # from its top edge
    flags: tuple[str, ...]
    deepest: Point
    region: Region
    mask: np.ndarray  # over `region`

    @property
    def diameter(self) -> float:
        return 2 * math.sqrt(self.area / math.pi)

    @cached_property
    def outline(self) -> list[np.ndarray]:
        """Loops of (row, column) points: the rim, and any islands."""
        loops = cv2.findContours(self.mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        return [loop[:, 0, ::-1] + self.region[:2] for loop in loops[0]]


def find_pits(
    heights: FilteredHeights,
    depth: np.ndarray,
    criteria: PitCriteria,
    pixel: float,
    progress: Progress = silent,
) -> tuple[Pit, ...]:
    """Each connected area below the outline depth that reaches the threshold, and each dark hole.

    Pits that touch above the outline depth count as one. A bridged height adds to a volume, but
    never sets a depth.

    Parameters
    ----------
    depth
        How far `heights.filled` lies below the form, in the unit of height.
    pixel
        A pixel's side, in the unit of `criteria.min_diameter`.

    Returns
    -------
    The pits, deepest first. Where part of one was not seen, its FLAGS say why.
    """
    pits = []
    sunken = (depth > criteria.outline_depth) & (heights.beyond <= 0) | heights.dark_holes
    for region, mask in connected_regions(sunken, criteria.min_diameter / pixel):
        progress(region.top / len(depth), "Finding pits")
        local_depth = depth[region.slices]
        below_range = mask & (heights.beyond[region.slices] < 0)
        bridged = mask & np.isnan(heights.height[region.slices]) & ~below_range
        known_depth = np.where(mask, np.where(bridged, 0, local_depth), -np.inf)
        row, column = divmod(int(known_depth.argmax()), mask.shape[1])
        is_deep = known_depth[row, column] >= criteria.threshold
        dark = heights.dark_holes[region.slices] & mask
        if is_deep and dark.any():
            dark &= bridged & ~_walls(bridged, (row, column))
        has_dark_hole = dark.any()
        if not (is_deep or has_dark_hole):
            continue
        applies = {
            "border": touches_border(region, depth.shape),
            "beyond_range": below_range.any(),
            "unmeasured_floor": (
                has_dark_hole or _floor_is_hidden(bridged, local_depth, (row, column))
            ),
        }
        if any(applies.values()) and heights.uncertainty is not None:
            # The deepest of many noisy heights is too deep to be a lower bound.
            margin = BOUND_UNCERTAINTIES * np.nan_to_num(heights.uncertainty[region.slices])
            known_depth = np.maximum(known_depth - margin, 0)
        rows, columns = np.nonzero(mask)
        pit = Pit(
            id=0,
            depth=float(known_depth.max()),
            area=len(rows) * pixel**2,
            volume=_depth_sum(depth, region, mask, criteria.outline_depth) * pixel**2,
            x=float(region.left + columns.mean() + 0.5) * pixel,
            y=float(region.top + rows.mean() + 0.5) * pixel,
            flags=tuple(flag for flag in FLAGS if applies[flag]),
            deepest=(region.top + row, region.left + column),
            region=region,
            mask=mask,
        )
        pits.append(pit)
    pits.sort(key=lambda pit: -pit.depth)
    return tuple(replace(pit, id=number) for number, pit in enumerate(pits, 1))


def count_blind_spots(heights: FilteredHeights, pits: tuple[Pit, ...], diameter_px: float) -> int:
    """Unmeasured patches outside the pits that are large enough to hide one."""
    blind = np.isnan(heights.height)
    for pit in pits:
        blind[pit.region.slices] &= ~pit.mask
    margin = len(blind) // EDGE_MARGINS_PER_SIDE + 1
    blind = blind[margin:-margin, margin:-margin]
    side = min(math.ceil(diameter_px / math.sqrt(2)), *blind.shape)  # a square inside that circle
    wide = cv2.erode(blind.view(np.uint8), np.ones((side, side), np.uint8), borderValue=0)
    return cv2.connectedComponents(wide)[0] - 1


def _depth_sum(depth: np.ndarray, region: Region, mask: np.ndarray, outline_depth: float) -> float:
    """Inside the outline, and in the shallow margin into which the focus measure blurs the rim."""
    around = region.grown(RIM_BLUR_PX, depth.shape)
    local_depth = depth[around.slices]
    inside = np.zeros(around.shape, bool)
    inside[region.within(around).slices] = mask
    near = cv2.dilate(inside.view(np.uint8), _RIM_DISC).view(bool)
    counted = inside | near & (np.abs(local_depth) <= outline_depth)
    return max(float(local_depth[counted].sum(dtype=np.float64)), 0)


def _walls(bridged: np.ndarray, deepest: tuple[int, int]) -> np.ndarray:
    """The gap that runs all round the measured floor, if one does. Steep walls return no light."""
    _, islands = cv2.connectedComponents(np.pad(~bridged, 1, constant_values=True).view(np.uint8))
    floor = islands == islands[1:-1, 1:-1][deepest]
    if floor[0, 0]:  # it reaches the rim
        return np.zeros_like(bridged)
    _, around = cv2.connectedComponents((~floor).view(np.uint8), connectivity=4)
    return bridged & (around == around[0, 0])[1:-1, 1:-1]


def _floor_is_hidden(bridged: np.ndarray, depth: np.ndarray, deepest: tuple[int, int]) -> bool:
    """Whether a gap adjoins the deepest point or lies in the deepest third of the pit."""
    gaps = cv2.morphologyEx(bridged.view(np.uint8), cv2.MORPH_OPEN, _MEDIAN_WINDOW)
    if cv2.dilate(gaps, _MEDIAN_WINDOW)[deepest]:
        return True
    return any(
        depth[region.slices][mask].mean() > FLOOR_DEPTH_SHARE * depth[deepest]
        for region, mask in connected_regions(gaps, MEDIAN_PX)
    )
