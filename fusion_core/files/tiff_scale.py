"""Pixel size and Z step from a TIFF's metadata. Plain dots per inch are no calibration."""

import math
from pathlib import Path
from typing import Any

import tifffile

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.model.calibration import Calibration

UM_PER = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "pm": 1e-6, "µin": 0.0254, "uin": 0.0254}
UM_PER |= dict.fromkeys(["um", "µm", "μm", "\\u00b5m", "micron", "microns", "micrometer"], 1.0)
UM_PER |= dict.fromkeys(["å", "angstrom", "angstroms"], 1e-4)  # as stylus instruments write
_DEFAULT_DPI = (2.54, 72, 96, 150, 300, 600)  # what programs write when they know no scale


def scale_of(path: Path) -> Calibration:
    """What a picture file of any kind says of its scale."""
    if path.suffix.lower() not in tiff.SUFFIXES:
        return Calibration()
    with tiff.decoding(path), tifffile.TiffFile(path) as file:
        return read_scale(file)


def read_scale(file: tifffile.TiffFile) -> Calibration:
    across, down, step = _microscope_scale(file)
    square = across and math.isclose(across, down or across, rel_tol=0.01)
    return Calibration(pixel_um=across if square else None, step_um=step)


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
    if unit and not _um(1, unit):
        raise InputError(f"The values of {path} are in '{unit}', not in a length such as µm.")
    return (down or across, across) if across else None, _um(1, unit)


def _metric_resolution(page: Any) -> list[float | None]:
    unit = {3: "cm", 4: "mm", 5: "um"}.get(page.resolutionunit)
    dpi = page.resolution[0] * 2.54
    if unit == "cm" and any(math.isclose(dpi, each, rel_tol=1e-3) for each in _DEFAULT_DPI):
        unit = None
    return [_um(count and 1 / count, unit) for count in page.resolution]


def _microscope_scale(file: tifffile.TiffFile) -> tuple[float | None, float | None, float | None]:
    """A pixel's width and height, and the Z step, in µm."""
    across = down = step = None
    if file.is_ome:
        image = tifffile.xml2dict(file.ome_metadata or "")["OME"].get("Image", {})
        pixels = (image[0] if isinstance(image, list) else image).get("Pixels", {})
        across, down, step = (
            _um(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
            for axis in "XYZ"
        )
    elif notes := file.imagej_metadata:
        unit = notes.get("unit")
        across, down = (_um(n and 1 / n, unit) for n in file.pages.first.resolution)
        step = _um(notes.get("spacing"), notes.get("zunit", unit))
    elif file.is_micromanager:
        summary = (file.micromanager_metadata or {}).get("Summary", {})
        across, step = _um(summary.get("PixelSize_um"), "um"), _um(summary.get("z-step_um"), "um")
    elif file.is_fei:
        across = _um((file.fei_metadata or {}).get("Scan", {}).get("PixelWidth"), "m")
    return across, down, step


def _um(length: Any, unit: object) -> float | None:
    factor = UM_PER.get(str(unit).lower())
    if not (factor and isinstance(length, int | float) and 0 < abs(length) < math.inf):
        return None
    return float(f"{abs(length) * factor:.8g}")  # a TIFF keeps it as a rounded fraction
