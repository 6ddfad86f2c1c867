"""A tile's picture, small enough that the window can show a whole run."""

from pathlib import Path

import numpy as np

from fusion_core.files.results import open_result
from fusion_core.imaging.pixels import Levels, to_display

_SIDE_PX = 100  # the shorter side has up to twice this; 2,500 tiles then take some 100 MB


def thumbnail(folder: Path, white: int) -> np.ndarray:
    """In 8 bits. `white` is the camera's, so that all tiles are shown alike."""
    raster = open_result(folder).raster()
    level = max((min(raster.shape) // _SIDE_PX).bit_length() - 1, 0)
    return to_display(np.array(raster.read(level=level)), Levels(0, white))
