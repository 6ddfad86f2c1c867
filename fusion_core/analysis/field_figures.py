"""`figures.json`: a field's figures, kept so that a job is pooled without measuring it again."""

import dataclasses
import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

import numpy as np

from fusion_core.analysis import get_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.findings import Figure, Findings
from fusion_core.analysis.parameters import Examples
from fusion_core.analysis.stored import Fused, load_choices
from fusion_core.errors import InputError
from fusion_core.files.examples import fingerprint, list_pairs
from fusion_core.files.result_folder import Change, ResultFolder, Snapshot
from fusion_core.files.results import read_record, record_in
from fusion_core.files.stored import read_json, reading, write_json
from fusion_core.model.parameters import Settings
from fusion_core.model.result import needs_heights
from fusion_core.model.specimen import FieldEntry
from fusion_core.version import VERSION

FORMAT_VERSION = 1
FIGURES = "figures.json"
_KEPT = ("refusal", "cautions", "used")  # of the findings, besides the figures
_PATHS = ("sources", "saved_in", "flat")  # of result.json; they change when a folder is moved


class Status(Enum):
    MEASURED = auto()
    NOT_MEASURED = auto()
    STALE = auto()
    REFUSED = auto()
    NO_HEIGHTS = auto()  # a snapped picture, and an analysis that needs heights


@dataclass(frozen=True)
class FieldFigures:
    """One analysis of one field. Only a field that is `MEASURED` has figures."""

    field: FieldEntry
    status: Status
    reason: str = ""  # why it has none
    figures: tuple[Figure, ...] = ()
    cautions: tuple[str, ...] = ()
    settings: Settings | None = None  # None until some are saved with the field
    used: Mapping[str, str] = dataclasses.field(default_factory=dict)  # see `Findings.used`
    shape: tuple[int, ...] = ()  # the rows and columns that were measured

    def __hash__(self) -> int:
        return hash(self.field)

    @classmethod
    def of(
        cls, entry: FieldEntry, findings: Findings, settings: Settings, shape: Sequence[int]
    ) -> FieldFigures:
        if findings.refusal:
            return cls(entry, Status.REFUSED, findings.refusal, settings=settings)
        figures, cautions = tuple(findings.figures), tuple(findings.cautions)
        return cls(
            entry, Status.MEASURED, "", figures, cautions, settings, findings.used, tuple(shape)
        )

    @property
    def is_due(self) -> bool:
        return self.status in (Status.NOT_MEASURED, Status.STALE)


def put_figures(
    change: Change, name: str, choices: Choices, findings: Findings, shape: Sequence[int]
) -> None:
    """Keep what analysis `name` found, with these choices, in the result that the folder has."""
    kept = _analyses_in(change.before)
    kept[name] = {
        "basis": _basis(record_in(change.before), name, choices),
        "shape": shape,
        "figures": [_plain(each) for each in findings.figures],
        **{key: getattr(findings, key) for key in _KEPT},
    }
    write_json(change.draft(FIGURES), FORMAT_VERSION, {"analyses": kept})


def load_figures(entry: FieldEntry, name: str) -> FieldFigures:
    """The kept figures if they still hold, or else why there are none. It reads no picture."""
    if entry.problem:
        return FieldFigures(entry, Status.REFUSED, entry.problem)
    try:
        return lacking_heights(entry, name) or _load(entry, name)
    except InputError as error:
        return FieldFigures(entry, Status.REFUSED, str(error))


def lacking_heights(entry: FieldEntry, name: str) -> FieldFigures | None:
    """What stands in for the figures if analysis `name` needs heights and this is a picture."""
    analysis = get_analysis(name)
    if analysis.needs_heights and not entry.has_heights:
        return FieldFigures(entry, Status.NO_HEIGHTS, needs_heights(f"'{analysis.title}'"))
    return None


def _load(entry: FieldEntry, name: str) -> FieldFigures:
    record = read_record(entry.folder)
    choices = load_choices(entry.folder, Fused.of(record))
    settings = choices.settings_of(name) if name in choices.settings else None
    kept = ResultFolder(entry.folder).read(_analyses_in).get(name)
    if not kept:
        return FieldFigures(entry, Status.NOT_MEASURED, "Not measured yet.", settings=settings)
    with reading(entry.folder / FIGURES):
        for subject, now in _basis(record, name, choices).items():
            if kept["basis"].get(subject) != now:
                reason = f"The {subject} has changed since it was measured."
                return FieldFigures(entry, Status.STALE, reason, settings=settings)
        figures = [_figure(each) for each in kept["figures"]]
        findings = Findings(figures, **{key: kept[key] for key in _KEPT})
        return FieldFigures.of(entry, findings, choices.settings_of(name), kept.get("shape", ()))


def _basis(record: dict[str, Any], name: str, choices: Choices) -> dict[str, str]:
    """Fingerprints of all that the figures depend on. A copy of the folder has the same."""
    result = {key: value for key, value in record.items() if key not in _PATHS}
    result["calibration"] = asdict(record["calibration"])
    settings = choices.settings_of(name)
    measurement = settings, choices.struck.get(name, ())
    basis = {"result": _digest(result), "measurement": _digest(measurement), "program": VERSION}
    for parameter in get_analysis(name).parameters:
        if isinstance(parameter, Examples) and (folder := settings[parameter.name]):
            # On a computer that lacks the folder, the figures stand: they cannot be made anew.
            with suppress(InputError, OSError):
                basis[parameter.label.lower()] = _digest(fingerprint(list_pairs(Path(folder))))
    return basis


def _digest(content: object) -> str:
    text = json.dumps(content, default=asdict)  # strokes and a mosaic's record are dataclasses
    # Stored and read back, 5.0 may become 5, which is no change.
    numbers_alike = json.loads(text, parse_int=float)
    return hashlib.sha256(json.dumps(numbers_alike, sort_keys=True).encode()).hexdigest()[:16]


def _analyses_in(files: Snapshot) -> dict[str, Any]:
    """Empty if the file is missing or unreadable, since measuring makes it anew."""
    try:
        with reading(files.folder / FIGURES):
            return dict(read_json(files.path(FIGURES), FORMAT_VERSION)["analyses"])
    except InputError:
        return {}


def _plain(figure: Figure) -> dict[str, Any]:
    """JSON takes neither NumPy's numbers nor NaN."""
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in vars(figure).items()}
    return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in plain.items()}


def _figure(stored: dict[str, Any]) -> Figure:
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
    return Figure(**values)
