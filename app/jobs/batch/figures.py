"""Analyse a batch's results, and turn the figures into cells of the summary."""

import json
from collections.abc import Mapping
from pathlib import Path

from app.jobs.batch.changes import stamp_of
from app.jobs.batch.entries import Analysed, Cells
from app.jobs.batch.summary import LOWER_BOUND, UNCERTAINTY
from app.jobs.measuring import analyse_inputs
from app.text.figures import figure_text, reasons
from app.text.measurements import analysis_facts, cautions
from fusion_core.analysis import get_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.exports import findings_record
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.parameters import Folder
from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress


def settings_text(name: str, changes: Mapping[str, object]) -> str:
    """It differs if the settings do, or a library's files. Raises `InputError` for a bad one."""
    settings = Choices().with_settings(name, changes).settings_of(name)
    given = {key: settings[key] for key in changes}
    for parameter in get_analysis(name).parameters:
        if isinstance(parameter, Folder) and (folder := given.get(parameter.name)):
            given[parameter.name] = folder, stamp_of(sorted(Path(folder).rglob("*")))
    return json.dumps(given, sort_keys=True, default=str)


def analyse_result(
    name: str, folder: Path, changes: Mapping[str, object], stamp: str, progress: Progress
) -> Analysed:
    settings = settings_text(name, changes)
    (outcome,) = analyse_inputs(name, [folder], Calibration(), changes, progress)
    if isinstance(outcome, InputError):
        return Analysed(stamp, settings, {"refused": str(outcome)}, str(outcome), refused=True)
    main = (figure for figure in outcome.findings.figures if not figure.group)
    words = "; ".join(f"{figure.title}: {figure_text(figure)}" for figure in main)
    cells = _cells(outcome)
    words = " ".join([f"{words}.", str(cells["refused"]), *outcome.findings.cautions])
    return Analysed(stamp, settings, cells, words.strip(), refused=False)


def _cells(measurement: Measurement) -> Cells:
    figures, record = measurement.findings.figures, findings_record(measurement.findings)
    cells: Cells = {"refused": " ".join(reasons(figures))}
    for figure in figures:
        value = record[figure.name]
        cells[figure.name] = " ".join(value) if isinstance(value, tuple) else value
        cells[figure.name + UNCERTAINTY] = record["uncertainties"].get(figure.name)
        cells[figure.name + LOWER_BOUND] = bool(figure.lower_bound) or None
    facts = (f"{title}: {fact}" for title, fact in analysis_facts(measurement))
    return cells | {"warnings": " ".join(cautions(measurement)), "settings": "; ".join(facts)}
