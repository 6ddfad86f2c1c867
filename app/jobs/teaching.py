"""Add a crop to a library of examples, under a name that the user typed."""

from pathlib import Path

from app.settings.folders import safe_name
from fusion_core.errors import InputError
from fusion_core.features.classifier import NOTHING_SIMILAR
from fusion_core.features.library import Example, add_example
from fusion_core.model.region import Region
from fusion_core.model.result import Result


def add_crop(library: Path, name: str, result: Result, box: Region | None) -> Example:
    """Without a box, the whole picture."""
    name = " ".join(name.split())
    if not name:
        raise InputError("Type the example's name first.")
    if name.casefold() == NOTHING_SIMILAR:
        raise InputError(f"'{name}' is the answer for an unknown crop, so it cannot name a class.")
    if safe_name(name) != name:  # mending it silently could merge two classes
        raise InputError(f"'{name}' cannot be a folder's name; try '{safe_name(name)}'.")
    return add_example(library, name, result.raster().read(box), result.calibration.pixel_um)
