"""What measuring adds to a result folder: the user's choices, the tables and the report."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from fusion_core.analysis import ANALYSES
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.topography.profile import ProfileLine
from fusion_core.analysis.view import View
from fusion_core.files.result_folder import Change, ResultFolder, Snapshot
from fusion_core.files.results import MEASUREMENT, REPORT
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Result

FORMAT_VERSION = 4


class Fused(NamedTuple):
    """What tells one result from another, for a caller that has not read the pictures."""

    created: str
    sources: tuple[str, ...]
    checksum: int
    calibration: Calibration

    @classmethod
    def of(cls, record: dict[str, Any]) -> Fused:
        sources = tuple(record["sources"])
        return cls(record["created"], sources, record["checksum"], record["calibration"])


def table_file(name: str) -> str:
    """The file of an analysis's first table."""
    return f"{name}.csv"


def save_choices(folder: Path, result: Result, choices: Choices) -> None:
    with ResultFolder(folder).change() as change:
        put_choices(change, result, choices)


def put_choices(change: Change, result: Result, choices: Choices, reported: bool = False) -> None:
    """With `reported`, note too that the folder's tables and report were made from these."""
    state = {
        "result_created": result.created,
        "calibration": asdict(result.calibration),
        "choices": asdict(choices),
    }
    report = state if reported else _record_in(change.before).get("reported")
    content = {**state, "sources": result.sources, "checksum": result.checksum, "reported": report}
    write_json(change.draft(MEASUREMENT), FORMAT_VERSION, content)


def load_choices(folder: Path, result: Result | Fused) -> Choices:
    """The saved choices, as far as they hold for `result`, which may have been fused anew."""
    saved = ResultFolder(folder).read(_record_in)
    if not saved:
        return Choices()
    with reading(folder / MEASUREMENT):
        choices = _choices_in(saved)
        if saved["result_created"] != result.created and not _same_frames(saved, result):
            return Choices(operator=choices.operator)
        if saved["calibration"] != asdict(result.calibration):
            return choices.without_sizes()
        return choices


def _same_frames(saved: dict[str, Any], result: Result | Fused) -> bool:
    """Their paths change when a job's folder is renamed or copied; the checksum does not."""
    same_paths = bool(result.sources) and saved["sources"] == list(result.sources)
    return same_paths or (bool(result.checksum) and saved["checksum"] == result.checksum)


def reported_analyses(files: Snapshot) -> tuple[str, ...]:
    """Those whose tables the last report put into the folder."""
    reported = _record_in(files).get("reported")
    with reading(files.folder / MEASUREMENT):
        names = reported["choices"]["in_report"] if reported else ()
        return tuple(name for name in ANALYSES if name in names)


def why_stale(folder: Path, result: Result, choices: Choices) -> str:
    """Why the folder's tables and report no longer hold; empty if they do, or there are none."""

    def last_report(files: Snapshot) -> dict[str, Any] | None:
        written = (REPORT, *map(table_file, reported_analyses(files)))
        return _record_in(files).get("reported") if any(map(files.has, written)) else None

    reported = ResultFolder(folder).read(last_report)
    if not reported:
        return ""
    with reading(folder / MEASUREMENT):
        if reported["result_created"] != result.created:
            return "they were made from another fusion"
        if reported["calibration"] != asdict(result.calibration):
            return "the calibration has changed"
        if _choices_in(reported).shown_in_report() != choices.shown_in_report():
            return "the measurement has changed"
    return ""


def _choices_in(state: dict[str, Any]) -> Choices:
    """Those of an analysis that this version lacks are kept as they are."""
    saved = _with_tuples(state["choices"])
    saved["profiles"] = tuple(ProfileLine(**line) for line in saved["profiles"])
    saved["view"] = View(**saved["view"])
    choices = Choices(**saved)
    checked = {name: choices.settings_of(name) for name in choices.settings if name in ANALYSES}
    return replace(choices, settings=choices.settings | checked)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(each) for key, each in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _record_in(files: Snapshot) -> dict[str, Any]:
    if not files.has(MEASUREMENT):
        return {}
    record = read_json(files.path(MEASUREMENT), FORMAT_VERSION)
    with reading(files.folder / MEASUREMENT):
        version, was_reported = record["format_version"], bool(record["reported"])
        record.setdefault("checksum", 0)  # new in version 4
        for state in filter(None, (record, record["reported"])):
            if version < 2:
                state["choices"] = _from_version_1(state["choices"], was_reported)
            if version < 3:
                state["choices"] = _from_version_2(state["choices"])
    return record


def _from_version_1(old: dict[str, Any], was_reported: bool) -> dict[str, Any]:
    """Version 1 knew only pits, and had their settings among the other choices."""
    sizes = ("threshold", "outline_depth", "min_diameter")
    settings = {"level": old["form"], "points": old["points"]}
    settings |= {f"{size}_um": old[size] or 0 for size in sizes}
    return {
        "settings": {"pits": settings},
        "struck": {"pits": old["struck"]},
        "in_report": ["pits"] if was_reported else [],
        **{name: old[name] for name in ("line", "cursors", "ruler", "operator", "sample")},
    }


def _from_version_2(old: dict[str, Any]) -> dict[str, Any]:
    """Version 2 had one profile, a pixel wide, and kept no 3D view."""
    kept = {name: old[name] for name in old.keys() - {"line", "cursors"}}
    profile = {"ends": old["line"], "width_px": 1, "cursors": old["cursors"]}
    return kept | {"profiles": [profile], "view": {}}
