"""Which hollows are pits. docs/pits.md defines each quantity."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fusion_core.analysis.geometry import Point
from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.floor import BOUND_UNCERTAINTIES, Floor, find_floor
from fusion_core.analysis.pits.outlines import Outline, hollow_mask, painted
from fusion_core.analysis.pits.volume import volume
from fusion_core.analysis.topography.filtering import connected_regions
from fusion_core.analysis.topography.form import Form
from fusion_core.model.checks import COVERAGE
from fusion_core.model.progress import Progress

# Roughness and noise reach up as far as down, and pits only down. So the surface's highest peaks
# tell how deep a false pit can be, and twice that leaves a margin for patches of stronger noise.
THRESHOLD_PEAK_HEIGHTS = 2
LEAST_HOLE_SHARE = 0.1  # of a hollow; a hole at the edge of a wide gap does not make that a pit
MIN_DIAMETER_PX = 12  # a judgement: the height map is blurred over about 20 pixels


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


class Hollow(NamedTuple):
    outline: Outline
    floor: Floor
    marks: tuple[str, ...] = ()  # what was done to it by hand


@dataclass(frozen=True, eq=False)
class Pit:
    """Sizes are in µm, or in pixels and frames while the result is uncalibrated."""

    id: int  # 1 is the deepest
    depth: float  # with `flags`, a lower bound
    depth_half_width: float  # of its 95 % interval
    volume: float  # likewise
    volume_half_width: float
    flags: tuple[str, ...]
    deepest: Point
    outline: Outline
    marks: tuple[str, ...]  # what was done to it by hand

    @property
    def least_depth(self) -> float:
        """An estimate may be too deep, and a lower bound must not be."""
        doubt = 0 if self.flags else BOUND_UNCERTAINTIES / COVERAGE * self.depth_half_width
        return max(self.depth - doubt, 0)

    @property
    def area(self) -> float:
        return self.outline.area

    @property
    def diameter(self) -> float:
        return self.outline.diameter

    @property
    def x(self) -> float:
        return self.outline.centre[0]

    @property
    def y(self) -> float:
        return self.outline.centre[1]


def find_hollows(
    depths: DepthMap, criteria: PitCriteria, follow_picture: bool, progress: Progress
) -> Iterator[Hollow]:
    """Each connected area that is surely no part of the surface, whatever the threshold.

    Pits that touch above the outline depth count as one.
    """
    automatic = PitCriteria(0, 0, 0).completed(depths.form, depths.step, depths.pixel)
    least_depth = min(criteria.threshold, automatic.threshold)
    mask = hollow_mask(depths, criteria.outline_depth, follow_picture)
    for region, part in connected_regions(mask, criteria.min_diameter / depths.pixel):
        progress(region.top / len(mask), "Finding pits")
        box = region.slices
        known = part & ~depths.unseen[box]
        may_be_deep = (depths.depth[box][known] >= least_depth / 2).any()
        if not (may_be_deep or (part & depths.unseen[box]).any()):
            continue  # most are the surface's own roughness, and need no closer look
        outline = Outline(region, part, depths.pixel)
        floor = find_floor(depths, outline)
        is_hole = depths.holes[box][part].mean() > LEAST_HOLE_SHARE and not floor.by_lamp
        is_deep = floor.seen >= least_depth and (floor.by_lamp or floor.surely >= least_depth / 2)
        if is_deep or (is_hole and floor.flags):
            yield Hollow(outline, floor)


def is_pit(hollow: Hollow, threshold: float) -> bool:
    """A hollow whose floor was not seen may be of any depth."""
    floor = hollow.floor
    return floor.seen >= threshold or "unmeasured_floor" in floor.flags


def as_pits(depths: DepthMap, hollows: Sequence[Hollow]) -> list[Pit]:
    """Not yet `numbered`."""
    taken = painted((hollow.outline for hollow in hollows), depths.depth.shape)
    volumes = [volume(depths, outline, floor, taken) for outline, floor, _ in hollows]
    return [
        Pit(
            id=0,
            depth=floor.depth,
            depth_half_width=floor.half_width,
            volume=metal.value,
            volume_half_width=metal.half_width,
            flags=floor.flags,
            deepest=floor.deepest,
            outline=outline,
            marks=marks,
        )
        for (outline, floor, marks), metal in zip(hollows, volumes, strict=True)
    ]


def numbered(pits: Iterable[Pit]) -> tuple[Pit, ...]:
    """Deepest first."""
    ordered = sorted(pits, key=lambda pit: (-pit.depth, -pit.area))
    return tuple(replace(pit, id=number) for number, pit in enumerate(ordered, 1))
