"""Pits in a levelled height map. docs/measuring.md defines each quantity."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.pits.settings import Choices, Point
from fusion_core.analysis.topography.filtering import (
    BLUR_PX,
    WINDOW_PX,
    Surface,
    patches,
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
_WINDOW = np.ones((WINDOW_PX, WINDOW_PX), np.uint8)
_MARGIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * BLUR_PX + 1,) * 2)


class Limits(NamedTuple):
    """What counts as a pit."""

    threshold: float
    outline_depth: float
    min_diameter: float

    @classmethod
    def of(cls, choices: Choices, form: Form, step: float, pixel: float) -> "Limits":
        """The user's values, and for the rest what stands clear of the surface's roughness."""
        outline_depth = choices.outline_depth or max(3 * form.roughness, step / 4)
        # Roughness and noise reach up as far as down, and pits only down.
        threshold = choices.threshold or max(2 * form.peak_height, step, outline_depth)
        return cls(threshold, min(outline_depth, threshold), choices.min_diameter or 12 * pixel)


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

    def is_at(self, point: Point) -> bool:
        """By its deepest point, so that a deeper pit which merges with it is not taken for it."""
        return math.dist(point, self.deepest) <= WINDOW_PX

    def holds(self, point: Point) -> bool:
        row, column = round(point[0]) - self.region.top, round(point[1]) - self.region.left
        rows, columns = self.mask.shape
        return 0 <= row < rows and 0 <= column < columns and bool(self.mask[row, column])


def find_pits(
    surface: Surface, depth: np.ndarray, limits: Limits, pixel: float, progress: Progress = silent
) -> tuple[Pit, ...]:
    """The pits, deepest first. `depth` is how far `surface.filled` lies below the form."""
    pits = []
    sunken = (depth > limits.outline_depth) & (surface.beyond <= 0) | surface.dark_holes
    for region, mask in patches(sunken, limits.min_diameter / pixel):
        progress(region.top / len(depth), "Finding pits")
        inside = depth[region.slices]
        below = mask & (surface.beyond[region.slices] < 0)
        bridged = mask & np.isnan(surface.height[region.slices]) & ~below
        dark = surface.dark_holes[region.slices][mask].any()
        known = np.where(mask, np.where(bridged, 0, inside), -np.inf)
        row, column = divmod(int(known.argmax()), mask.shape[1])
        if known[row, column] < limits.threshold and not dark:
            continue
        raised = {
            "border": touches_border(region, depth.shape),
            "beyond_range": below.any(),
            "unmeasured_floor": dark or _floor_is_hidden(bridged, inside, (row, column)),
        }
        rows, columns = np.nonzero(mask)
        pit = Pit(
            id=0,
            depth=float(known[row, column]),
            area=len(rows) * pixel**2,
            volume=_volume(depth, region, mask, limits.outline_depth) * pixel**2,
            x=float(region.left + columns.mean() + 0.5) * pixel,
            y=float(region.top + rows.mean() + 0.5) * pixel,
            flags=tuple(flag for flag in FLAGS if raised[flag]),
            deepest=(region.top + row, region.left + column),
            region=region,
            mask=mask,
        )
        pits.append(pit)
    pits.sort(key=lambda pit: -pit.depth)
    return tuple(replace(pit, id=number) for number, pit in enumerate(pits, 1))


def count_blind_spots(surface: Surface, pits: tuple[Pit, ...], diameter_px: float) -> int:
    """Unmeasured patches outside the pits that are large enough to hide one."""
    blind = np.isnan(surface.height)
    for pit in pits:
        blind[pit.region.slices] &= ~pit.mask
    margin = len(blind) // 50 + 1  # a drifting stack leaves its very edge unmeasured
    blind = blind[margin:-margin, margin:-margin]
    side = min(math.ceil(diameter_px / math.sqrt(2)), *blind.shape)  # a square inside that circle
    wide = cv2.erode(blind.view(np.uint8), np.ones((side, side), np.uint8), borderValue=0)
    return cv2.connectedComponents(wide)[0] - 1


def _volume(depth: np.ndarray, region: Region, mask: np.ndarray, outline_depth: float) -> float:
    """Inside the outline, and in the shallow margin into which the focus measure blurs the rim."""
    around = region.grown(BLUR_PX, depth.shape)
    inside, depths = np.zeros(around.shape, bool), depth[around.slices]
    inside[region.within(around).slices] = mask
    near = cv2.dilate(inside.view(np.uint8), _MARGIN).view(bool)
    counted = inside | near & (np.abs(depths) <= outline_depth)
    return max(float(depths[counted].sum(dtype=np.float64)), 0)


def _floor_is_hidden(bridged: np.ndarray, depth: np.ndarray, deepest: tuple[int, int]) -> bool:
    """Whether a gap adjoins the deepest point or lies in the deepest third of the pit."""
    gaps = cv2.morphologyEx(bridged.view(np.uint8), cv2.MORPH_OPEN, _WINDOW)
    if cv2.dilate(gaps, _WINDOW)[deepest]:
        return True
    levels = (depth[region.slices][mask].mean() for region, mask in patches(gaps, WINDOW_PX))
    return any(level > depth[deepest] * 2 / 3 for level in levels)
