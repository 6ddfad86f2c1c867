"""What measuring adds to a result folder: the user's choices, and the tables."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fusion_core.analysis.pits.measurement import Measurement
from fusion_core.analysis.pits.settings import Choices
from fusion_core.files.result_folder import Change, ResultFolder, Snapshot
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.files.tables import write_table
from fusion_core.model.result import Result

FORMAT_VERSION = 1
RECORD, PITS, REPORT = "measurement.json", "pits.csv", "report.pdf"


def write_pits(path: Path, measurement: Measurement) -> None:
    header = ("id", "depth_um", "diameter_um", "area_um2", "volume_um3", "x_um", "y_um", "flags")
    rows = [
        (
            pit.id,
            *(round(v, 3) for v in (pit.depth, pit.diameter, pit.area, pit.volume, pit.x, pit.y)),
            " ".join(("lower_bound", *pit.flags)) if pit.flags else "",
        )
        for pit in measurement.pits
    ]
    write_table(path, header, rows)


def write_profile(path: Path, measurement: Measurement) -> None:
    units, profile = measurement.units, measurement.profile
    header = [n.replace("µ", "u") for n in (f"distance_{units.length}", f"height_{units.height}")]
    write_table(path, header, zip(profile.distance, profile.height, strict=True))


def save_choices(folder: Path, result: Result, choices: Choices, reported: bool = False) -> None:
    """With `reported`, note too that the folder's table and report were made from these."""
    with ResultFolder(folder).change() as change:
        put_choices(change, result, choices, reported)


def put_choices(change: Change, result: Result, choices: Choices, reported: bool = False) -> None:
    state = _state(result, choices)
    report = state if reported else _record_in(change.before).get("reported")
    content = {**state, "sources": result.sources, "reported": report}
    write_json(change.draft(RECORD), FORMAT_VERSION, content)


def load_choices(folder: Path, result: Result) -> Choices:
    """The saved choices, as far as they hold for `result`, which may have been fused anew."""
    saved = _read(folder)
    if not saved:
        return Choices()
    with reading(folder / RECORD):
        choices = Choices(**{name: _tuples(value) for name, value in saved["choices"].items()})
        same_frames = bool(result.sources) and saved["sources"] == list(result.sources)
        if saved["result_created"] != result.created and not same_frames:
            return Choices(operator=choices.operator)
        if saved["calibration"] != asdict(result.calibration):
            return choices.without_scale()
        return choices


def why_stale(folder: Path, result: Result, choices: Choices) -> str:
    """Why the folder's table and report no longer hold; empty if they do, or there are none."""
    with reading(folder / RECORD):
        then, now = _read(folder).get("reported"), _state(result, choices)
        if not then or not any((folder / name).exists() for name in (PITS, REPORT)):
            return ""
        causes = {
            "result_created": "they were made from another fusion",
            "calibration": "the calibration has changed",
            "choices": "the measurement has changed",
        }
        return next((cause for key, cause in causes.items() if then[key] != now[key]), "")


def _state(result: Result, choices: Choices) -> dict[str, Any]:
    state = {
        "result_created": result.created,
        "calibration": asdict(result.calibration),
        "choices": asdict(choices),
    }
    return json.loads(json.dumps(state))  # as it will be read back, with lists for tuples


def _read(folder: Path) -> dict[str, Any]:
    return ResultFolder(folder).read(_record_in)


def _record_in(files: Snapshot) -> dict[str, Any]:
    return read_json(files.path(RECORD), FORMAT_VERSION) if files.has(RECORD) else {}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
