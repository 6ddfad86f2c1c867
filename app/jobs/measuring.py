"""Measure a result, and put its table and report in its folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fusion_core.analysis.pits.measurement import Measurement, measure
from fusion_core.analysis.pits.settings import Choices
from fusion_core.analysis.pits.stored import PITS, REPORT, load_choices, put_choices, write_pits
from fusion_core.analysis.topography.levelling import NoFlatSurface
from fusion_core.errors import InputError
from fusion_core.files.result_folder import Change, ResultFolder
from fusion_core.files.results import check_unchanged, put_result, read_result
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.result import Result
from fusion_core.render.crops import Crop, suggest_crops


def missing_scale(calibration: Calibration) -> dict[str, str]:
    """What must still be supplied before sizes are in µm, and the option that supplies each."""
    needed = (
        ("pixel size", "--pixel-um", calibration.pixel_um),
        ("Z step", "--step-um", calibration.step_um),
    )
    return {name: option for name, option, value in needed if value is None}


def measure_or_show(result: Result, choices: Choices, progress: Progress = silent) -> Measurement:
    """Without a flat surface, the heights unlevelled: they can still be viewed and exported."""
    try:
        return measure(result, choices, progress)
    except NoFlatSurface:
        return measure(result, replace(choices, form="none"), progress)


def measure_folder(
    folder: Path, scale: Calibration, changes: Mapping[str, Any], progress: Progress = silent
) -> Measurement:
    """Report on a stored result. `changes` go over its saved choices, and `scale` on record."""
    stored = read_result(folder)
    result = stored.recalibrated(scale)
    if missing := missing_scale(result.calibration):
        raise InputError(
            f"{folder} is uncalibrated: supply the {' and the '.join(missing)} "
            f"with {' and '.join(missing.values())}."
        )
    choices = replace(load_choices(folder, result), **changes)
    measurement = measure(result, choices, part(progress, 0, 0.5))
    with ResultFolder(folder).change() as change:
        check_unchanged(change, stored)
        if result is not stored:
            put_result(change, result)
        _put_report(change, measurement, suggest_crops(result), part(progress, 0.5, 1))
    return measurement


def report_into(
    folder: Path, measurement: Measurement, crops: Sequence[Crop], progress: Progress = silent
) -> Path:
    with ResultFolder(folder).change() as change:
        _put_report(change, measurement, crops, progress)
    return folder / REPORT


def _put_report(
    change: Change, measurement: Measurement, crops: Sequence[Crop], progress: Progress
) -> None:
    from app.report.pdf import write_report  # loads Qt

    write_report(change.draft(REPORT), measurement, crops, progress)
    if measurement.levelled:
        write_pits(change.draft(PITS), measurement)
    else:  # an empty table would say that there are no pits
        change.remove(PITS)
    put_choices(change, measurement.result, measurement.choices, reported=True)
