"""Fuse a large picture a tile at a time, so that memory does not grow with its size."""

from collections.abc import Callable

import numpy as np

from fusion_core.methods.contract import Fused, Task
from fusion_core.model.progress import Progress, nth
from fusion_core.model.region import Region


def by_tiles(
    task: Task,
    fuse_box: Callable[[Region, Progress], np.ndarray],
    tile_px: int,
    margin_px: int,
    multiple: int = 1,
) -> Fused:
    """`fuse_box` gets each tile with a margin, its corner at a `multiple` of pixels."""
    tiles = task.region.even_tiles(tile_px)
    image = np.empty(task.region.shape + task.frames.shape[2:], np.float32)
    for done, tile in enumerate(tiles):
        box = tile.grown(margin_px, task.frames.shape)
        box = box._replace(top=box.top // multiple * multiple, left=box.left // multiple * multiple)
        fused = fuse_box(box, nth(task.progress, done, len(tiles)))
        image[tile.within(task.region).slices] = fused[tile.within(box).slices]
    return Fused(image)
