"""The heights to evaluate: all of a field or a line, on the grid where they were measured."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fusion_core.analysis.geometry import Line
from fusion_core.analysis.roughness.filters import Filters
from fusion_core.analysis.roughness.fused import CELLS, RESOLUTION_PX, with_detail
from fusion_core.analysis.roughness.surface import Surface
from fusion_core.errors import InputError
from fusion_core.imaging.grid import CELL_PX, to_pixels
from fusion_core.imaging.inpaint import inpaint
from fusion_core.model.imported import FEWEST_POINTS, has_too_few_points
from fusion_core.model.region import Region
from fusion_core.model.result import Result
from fusion_core.model.units import Units


@dataclass(frozen=True, eq=False)
class Source:
    result: Result
    line: Line | None  # in the picture's pixels

    def __post_init__(self) -> None:
        if self.line and not ((np.array(self.line) >= -1) & (self.line <= self._shape)).all():
            raise InputError("The line must lie inside the picture.")
        rows, columns = self.surface.height.shape
        if has_too_few_points(rows, columns):
            raise InputError(
                f"Roughness needs {FEWEST_POINTS} heights along a side or a line, and this has "
                f"{columns} x {rows}. A fused stack has one for every {CELL_PX} pixels."
            )

    @property
    def units(self) -> Units:
        return Units.of(self.result.calibration)

    @property
    def resolution(self) -> float:
        """0 where nothing is known of the heights' errors."""
        return 0 if self.result.uncertainty is None else RESOLUTION_PX * self.units.pixel

    @cached_property
    def heights(self) -> np.ndarray:
        """Of the whole field, on its own grid."""
        return with_detail(self.result) if self.resolution else self.on_grid(self.result.height)

    @cached_property
    def surface(self) -> Surface:
        return self.surface_of(self.heights)

    @cached_property
    def gap_share(self) -> float:
        return float(np.isnan(self.surface.height).mean())

    @cached_property
    def beyond_share(self) -> float:
        beyond = self.on_grid(self.result.beyond) != 0
        return float(self.surface_of(beyond.astype(np.float32)).height.mean())

    def on_grid(self, pixels: np.ndarray) -> np.ndarray:
        if imported := self.result.imported:
            return imported.own_points(pixels)
        return pixels[CELLS] if self.resolution else pixels

    def on_pixels(self, points: np.ndarray) -> np.ndarray:
        if imported := self.result.imported:
            return imported.on_square_pixels(points)
        if not self.resolution:
            return points
        whole = Region.whole(self.result.height.shape)
        pixels = to_pixels(inpaint(points, np.isfinite(points)), whole)
        return np.where(np.isnan(self.result.height), np.nan, pixels)

    def surface_of(self, points: np.ndarray) -> Surface:
        """The part of a map on the field's own grid that is evaluated."""
        spacing_px = np.full(2, CELL_PX if self.resolution else 1)
        if imported := self.result.imported:
            spacing_px = np.array(imported.spacing_px)
        surface = Surface(points, tuple((spacing_px * self.units.pixel).tolist()))
        if not self.line:
            return surface
        # Its ends move to the nearest points, so that a line along a row needs no interpolation.
        start, end = map(tuple, np.rint(self.line / spacing_px).tolist())
        return surface.along((start, end))

    def remaining(self, filters: Filters) -> Filters:
        """Gaussians add up by their squares, and the resolution is part of the S filter."""
        s_cutoff = math.sqrt(max(filters.s_cutoff**2 - self.resolution**2, 0))
        return filters._replace(s_cutoff=s_cutoff)

    @property
    def _shape(self) -> np.ndarray:
        return np.array(self.result.height.shape)
