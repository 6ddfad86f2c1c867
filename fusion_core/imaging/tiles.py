"""Filter a large picture a tile at a time, so that memory does not grow with its size.

The work gets each tile's box: the tile with a margin, as far as a picture of `shape` reaches. It
returns that box's pixels, and the margin is dropped. With a margin as wide as the filter reaches,
the answer equals that for the whole picture.

`tiles` come from `Region.tiles` or `Region.even_tiles`, and the answer covers that region.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from fusion_core.model.progress import Progress, nth, reporting
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel


def tiles_in_turn(
    work: Callable[[Region, Progress], np.ndarray],
    tiles: Sequence[Region],
    shape: Sequence[int],
    margin_px: int,
    progress: Progress,
    corner_multiple: int = 1,
) -> np.ndarray:
    """For work that runs its own threads, or runs in one.

    Each box starts at a multiple of `corner_multiple`.
    """
    boxes = [_aligned(tile.grown(margin_px, shape), corner_multiple) for tile in tiles]
    parts = (work(box, nth(progress, done, len(boxes))) for done, box in enumerate(boxes))
    return _joined(tiles, boxes, parts)


def tiles_in_parallel(
    work: Callable[[Region], np.ndarray],
    tiles: Sequence[Region],
    shape: Sequence[int],
    margin_px: int,
    progress: Progress,
    step: str,
) -> np.ndarray:
    """`step` is the words for `progress`."""
    boxes = [tile.grown(margin_px, shape) for tile in tiles]
    return _joined(tiles, boxes, reporting(in_parallel(work, boxes), len(boxes), progress, step))


def _aligned(box: Region, multiple: int) -> Region:
    return box._replace(top=box.top - box.top % multiple, left=box.left - box.left % multiple)


def _joined(
    tiles: Sequence[Region], boxes: Sequence[Region], parts: Iterable[np.ndarray]
) -> np.ndarray:
    whole = Region(tiles[0].top, tiles[0].left, tiles[-1].bottom, tiles[-1].right)
    joined = None
    for tile, box, part in zip(tiles, boxes, parts, strict=True):
        if joined is None:
            joined = np.empty(whole.shape + part.shape[2:], part.dtype)
        joined[tile.within(whole).slices] = part[tile.within(box).slices]
    assert joined is not None
    return joined
