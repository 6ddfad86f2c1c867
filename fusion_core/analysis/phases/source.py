"""A field's picture with even light: whole, or in parts if it is a large mosaic."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.contract import Field
from fusion_core.analysis.phases.edges import first_smoothing, flat_parts, smoothed, thinned
from fusion_core.analysis.phases.settings import Unsuitable
from fusion_core.analysis.phases.shading import Shading
from fusion_core.analysis.section import Section
from fusion_core.imaging.pixels import Levels
from fusion_core.model.region import Region

LEAST_SIDE_PX = 100
LEAST_SHOWN_SHARE = 0.05
SHADING_PX = 1_500_000  # a larger picture is thinned to find its shading
TILE_PX = 3000
PATCHES, PATCH_PX = 6, 320  # along each side of a large mosaic; they stand for it


class Part(NamedTuple):
    colour: np.ndarray  # (row, column, channel), about 0..1
    shown: np.ndarray


@dataclass(frozen=True, eq=False)
class Source:
    field: Field
    section: Section  # of a large mosaic, its overview
    shading: Shading

    @classmethod
    def of(cls, field: Field) -> Source:
        """Raises `Unsuitable`."""
        if min(field.shape) < LEAST_SIDE_PX:
            raise Unsuitable(f"The picture must be at least {LEAST_SIDE_PX} pixels on each side.")
        section = Section.of(field.image)
        if thinned(section.shown).mean() < LEAST_SHOWN_SHARE:
            raise Unsuitable("The picture is blank, or shows hardly any of a specimen.")
        colour, shown = (thinned(each, SHADING_PX) for each in (section.colour, section.shown))
        smooth = smoothed(colour, first_smoothing(section.grey, section.shown))
        return cls(field, section, Shading.of(smooth, flat_parts(smooth, shown)))

    @property
    def tiles(self) -> list[Region]:
        whole = Region.whole(self.field.shape)
        return whole.even_tiles(TILE_PX) if self.field.is_large else [whole]

    @cached_property
    def sample(self) -> Part:
        """All of the picture; of a large mosaic, patches from all over it, side by side."""
        shape = self.field.shape
        if not self.field.is_large:
            colour = self.shading.removed(self.section.colour, Region.whole(shape), shape)
            return Part(colour, self.section.shown)
        side = min(PATCH_PX, *shape)
        tops, lefts = (np.linspace(0, size - side, PATCHES).astype(int).tolist() for size in shape)
        rows = [[self.part(Region(y, x, y + side, x + side)) for x in lefts] for y in tops]
        colour = np.vstack([np.hstack([patch.colour for patch in row]) for row in rows])
        return Part(colour, np.block([[patch.shown for patch in row] for row in rows]))

    def part(self, box: Region) -> Part:
        """At full resolution. Only a large mosaic has other parts than the whole."""
        if not self.field.is_large:
            return self.sample
        unit = Levels.of(self.field.image).to_unit(self.field.pixels_in(box)).clip(0, 1)
        colour = self.shading.removed(np.atleast_3d(unit), box, self.field.shape)
        shown = self.section.shown[self.in_overview(box).slices].view(np.uint8)
        return Part(colour, resized_labels(shown, box.shape).view(bool))

    def in_overview(self, box: Region) -> Region:
        zoom = np.tile(np.divide(self.section.shown.shape, self.field.shape), 2)
        return Region(*np.rint(zoom * box).astype(int).tolist())


def resized_labels(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(labels, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
