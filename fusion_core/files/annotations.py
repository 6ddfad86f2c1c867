"""`annotations.json`: the measurements and crop boxes that were drawn on a result."""

from dataclasses import asdict
from typing import Any

from fusion_core.files.result_folder import ResultFolder, Snapshot
from fusion_core.files.results import ANNOTATIONS
from fusion_core.files.stored import StrPath, read_json, reading, write_json
from fusion_core.model.annotations import DEEPEST, Annotation, Crop, Marks, Tool, free_name
from fusion_core.model.region import Region
from fusion_core.model.result import Result

FORMAT_VERSION = 1


def write_marks(folder: StrPath, result: Result, marks: Marks) -> None:
    """Save what is drawn on `result` in its folder, in place of what was drawn before."""
    content = {
        "result_created": result.created,
        "checksum": result.checksum,
        "bottom_up": bool(result.calibration.bottom_up),
        "shape": result.shape,
        "annotations": [asdict(each) for each in marks.annotations],
        "crops": [{"name": name, **region._asdict()} for name, region in marks.crops],
    }
    with ResultFolder(folder).change() as change:
        _marks_in(change.before, result)  # a file that cannot be read is not written over
        write_json(change.draft(ANNOTATIONS), FORMAT_VERSION, content)


def read_marks(folder: StrPath, result: Result) -> Marks:
    """What was drawn on `result`, or on another fusion of the same frames."""
    return ResultFolder(folder).read(lambda files: _marks_in(files, result))


def _marks_in(files: Snapshot, result: Result) -> Marks:
    if not files.has(ANNOTATIONS):
        return Marks()
    saved = read_json(files.path(ANNOTATIONS), FORMAT_VERSION)
    shape = result.shape
    with reading(files.folder / ANNOTATIONS):
        same_frames = result.checksum and saved["checksum"] == result.checksum
        same_picture = same_frames or saved["result_created"] == result.created
        if not same_picture or tuple(saved["shape"]) != shape:
            return Marks()
        annotations = tuple(_annotation(each, shape) for each in saved["annotations"])
        crops = tuple(_crop(each, shape) for each in saved["crops"])
        if saved["bottom_up"] != bool(result.calibration.bottom_up):  # it is now the highest
            name = free_name("Crop", [crop.name for crop in crops])
            crops = tuple(Crop(name, c.region) if c.name == DEEPEST else c for c in crops)
        return Marks(annotations, crops)


def _annotation(saved: dict[str, Any], shape: tuple[int, int]) -> Annotation:
    points = tuple((float(row), float(column)) for row, column in saved["points"])
    for row, column in points:
        if not (-0.5 <= row <= shape[0] - 0.5 and -0.5 <= column <= shape[1] - 0.5):
            raise ValueError(f"a point of '{saved['name']}' lies outside the picture")
    steps_px = tuple(saved.get("steps_px", ()))  # a script that writes points has none
    return Annotation(Tool(saved["tool"]), points, str(saved["name"]), steps_px)


def _crop(saved: dict[str, Any], shape: tuple[int, int]) -> Crop:
    region = Region(*(int(saved[edge]) for edge in Region._fields))
    if min(region.shape) <= 0 or not Region.whole(shape).contains(region):
        raise ValueError(f"the crop '{saved['name']}' lies outside the picture")
    return Crop(str(saved["name"]), region)
