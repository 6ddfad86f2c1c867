"""What two tiles show at the same places, cell by cell: the data for evening them out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.model.progress import Progress, counting
from fusion_core.model.region import Region
from fusion_core.mosaic.cache import StitchCache
from fusion_core.mosaic.layout import Link, overlapping
from fusion_core.mosaic.matching import overlap
from fusion_core.mosaic.tile import Tile
from fusion_core.parallel import all_in_parallel

_EDGE_PX = 4  # left out: filters and cameras are least true at a picture's edge
_CELL_PX = 8  # at least, so that half a pixel's misfit does not matter
_MOST_CELLS = 12  # along a side; the corrections are smooth
_SAME_OFFSET_PX = 2  # more tiles shift a pair's offset by this much, but leave its cells alike

# Given both tiles' values in their overlap: the first less the second, in each cell.
Compare = Callable[[np.ndarray, np.ndarray, Callable[[np.ndarray], np.ndarray]], np.ndarray]
Terms = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of x and y from -1 to 1 in a tile


class Seams(NamedTuple):
    """The arrays have a row for each cell."""

    pairs: np.ndarray  # the two tiles
    differences: np.ndarray  # a column for each channel
    terms: np.ndarray  # those in the second tile, less those in the first


def sample_seams(
    tiles: Sequence[Tile],
    corners: np.ndarray,
    name: str,
    compare: Compare,
    terms: Terms,
    cache: StitchCache,
    progress: Progress,
) -> Seams | None:
    """Of the map `name`. None if no overlap has anything to compare."""
    shape = tiles[0].result.shape
    least = 2 * _EDGE_PX + _CELL_PX
    links = overlapping(corners, np.subtract(shape, least - 1).tolist())
    count = counting(progress, len(links), "Evening out the tiles")

    def sample(link: Link) -> Seams:
        count()
        key = name, tiles[link.first], tiles[link.second]
        offset, cells = cache.get(key, lambda: (link.offset, compared(link)))
        if np.abs(offset - link.offset).max() > _SAME_OFFSET_PX:
            cells = compared(link)
        return Seams(np.tile(link[:2], (len(cells[0]), 1)), *cells)

    def compared(link: Link) -> tuple[np.ndarray, np.ndarray]:
        regions = [each.grown(-_EDGE_PX, shape) for each in overlap(shape, link.offset)]
        cells = [min(side // _CELL_PX, _MOST_CELLS) for side in regions[0].shape]
        cell = np.floor_divide(regions[0].shape, cells)  # whole pixels, which is quicker
        regions = [Region(*each[:2], *(each[:2] + cell * cells).tolist()) for each in regions]

        def means(values: np.ndarray) -> np.ndarray:
            reduced = cv2.resize(values, cells[::-1], interpolation=cv2.INTER_AREA)
            return reduced.reshape(cells[0] * cells[1], -1)

        values = (tiles[k].read(name, each) for k, each in zip(link[:2], regions, strict=True))
        one, other = (each.astype(np.float32) for each in values)
        differences = compare(one, other, means)
        first, second = (terms_at(terms, each, cells, shape) for each in regions)
        known = np.isfinite(differences).all(axis=1)
        return differences[known], (second - first).reshape(len(known), -1)[known]

    samples = [each for each in all_in_parallel(sample, links) if len(each.pairs)]
    return Seams(*map(np.concatenate, zip(*samples, strict=True))) if samples else None


def terms_at(
    terms: Terms, region: Region, cells: Sequence[int], shape: Sequence[int]
) -> np.ndarray:
    """At the middle of each cell of a region of a tile: (rows, columns, terms)."""
    y, x = (
        (start + (np.arange(count) + 0.5) * length / count) * 2 / side - 1
        for start, length, count, side in zip(region[:2], region.shape, cells, shape, strict=True)
    )
    return terms(*np.meshgrid(x, y))


def surface_of(terms: Terms, coefficients: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The sum of the terms over a whole tile, with a mean of zero."""
    coarse = [min(side, 128) for side in shape]  # it is smooth, and this is a hundred times quicker
    values = terms_at(terms, Region.whole(shape), coarse, shape) @ coefficients
    values = (values - values.mean(axis=(0, 1))).astype(np.float32)
    return cv2.resize(values, shape[::-1], interpolation=cv2.INTER_LINEAR)
