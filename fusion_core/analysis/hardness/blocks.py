"""Read a field in parts, so that a mosaic of any size can be searched at full resolution."""

import math
from collections.abc import Iterator

import numpy as np

from fusion_core.analysis.hardness.indents import (
    Indent,
    apart,
    best_of,
    find_indents,
    fitted_around,
)
from fusion_core.analysis.hardness.outline import Outline
from fusion_core.analysis.hardness.scales import Scales
from fusion_core.analysis.hardness.verdict import Verdict, judge_drawn
from fusion_core.analysis.section import Section
from fusion_core.model.progress import Progress, nth
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region

BLOCK_PX = 3072  # holds a usual camera's picture whole
MARGIN_PX = 256  # so that a block holds each indent of up to 450 pixels whose centre is in it
HALVINGS = 2  # from one search to the next, which sees the larger indents from 110 pixels
DRAWN_PX = 200  # a drawn indent is read at no less than this size, if it has as much


def indents_of(raster: Raster, progress: Progress) -> list[Indent]:
    blocks = list(_blocks(raster))
    found = []
    for done, (block, level) in enumerate(blocks):
        region = block.grown(MARGIN_PX << level, raster.shape)
        for indent in find_indents(
            _scales(raster, region, level), nth(progress, done, len(blocks))
        ):
            found.append(indent.placed(2**level, _origin(region, level)))
    # A block's border cuts indents that another block has whole. Finer searches came first.
    return apart(sorted(found, key=lambda each: each.verdict is not Verdict.MEASURED))


def indent_near(raster: Raster, drawn: Outline) -> Indent | None:
    """The indent whose edges lie near those of the outline."""
    scales, level, (top, left) = scales_around(raster, drawn, 1, DRAWN_PX)
    start = drawn.placed(1, (-top, -left)).placed(2**-level)
    found = best_of(fitted_around(scales, start, judge_drawn))
    return found[0].placed(2**level, (top, left)) if found else None


def scales_around(
    raster: Raster, outline: Outline, reach: float, least_px: int
) -> tuple[Scales, int, tuple[int, int]]:
    """Out to `reach` diagonals, at the coarsest level that gives a diagonal `least_px`.

    With that level, and where its first pixel starts.
    """
    row, column = outline.centre.clip(0, np.subtract(raster.shape, 1)).astype(int).tolist()
    centre = Region(row, column, row + 1, column + 1)
    region = centre.grown(math.ceil(reach * outline.size), raster.shape)
    level = min(max(int(math.log2(outline.size / least_px)), 0), raster.coarsest_level)
    return _scales(raster, region, level), level, _origin(region, level)


def _blocks(raster: Raster) -> Iterator[tuple[Region, int]]:
    """Each with its level, until one block holds the whole field."""
    for level in range(0, raster.coarsest_level + 1, HALVINGS):
        blocks = Region.whole(raster.shape).even_tiles(BLOCK_PX << level)
        yield from ((block, level) for block in blocks)
        if len(blocks) == 1:
            return


def _scales(raster: Raster, region: Region, level: int) -> Scales:
    section = Section.of(raster.read(region, level))
    return Scales(section.grey, section.shown)


def _origin(region: Region, level: int) -> tuple[int, int]:
    """Where the first pixel that is read at this level starts."""
    return region.at_level(level).scaled(2**level)[:2]
