"""From areas to steps: which areas are level, which are compared, and on which points."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.step.areas import MOST_AREAS, Areas, find_areas
from fusion_core.analysis.step.fitting import Difference, ParallelPlanes
from fusion_core.analysis.step.grid import Grid
from fusion_core.analysis.step.widths import Width, width_of
from fusion_core.imaging.morphology import dilate, distance_to
from fusion_core.model.progress import Progress, silent

MAX_CLEARANCE_PX = 64  # edges disturb no farther; beyond it, more points are worth more
# A floor is level if its middle third and the band around that differ by under this share of the
# step. In a round pit they differ by a tenth, and in a sine wave by more.
MAX_DISH_SHARE = 0.015
BAND = (0.4, 2 / 3)  # of the way from an area's edge to its middle
MIN_SEEN_SHARE = 0.5  # of an area's middle; with less, the heights may be those of a few glints
# The rising flanks of a sine wave are parallel, like tilted treads. Its "walls" then take 0.43 of
# a tread's width.
MAX_WALL_SHARE = 0.3
MAX_UNEVEN_SHARE = 0.05  # of the step; a judgement of when two areas stop being parallel planes


class Kind(StrEnum):
    """The values are for programs."""

    GROOVE = auto()  # lower than the level on both sides of it
    RIDGE = auto()  # higher
    EDGE = auto()  # any other two levels that meet
    BELOW = auto()  # a drawn area, against the drawn reference
    ABOVE = auto()


@dataclass(frozen=True, eq=False)
class Step:
    kind: Kind
    difference: Difference  # from the reference to the groove, the ridge or an edge's lower side
    width: Width | None

    @property
    def height(self) -> float:
        return abs(self.difference.rise)


class Steps(NamedTuple):
    found: Sequence[Step] = ()  # from left to right, or from the top down
    tilt: np.ndarray | None = None  # the rise for each row and each column of the grid
    uneven: int = 0  # how many areas or steps were left out as not level
    narrow: int = 0  # how many were too narrow to be areas
    too_many: bool = False


def find_steps(grid: Grid, progress: Progress = silent) -> Steps:
    progress(0, "Finding level areas")
    areas = find_areas(grid)
    if areas is None or len(areas) > MOST_AREAS:
        return Steps(too_many=areas is not None)
    level = _level_areas(grid, areas)
    uneven = sum(map(bool, areas.neighbours)) - len(level)
    if len(level) < 2:
        return Steps(uneven=uneven)
    progress(0.5, "Measuring steps")
    planes = ParallelPlanes.through(grid, [areas.inner_half(area) for area in level])
    widths = {area: width_of(areas, area) for area in level}
    found = []
    for kind, area, references in _comparisons(areas, widths):
        zones = _zones(grid, areas, area, references)
        difference = planes.difference(*zones) if all(zone.any() for zone in zones) else None
        if (
            difference
            and is_even(difference)
            and (
                kind is not Kind.EDGE or _has_wall(areas, area, references, difference.rise, widths)
            )
        ):
            found.append(Step(kind, difference, widths[area]))
        else:
            uneven += 1
    return Steps(_in_reading_order(found), planes.tilt, uneven, areas.narrow)


def is_even(difference: Difference) -> bool:
    return difference.unevenness <= MAX_UNEVEN_SHARE * abs(difference.rise)


def _has_wall(
    areas: Areas, area: int, references: set[int], rise: float, widths: dict[int, Width]
) -> bool:
    """Whether the edge is short beside the areas that it parts. A gap counts as a cliff."""
    widest = max(widths[each].value for each in (area, *references))
    box = areas.box(area, 2).slices
    number = areas.number[box]
    edge = (number == area) & dilate(np.isin(number, list(references)), 1)
    slopes = np.hypot(*np.gradient(areas.flattened[box]))[edge]
    return bool(np.mean(slopes * MAX_WALL_SHARE * widest < abs(rise)) < 0.5)


def _level_areas(grid: Grid, areas: Areas) -> list[int]:
    """Without the floors of round pits and the crests of waves, which have no one height."""
    share_in = areas.inset / areas.radii[areas.number]
    middle, band = share_in >= BAND[1], (share_in >= BAND[0]) & (share_in < BAND[1])
    heights, dishes = areas.heights, {}
    for area in range(len(areas)):
        own = areas.number == area
        inner, around = own & middle & areas.seen, own & band & areas.seen
        if around.any() and inner.sum() >= MIN_SEEN_SHARE * (own & middle).sum():
            dish = abs(np.median(areas.flattened[inner]) - np.median(areas.flattened[around]))
            dishes[area] = dish - np.median(grid.uncertainty[inner])
    return [
        area
        for area, dish in dishes.items()
        if any(
            dish <= MAX_DISH_SHARE * abs(heights[area] - heights[other])
            for other in areas.neighbours[area]
        )
    ]


def _comparisons(areas: Areas, widths: dict[int, Width]) -> Iterator[tuple[Kind, int, set[int]]]:
    """Each step's kind, its own area, and the areas that it is measured from."""
    neighbours = {area: areas.neighbours[area] & widths.keys() for area in widths}
    level_sizes = np.bincount(np.array(areas.levels)[areas.number].ravel())
    features: set[int] = set()
    # The land between two grooves is no ridge: the level that fills more of the field is the base.
    for area in sorted(widths, key=lambda area: level_sizes[areas.levels[area]]):
        around = {areas.levels[other] for other in areas.neighbours[area]}
        has_base = neighbours[area] and not neighbours[area] & features
        if widths[area].enclosed and len(around) == 1 and has_base:
            features.add(area)
            kind = Kind.GROOVE if areas.levels[area] < around.pop() else Kind.RIDGE
            yield kind, area, neighbours[area]
    for area in widths.keys() - features:
        others = neighbours[area] - features
        for level in {areas.levels[other] for other in others}:
            if level > areas.levels[area]:
                yield Kind.EDGE, area, {other for other in others if areas.levels[other] == level}


def _zones(
    grid: Grid, areas: Areas, area: int, references: set[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The references from a third of a width to one width away, and the area's middle third."""
    width = 2 * areas.radii[area]
    box = areas.box(area, math.ceil(width)).slices
    number = areas.number[box]
    own, others = number == area, np.isin(number, list(references))
    clearances = np.minimum(2 * areas.radii, width) / 3
    clearances = np.minimum(clearances, MAX_CLEARANCE_PX / grid.stride_px)
    clear = areas.seen[box] & (areas.inset[box] >= clearances[number])
    # A wide area beside a narrow reference is read near it, where the tilt matters least.
    reach = max(2 * areas.radii[list(references)].max(), 3 * clearances[area])
    reference, middle = np.zeros((2, *areas.number.shape), bool)
    reference[box] = others & clear & (distance_to(own, fine=True) <= width)
    middle[box] = own & clear & (distance_to(others, fine=True) <= reach)
    return reference, middle


def _in_reading_order(steps: list[Step]) -> list[Step]:
    if not steps:
        return steps
    places = np.array([step.difference.zones[1].points.mean(axis=0) for step in steps])
    along = int(np.ptp(places[:, 1]) >= np.ptp(places[:, 0]))
    return [steps[index] for index in np.argsort(places[:, along], kind="stable")]
