"""Divide a field into areas that each lie on one level."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from fusion_core.analysis.step.fitting import common_tilt
from fusion_core.analysis.step.grid import Grid
from fusion_core.analysis.step.levels import level_heights, typical_tilt
from fusion_core.analysis.topography.filtering import connected_regions
from fusion_core.imaging.morphology import distance_to, nearest_known
from fusion_core.model.region import Region

# Heights are blurred over about 20 pixels (docs/heights.md), so only an area wider than this has a
# middle that its edges leave alone.
MIN_WIDTH_PX = 28
MIN_AREA_PX = 2000  # measured; that is five heights whose errors are independent
MOST_AREAS = 64  # a grating of the narrowest grooves has about as many; more is a texture
TILT_ROUNDS = 2  # the areas give a better tilt, and that gives better areas


@dataclass(frozen=True, eq=False)
class Areas:
    """Maps of the grid. Areas are numbered from 0, and meet at half the height between them."""

    number: np.ndarray  # of every point; one in a gap goes to the nearest area
    claimed: np.ndarray  # where the nearest height puts the point in that area
    levels: list[int]  # of each area, numbered from the lowest
    flattened: np.ndarray  # the heights without their tilt
    narrow: int  # how many patches on the highest or the lowest level are too narrow to be areas

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def seen(self) -> np.ndarray:
        """Where the point's own height puts it in its area."""
        return self.claimed & ~np.isnan(self.flattened)

    @cached_property
    def heights(self) -> np.ndarray:
        """The median of each area."""
        number, heights = self.number[self.seen], self.flattened[self.seen]
        return np.array([np.median(heights[number == area]) for area in range(len(self))])

    @cached_property
    def inset(self) -> np.ndarray:
        """How far each point is from its area's edge, in points. The field's border is no edge."""
        number = self.number.astype(np.float32)
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        inside = cv2.morphologyEx(number, cv2.MORPH_GRADIENT, cross) == 0
        return distance_to(~inside, fine=True) + 0.5

    @cached_property
    def radii(self) -> np.ndarray:
        """The largest inset of each area: half the width of a groove."""
        radii = np.zeros(len(self), np.float32)
        np.maximum.at(radii, self.number.ravel(), self.inset.ravel())
        return radii

    @cached_property
    def neighbours(self) -> list[set[int]]:
        """Of each area, those on other levels that it touches."""
        found: list[set[int]] = [set() for _ in self.levels]
        for number in (self.number, self.number.T):
            edge = number[1:] != number[:-1]
            for one, other in set(zip(number[1:][edge], number[:-1][edge], strict=True)):
                if self.levels[one] != self.levels[other]:
                    found[one].add(int(other))
                    found[other].add(int(one))
        return found

    def box(self, area: int, margin: int) -> Region:
        """Work within it, or the time would grow with the number of areas."""
        return Region.around(self.number == area).grown(margin, self.number.shape)

    def inner_half(self, area: int) -> np.ndarray:
        """Its measured points that are well clear of its edges."""
        return (self.number == area) & self.seen & (self.inset >= self.radii[area] / 2)


def find_areas(grid: Grid) -> Areas | None:
    """None if the field has fewer than two."""
    if not grid.measured.any():
        return None
    tilt, scatter = typical_tilt(grid)
    areas = _divided(grid, grid.without(tilt), scatter)
    for _ in range(TILT_ROUNDS):
        if areas is None or len(areas) < 2:
            return None
        tilt = common_tilt(grid, [areas.inner_half(area) for area in range(len(areas))])
        areas = _divided(grid, grid.without(tilt), scatter)
    return _with_walls(areas, grid) if areas and len(areas) > 1 else None


def _with_walls(areas: Areas, grid: Grid) -> Areas:
    """Give each area its walls up to half height, even where they pass another area's level."""
    if len(areas) > MOST_AREAS:
        return areas
    filled = nearest_known(areas.flattened, grid.measured)
    number = np.where(areas.claimed, areas.number, -1)
    for area, others in enumerate(areas.neighbours):
        if others:
            own = areas.number == area
            half = np.abs(areas.heights[list(others)] - areas.heights[area]).min() / 2
            walls = (number < 0) & (np.abs(filled - areas.heights[area]) < half)
            _, parts = cv2.connectedComponents((walls | own & areas.claimed).view(np.uint8))
            number[parts == parts[own & areas.claimed][0]] = area
    claimed = number >= 0
    return replace(areas, number=nearest_known(number, claimed), claimed=claimed)


def _divided(grid: Grid, flattened: np.ndarray, scatter: float) -> Areas | None:
    heights = level_heights(flattened[grid.measured], scatter)
    nearest_level = np.digitize(flattened, (heights[1:] + heights[:-1]) / 2)
    level_map = nearest_known(nearest_level, grid.measured)
    number, levels = np.full(level_map.shape, -1), list[int]()
    narrow = 0
    for level in range(len(heights)):
        on_level = level_map == level
        for box, mask in connected_regions(on_level, MIN_WIDTH_PX / grid.stride_px):
            if _is_wide_enough(mask, mask & grid.measured[box.slices], grid.stride_px):
                number[box.slices][mask] = len(levels)
                levels.append(level)
            elif level in (0, len(heights) - 1):  # on a level between, it is usually a wall
                narrow += mask.sum() * grid.stride_px**2 >= MIN_AREA_PX
    if not levels:
        return None
    known = number >= 0
    return Areas(nearest_known(number, known), known, levels, flattened, int(narrow))


def _is_wide_enough(mask: np.ndarray, seen: np.ndarray, stride_px: int) -> bool:
    radius_px = (distance_to(~np.pad(mask, 1), fine=True).max() - 0.5) * stride_px
    return seen.sum() * stride_px**2 >= MIN_AREA_PX and radius_px >= MIN_WIDTH_PX / 2
