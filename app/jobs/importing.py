"""Make a result of another instrument's height map or profile, so that it is measured alike."""

import math
from pathlib import Path

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files.height_maps import read_heights
from fusion_core.model.calibration import Calibration
from fusion_core.model.imported import FEWEST_POINTS, Imported, has_too_few_points
from fusion_core.model.notes import warning
from fusion_core.model.result import Recipe, Result
from fusion_core.model.stack import check_size
from fusion_core.render.relief import shaded_relief


def import_heights(path: Path) -> Result:
    """Its lowest point is at 0, its picture is a shaded relief, and nothing is written."""
    height, um_per_unit, spacing_um, simulated, is_own = read_heights(path)
    rows, columns = height.shape
    if has_too_few_points(rows, columns):
        raise InputError(f"{path} has {columns} x {rows} heights; a side needs {FEWEST_POINTS}.")
    if np.isnan(height).all():
        raise InputError(f"{path} has no measured height.")
    aspect = spacing_um[0] / spacing_um[1] if spacing_um and rows > 1 else 1.0
    imported = Imported(str(path.resolve()), rows, columns, aspect)
    check_size(f"On square pixels, {path}", *imported.square_shape)
    pixel_um = spacing_um and spacing_um[1] / imported.spacing_px[1]
    # The offset goes first: beside a large one, 32 bits would lose the texture.
    height = ((height - np.nanmin(height)) * (um_per_unit or 1)).astype(np.float32)
    pixels = imported.on_square_pixels(height)
    applies = {"height_unit_assumed": not um_per_unit, "own_heights_imported": is_own}
    return Result(
        image=imported.on_square_pixels(shaded_relief(height, imported.spacing_px)),
        height=pixels,
        confidence=np.isfinite(pixels) * np.uint8(255),
        beyond=np.zeros(pixels.shape, np.int8),
        recipe=Recipe(),
        # As for a stack that rises in steps of 1 µm, which makes the heights µm.
        calibration=Calibration(pixel_um, step_um=1.0, bottom_up=True),
        span_steps=math.ceil(np.nanmax(height)),
        frame_count=0,
        warnings=tuple(warning(code) for code in applies if applies[code]),
        sample=path.stem,
        simulated=simulated,
        imported=imported,
    )
