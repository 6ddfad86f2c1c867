"""Other instruments' height maps and profiles: X3P, float TIFF and text."""

from pathlib import Path

import numpy as np
import tifffile

from fusion_core.errors import InputError
from fusion_core.files import images, tiff
from fusion_core.files.profile_text import read_profile_text
from fusion_core.files.results import FILES, RECORD
from fusion_core.files.stored import reading
from fusion_core.files.tiff_scale import read_map_scale
from fusion_core.model.imported import HeightFile

X3P = ".x3p"
SUFFIXES = {X3P, ".txt", ".csv", ".tsv", ".dat", ".asc"}  # besides those of a TIFF
_NO_DATA = 1e9  # programs mark a gap by a huge number, such as the lowest float
_NO_DATA_CODES = (-9999, -99999, 9999, 99999)  # or by one of these


def holds_heights(path: Path) -> bool:
    """Whether a file is to be taken for heights, rather than for a picture or a stack."""
    if not path.is_file() or not path.stat().st_size:
        return False
    if path.suffix.lower() not in tiff.SUFFIXES:
        return path.suffix.lower() in SUFFIXES
    with tiff.decoding(path), tifffile.TiffFile(path) as file:
        first = file.series[0] if file.series else None
        is_map = first is not None and first.ndim == 2 and first.dtype.kind == "f"
        return is_map and sum(each.shape == file.series[0].shape for each in file.series) == 1


def read_heights(path: Path) -> HeightFile:
    with reading(path):
        if path.stat().st_size == 0:
            raise InputError(f"{path} is empty.")
    if path.suffix.lower() == X3P:
        from fusion_core.files.x3p import read_x3p  # slow to load

        found = read_x3p(path)
    elif path.suffix.lower() in images.SUFFIXES:
        found = _read_tiff(path)
    else:
        found = read_profile_text(path)
    return found._replace(height=_with_gaps(found.height))


def _with_gaps(height: np.ndarray) -> np.ndarray:
    """A code is a true height if the others come near it, as they may in nanometres."""
    height = np.where(np.abs(height) < np.float32(_NO_DATA), height, np.nan)
    for code in _NO_DATA_CODES:
        if (marked := height == np.float32(code)).any():
            others = height[np.isfinite(height) & ~marked].astype(float)
            if not others.size or np.abs(others - code).min() > np.ptp(others):
                height[marked] = np.nan
    return height


def _read_tiff(path: Path) -> HeightFile:
    height = images.read_image(path)
    if height.dtype.kind != "f" or height.ndim != 2:
        raise InputError(
            f"{path} is a picture, not a height map: its values are brightness. Fuse a stack and "
            "give its result, or give an X3P file or a TIFF of floating-point heights."
        )
    with tiff.decoding(path), tifffile.TiffFile(path) as file:
        spacing_um, um_per_unit = read_map_scale(file, path)
        simulated = (file.imagej_metadata or {}).get("source") == "simulated"
        if (no_data := file.pages.first.tags.valueof("GDAL_NODATA")) is not None:
            height[height == float(no_data)] = np.nan
    is_own = path.name in FILES and path.with_name(RECORD).is_file()
    return HeightFile(height, um_per_unit, spacing_um, simulated, is_own)
