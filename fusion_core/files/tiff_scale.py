"""Pixel size and Z step from a TIFF's metadata. Plain dots per inch are no calibration."""

import math
from pathlib import Path
from typing import Any

import tifffile

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.images import read_notes
from fusion_core.files.lengths import in_um
from fusion_core.files.ome_metadata import read_ome
from fusion_core.model.calibration import Calibration

_DEFAULT_DPI = (2.54, 72, 96, 120, 144, 150, 300, 600)  # what programs write for want of a scale
_UM_PER_INCH = 25400
_DPI_ROUNDING = 2e-3  # 96 dpi is also written as 265 µm
_SCALES_UM = (1e-6, 1e6)  # those that a `Calibration` takes


def scale_of(path: Path) -> Calibration:
    """What a picture file of any kind says of its scale."""
    if path.suffix.lower() not in tiff.SUFFIXES:
        return Calibration(_if_possible(in_um(read_notes(path).get("pixel_um"), "um")))
    with tiff.decoding(path), tifffile.TiffFile(path) as file:
        return read_scale(file)


def read_scale(file: tifffile.TiffFile) -> Calibration:
    return stated_scale(*_microscope_scale(file))


def stated_scale(across: float | None, down: float | None, step: float | None) -> Calibration:
    """What can be believed of a pixel's width and height and a Z step, all in µm."""
    if across and _is_default_dpi(across) and step in (across, 1, 1e3, 1e4):
        step = None  # the converter that made up the one has made up the other
    return Calibration(square_pixel_um(across, down), _if_possible(step))


def square_pixel_um(across: float | None, down: float | None) -> float | None:
    """None for pixels that are not square, and for a screen's dots per inch as a length."""
    if not across or _is_default_dpi(across):
        return None
    return _if_possible(across) if math.isclose(across, down or across, rel_tol=0.01) else None


def _if_possible(length_um: float | None) -> float | None:
    return length_um if length_um and _SCALES_UM[0] <= length_um <= _SCALES_UM[1] else None


def _is_default_dpi(pixel_um: float) -> bool:
    dpi = _UM_PER_INCH / pixel_um
    return any(math.isclose(dpi, each, rel_tol=_DPI_ROUNDING) for each in _DEFAULT_DPI)


def read_map_scale(
    file: tifffile.TiffFile, path: Path
) -> tuple[tuple[float, float] | None, float | None]:
    """Of a height map, in µm: the spacing of its rows and columns, and the unit of its values."""
    across, down, _ = _microscope_scale(file)
    if not across:
        across, down = _metric_resolution(file.pages.first)
    unit = (file.imagej_metadata or {}).get("vunit")
    if file.is_shaped and file.shaped_metadata:  # a description in JSON
        unit = file.shaped_metadata[0].get("unit")
    if unit and not in_um(1, unit):
        raise InputError(f"The values of {path} are in '{unit}', not in a length such as µm.")
    return (down or across, across) if across else None, in_um(1, unit)


def _metric_resolution(page: Any) -> list[float | None]:
    unit = {3: "cm", 4: "mm", 5: "um"}.get(page.resolutionunit)
    sizes = [in_um(count and 1 / count, unit) for count in page.resolution]
    return [None, None] if unit == "cm" and sizes[0] and _is_default_dpi(sizes[0]) else sizes


def _microscope_scale(file: tifffile.TiffFile) -> tuple[float | None, float | None, float | None]:
    """A pixel's width and height, and the Z step, in µm."""
    across = down = step = None
    if images := read_ome(file.ome_metadata or "") if file.is_ome else []:
        (across, down), step = images[0].pixel_um, images[0].step_um
    elif notes := file.imagej_metadata:
        unit = notes.get("unit")
        across, down = (in_um(n and 1 / n, unit) for n in file.pages.first.resolution)
        step = in_um(notes.get("spacing"), notes.get("zunit", unit))
    elif file.is_micromanager:
        summary = (file.micromanager_metadata or {}).get("Summary", {})
        across, step = (
            in_um(summary.get("PixelSize_um"), "um"),
            in_um(summary.get("z-step_um"), "um"),
        )
    elif file.is_fei:
        across = in_um((file.fei_metadata or {}).get("Scan", {}).get("PixelWidth"), "m")
    return across, down, step
