"""The part of a field that roughness reads: a box, or on a large mosaic what lies round a line."""

import numpy as np

from fusion_core.analysis.contract import check_part
from fusion_core.analysis.geometry import Line
from fusion_core.errors import InputError
from fusion_core.imaging.grid import CELL_PX
from fusion_core.model.region import Region
from fusion_core.model.result import Result

LINE_MARGIN_PX = 64  # the trial errors and the bridging of gaps draw on heights beside the line


def part_around(points: Line, result: Result, margin_px: int = 0) -> Region:
    """It starts on a cell of the heights, so that the same points are read as in the whole."""
    if result.imported:
        raise InputError("A box needs a fused stack; evaluate the whole area or a line.")
    if not ((np.array(points) >= -1) & (np.array(points) <= result.shape)).all():
        raise InputError("Both points must lie inside the picture.")
    first, last = np.sort(np.rint(points).astype(int), axis=0).clip(0, np.subtract(result.shape, 1))
    box = Region(*first.tolist(), *(last + 1).tolist()).grown(margin_px, result.shape)
    box = box._replace(top=box.top // CELL_PX * CELL_PX, left=box.left // CELL_PX * CELL_PX)
    if result.is_large:
        check_part(box)
    return box
