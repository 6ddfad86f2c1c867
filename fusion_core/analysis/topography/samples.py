"""The grid of points on which a level is sought; every pixel would be slow and add nothing."""

import math
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.form import scaled, terms_at
from fusion_core.analysis.topography.large import around_grid
from fusion_core.imaging.pixels import luminance, workable
from fusion_core.model.result import Gap, Result

GRID_POINTS = 128  # along a square field's side; a seventh of them is still 2,300 points


@dataclass(frozen=True, eq=False)
class Samples:
    """Each array is a map of the grid."""

    terms: np.ndarray  # of the polynomial, along a third axis
    height: np.ndarray  # NaN where unmeasured
    # The same, but where the surface is beyond one end of the captured range, that end.
    at_least: np.ndarray
    at_most: np.ndarray
    beyond: np.ndarray  # where it is beyond either end
    blank: np.ndarray  # the specimen, where nothing is known of its height
    brightness: np.ndarray
    noise: float  # the typical standard uncertainty of a height; 0 if the result states none
    step: float
    grid: tuple[slice, slice]  # takes the samples from a map of the picture
    stride_px: int
    field_shape: tuple[int, ...]
    is_large: bool = False  # whether the field is a mosaic of which no map may be made

    @classmethod
    def of(cls, result: Result, heights: FilteredHeights | None) -> Samples:
        """A large mosaic has no `heights`."""
        shape, is_large = result.shape, result.is_large
        stride = max(min(round(math.sqrt(math.prod(shape)) / GRID_POINTS), *shape), 1)
        grid = np.s_[stride // 2 : shape[0] : stride, stride // 2 : shape[1] : stride]
        rows, columns = np.mgrid[grid]
        y, x = scaled(rows, columns, shape)
        result, points = around_grid(result, stride)
        heights = heights or FilteredHeights.of(result)
        height, beyond = heights.height[points].astype(float), heights.beyond[points]
        measured = ~np.isnan(height)
        blank = ~measured & (beyond == 0)
        if result.gap is not None:
            blank &= result.gap[points] != Gap.NOT_SPECIMEN
        noise = 0.0
        if result.uncertainty is not None and measured.any():
            stated = np.nan_to_num(result.uncertainty[points][measured])
            noise = float(np.median(stated))
        bottom, top = result.beyond_bounds
        return cls(
            terms=terms_at(x, y),
            height=height,
            at_least=np.where(beyond > 0, top, height),
            at_most=np.where(beyond < 0, bottom, height),
            beyond=beyond != 0,
            blank=blank,
            brightness=luminance(workable(np.ascontiguousarray(result.image[points]))),
            noise=noise,
            step=heights.step,
            grid=grid,
            stride_px=stride,
            field_shape=shape,
            is_large=is_large,
        )

    @property
    def measured(self) -> np.ndarray:
        return ~np.isnan(self.height)

    @property
    def side(self) -> float:
        """In points, of a square with the field's area."""
        return math.sqrt(self.height.size)

    def points_in(self, length_px: float) -> int:
        return math.ceil(length_px / self.stride_px)

    def in_pixels(self, mask: np.ndarray) -> np.ndarray:
        """A map of the grid, enlarged to the picture's size."""
        rows, columns = (np.arange(size) // self.stride_px for size in self.field_shape)
        return mask.take(columns, axis=1, mode="clip").take(rows, axis=0, mode="clip")
