"""The heights of a mosaic that is too large to hold: at a grid of points, and for showing."""

from collections.abc import Callable

import numpy as np

from fusion_core.analysis.topography.filtering import MEDIAN_PX, median_of_measured
from fusion_core.model.raster import Computed, Pyramid, Raster
from fusion_core.model.region import Region
from fusion_core.model.result import Result

REACH_PX = MEDIAN_PX // 2


def around_grid(result: Result, stride: int) -> tuple[Result, tuple[slice, slice]]:
    """A result in memory, and where it has the middles of the squares of `stride` pixels.

    Of a large mosaic it has only the median's window around each, so they filter as in the whole.
    """
    if not result.is_large:
        return result, np.s_[stride // 2 :: stride, stride // 2 :: stride]
    window = np.arange(-REACH_PX, REACH_PX + 1)
    rows, columns = (
        (np.arange(stride // 2, size, stride)[:, None] + window).clip(0, size - 1)
        for size in result.shape
    )

    def read(raster: Raster) -> np.ndarray:
        def strip(wanted: np.ndarray) -> np.ndarray:
            pixels = raster.read(Region(int(wanted[0]), 0, int(wanted[-1]) + 1, raster.shape[1]))
            return pixels[np.ix_(wanted - wanted[0], columns.ravel())]

        return np.concatenate([strip(each) for each in rows])

    return result.taking(read), np.s_[REACH_PX::MEDIAN_PX, REACH_PX::MEDIAN_PX]


def filtered(height: Raster) -> Raster:
    """With the median at full resolution. Coarser levels are means, and need none."""

    def read(region: Region, level: int) -> np.ndarray:
        if level:
            return height.read(region, level)
        around = region.grown(REACH_PX, height.shape)
        return median_of_measured(height.read(around))[region.within(around).slices]

    return Computed(height.shape, read)


def levelled(height: Raster, level_at: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Raster:
    """Less a surface, which `level_at` gives as a map for some rows and columns."""

    def read(region: Region, level: int) -> np.ndarray:
        rows, columns = (
            (np.arange(span.start, span.stop) + 0.5) * 2**level - 0.5
            for span in region.at_level(level).slices
        )
        return height.read(region, level) - level_at(rows, columns)

    return Computed(height.shape, read)


def inset(height: np.ndarray, box: Region, shape: tuple[int, int]) -> Raster:
    """A map of this shape, which is unmeasured outside the `box` that `height` covers."""
    inside = Pyramid(height)

    def read(region: Region, level: int) -> np.ndarray:
        wanted = region.at_level(level)
        values = np.full(wanted.shape, np.nan, np.float32)
        if level <= inside.coarsest_level:
            reduced = inside.read(level=level)
            place = Region.whole(reduced.shape).shifted(*box.at_level(level)[:2])
            if place.meets(wanted):
                both = place.shared_with(wanted)
                values[both.within(wanted).slices] = reduced[both.within(place).slices]
        return values

    return Computed(shape, read)
