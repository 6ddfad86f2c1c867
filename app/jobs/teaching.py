"""Keep a crop or painted strokes as an example, under a name that the user typed."""

from collections.abc import Sequence
from pathlib import Path

from app.settings.folders import captures_folder, safe_name
from fusion_core.analysis.contract import Field
from fusion_core.analysis.strokes import Stroke
from fusion_core.errors import InputError
from fusion_core.features.classifier import UNKNOWN
from fusion_core.features.library import MAX_CROP_PX, Example, add_example
from fusion_core.model.region import Region
from fusion_core.model.result import Result

CHOOSE_AN_EXAMPLE = "Select a marked defect first, or move a box onto the example."
TAUGHT_FOLDER = "Taught settings"


def add_crop(library: Path, name: str, result: Result, box: Region | None) -> Example:
    """Without a box, the whole picture, if it is small enough to be one example."""
    name = _folder_name(name)
    if name.casefold() == UNKNOWN:
        raise InputError(f"'{name}' is the answer for an unknown crop, so it cannot name a class.")
    if box is None and max(result.shape) > MAX_CROP_PX:
        raise InputError(CHOOSE_AN_EXAMPLE)
    return add_example(library, name, result.raster().read(box), result.calibration.pixel_um)


def taught_folders() -> list[Path]:
    return sorted((captures_folder() / TAUGHT_FOLDER).glob("[!.]*/"))


def save_strokes(name: str, field: Field, strokes: Sequence[Sequence[Stroke]]) -> Path:
    """Add the picture, labelled by each class's strokes, to the taught setting of this name."""
    from fusion_core.analysis.phases.lessons import save_lesson  # analyses load on first use

    folder = captures_folder() / TAUGHT_FOLDER / _folder_name(name)
    save_lesson(folder, field, strokes)
    return folder


def _folder_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not name:
        raise InputError("Type the example's name first.")
    if safe_name(name) != name:  # mending it silently could merge two classes
        raise InputError(f"'{name}' cannot be a folder's name; try '{safe_name(name)}'.")
    return name
