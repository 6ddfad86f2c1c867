"""The history of each objective's calibrations."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from app.settings.folders import settings_folder
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.model.checks import Check, Quantity
from hardware.objective import Objective

FORMAT_VERSION = 1
ANY_STATION = ""  # a pixel size belongs to the list of objectives, which knows no station


@dataclass(frozen=True)
class Entry:
    station: str  # as `Station.name`, which tells a simulated one from a real one
    objective: str
    check: Check


def load_history() -> list[Entry]:
    """Oldest first."""
    if not _path().exists():
        return []
    content = read_json(_path(), FORMAT_VERSION)
    with reading(_path()):
        return [
            Entry(each["station"], each["objective"], Check.from_record(each["check"]))
            for each in content["history"]
        ]


def history_of(station: str, objective: str) -> list[Check]:
    return [
        entry.check
        for entry in load_history()
        if entry.objective == objective and entry.station in (station, ANY_STATION)
    ]


def latest_checks(station: str, objective: Objective) -> tuple[Check, ...]:
    latest = {check.quantity: check for check in history_of(station, objective.name)}
    if (pixel := latest.get(Quantity.PIXEL_SIZE)) and pixel.value != objective.pixel_um:
        del latest[Quantity.PIXEL_SIZE]
    return tuple(latest.values())


def keep_check(entry: Entry) -> None:
    _store([*load_history(), entry])


def rename_objective(old: str, new: str) -> None:
    history = load_history()
    _store([replace(each, objective=new) if each.objective == old else each for each in history])


def forget_objective(name: str) -> None:
    """So that another objective of the same name does not inherit its checks."""
    _store([entry for entry in load_history() if entry.objective != name])


def _store(history: Sequence[Entry]) -> None:
    write_json(_path(), FORMAT_VERSION, {"history": list(map(asdict, history))})


def _path() -> Path:
    return settings_folder() / "checks.json"
