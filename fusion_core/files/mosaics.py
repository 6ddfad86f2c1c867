"""The files that make a result a mosaic: its maps as pyramids, and `tiles.csv`."""

import errno
import math
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from fusion_core.files.pyramids import BLOCK_PX, PyramidWriter, create_pyramid
from fusion_core.files.tables import write_table
from fusion_core.model.mosaic import MosaicRecord
from fusion_core.model.progress import Progress, counting
from fusion_core.model.region import Region
from fusion_core.model.result import Result
from fusion_core.parallel import in_parallel

TILE_TABLE = "tiles.csv"
_WITH_LEVELS = 4 / 3  # the size of a pyramid, over that of its level 0

Notes = Mapping[str, str]


def write_pyramids(
    result: Result, targets: Mapping[str, tuple[Path, Notes]], progress: Progress
) -> None:
    """Each map that `targets` names. All go together, so that a block is blended once."""
    pixel_um, corner = result.calibration.pixel_um, Region(0, 0, 1, 1)
    samples = {name: result.raster(name).read(corner) for name in targets}
    names = [name for name in targets if result.has_heights or name in ("image", "gap")]
    pixel_bytes = sum(samples[name].nbytes for name in names)
    _check_room(targets["image"][0].parent, pixel_bytes * math.prod(result.shape) * _WITH_LEVELS)
    for name, (path, notes) in targets.items():
        shape = *result.shape, *samples[name].shape[2:]
        create_pyramid(path, shape, samples[name].dtype, pixel_um, notes, name not in names)

    blocks = list(Region.whole(result.shape).tiles(BLOCK_PX))
    count = counting(progress, len(blocks), "Writing the mosaic")

    def read(block: Region) -> list[np.ndarray]:
        return [result.raster(name).read(block) for name in names]

    with ExitStack() as files:
        paths = [targets[name][0] for name in names]
        writers = [PyramidWriter(path, files.enter_context(path.open("r+b"))) for path in paths]
        for block, maps in zip(blocks, in_parallel(read, blocks), strict=True):
            for writer, values in zip(writers, maps, strict=True):
                writer.put(block.top, block.left, values)
            count()


def _check_room(folder: Path, needed_bytes: float) -> None:
    free_bytes = shutil.disk_usage(folder).free
    if needed_bytes > free_bytes:
        sizes = f"{needed_bytes / 1e9:.1f} GB, and {free_bytes / 1e9:.1f} GB is free"
        raise OSError(errno.ENOSPC, f"the mosaic needs {sizes}")


def write_tile_table(path: Path, mosaic: MosaicRecord, rise_um: float | None) -> None:
    """`rise_um` is the height of one Z step, if that is known."""
    rows = []
    for tile in mosaic.tiles:
        z_um = None if tile.z_steps is None or rise_um is None else tile.z_steps * rise_um + 0.0
        rows.append((tile.name, tile.x_px, tile.y_px, z_um))
    write_table(path, ("name", "x_px", "y_px", "z_um"), rows)
