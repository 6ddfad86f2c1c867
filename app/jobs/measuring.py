"""Analyse stored fields, and put a result's tables and report in its folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from app.jobs.importing import import_heights
from app.settings.lab import load_lab
from fusion_core.analysis import IMPORTS_ANALYSIS, get_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.exports import save_table
from fusion_core.analysis.findings import Findings
from fusion_core.analysis.measurement import Measurement, analyse, analyse_or_refuse
from fusion_core.analysis.stored import (
    load_choices,
    put_choices,
    reported_analyses,
    table_file,
)
from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.annotations import read_marks
from fusion_core.files.height_maps import SUFFIXES as HEIGHT_SUFFIXES
from fusion_core.files.height_maps import holds_heights
from fusion_core.files.result_folder import Change, ResultFolder
from fusion_core.files.results import (
    HEIGHT,
    REPORT,
    check_unchanged,
    holds_result,
    put_result,
    read_result,
)
from fusion_core.files.series import ChoiceNeeded
from fusion_core.files.specimens import read_specimens
from fusion_core.files.stacks import read_stack
from fusion_core.fusion import Fusion
from fusion_core.methods.contract import Memo
from fusion_core.model.annotations import Crop
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress, nth, part, silent
from fusion_core.model.result import Recipe, Result

_OPTIONS = {
    "pixel_um": "--pixel-um",
    "step_um": "--step-um",
    "bottom_up": "--top-down or --bottom-up",
}


class Unmeasurable(InputError):
    """An analysis has refused a field."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings.refusal)
        self.wanted = findings.wanted


def uncalibrated(subject: str, missing: Mapping[str, str]) -> InputError:
    """The refusal for what `Analysis.missing_scale` lists."""
    wanted = ", and ".join(f"the {title} with {_OPTIONS[key]}" for key, title in missing.items())
    return InputError(f"{subject} is uncalibrated: supply {wanted}.")


def analyse_inputs(
    name: str,
    paths: Sequence[Path],
    scale: Calibration,
    changes: Mapping[str, object],
    progress: Progress = silent,
    report: bool = False,
) -> Iterator[Measurement | InputError]:
    """For each field, its measurement or why there is none. Only `report` writes anything.

    `changes` go over a result's saved settings, and `scale` over its calibration.
    """
    Choices().with_settings(name, changes)  # a bad setting is no fault of one field
    if report and (files := [path for path in paths if not path.is_dir()]):
        raise InputError(f"{files[0]} is no result folder, so it has no place for a report.")

    def edited(saved: Choices, _: Calibration) -> Choices:
        return saved.with_settings(name, changes)

    memo = Memo()
    for done, path in enumerate(paths):
        hook = nth(progress, done, len(paths))
        try:
            if report:
                yield measure_folder(path, name, scale, edited, hook)
            else:
                field, saved = _read_field(path, scale, get_analysis(name).takes_imports)
                yield _measured(name, field, edited(saved, field.calibration), path, hook, memo)
        except InputError as error:
            yield error


def _read_field(path: Path, scale: Calibration, takes_imports: bool) -> tuple[Field, Choices]:
    if takes_imports and path.name == HEIGHT and holds_result(path.parent):
        path = path.parent  # which knows how far those heights can be trusted
    if path.is_dir() and holds_result(path):
        result = read_result(path).recalibrated(scale)
        return Field.of(result), load_choices(path, result)
    # A TIFF of whole numbers may be meant as heights too, and importing says why it is not taken.
    if takes_imports and (holds_heights(path) or path.suffix.lower() in tiff.SUFFIXES):
        return Field.of(import_heights(path).recalibrated(scale)), Choices()
    if path.suffix.lower() in HEIGHT_SUFFIXES and path.is_file():
        raise InputError(f"{path} is a file of heights, which only '{IMPORTS_ANALYSIS}' takes.")
    return Field.of(_read_picture(path).recalibrated(scale)), Choices()


def _read_picture(path: Path) -> Result:
    with suppress(ChoiceNeeded):
        if (stack := read_stack(path)).is_picture:
            return Fusion(stack).result(Recipe())
    raise InputError(f"{path} holds several pictures; fuse it, and give its result.")


def _measured(
    name: str, field: Field, choices: Choices, path: Path, progress: Progress, memo: Memo
) -> Measurement:
    """Calibrated and not refused, or else an `InputError`."""
    analysis = get_analysis(name)
    if reason := analysis.why_not(field):  # first, since no scale would mend it
        raise InputError(f"{path}: {reason}")
    if missing := analysis.missing_scale(field.calibration):
        raise uncalibrated(str(path), missing)
    measurement = analyse(name, field, choices, progress, memo)
    if measurement.findings.refusal:
        raise Unmeasurable(measurement.findings)
    return measurement


def measure_folder(
    folder: Path,
    name: str,
    scale: Calibration,
    edit: Callable[[Choices, Calibration], Choices],
    progress: Progress = silent,
) -> Measurement:
    """Report on a stored result, with its saved choices edited, and with `scale` put on record."""
    stored = read_result(folder)
    result = stored.recalibrated(scale)
    if result.is_large and result is not stored:  # first, since its maps are read from the files
        with ResultFolder(folder).change() as change:
            check_unchanged(change, stored)
            put_result(change, result, progress)
        result = stored = read_result(folder)
    choices = edit(load_choices(folder, result), result.calibration).reporting(name)
    hook = part(progress, 0, 0.5)
    measurement = _measured(name, Field.of(result), choices, folder, hook, Memo())
    with ResultFolder(folder).change() as change:
        check_unchanged(change, stored)
        if result is not stored:
            put_result(change, result)
        _put_report(change, result, measurement, (), part(progress, 0.5, 1))
    return measurement


def report_into(
    folder: Path, measurement: Measurement, crops: Sequence[Crop], progress: Progress = silent
) -> Path:
    """The report has each analysis of `measurement.choices.in_report`."""
    assert measurement.field.result
    with ResultFolder(folder).change() as change:
        _put_report(change, measurement.field.result, measurement, crops, progress)
    return folder / REPORT


def _put_report(
    change: Change, result: Result, known: Measurement, crops: Sequence[Crop], progress: Progress
) -> None:
    from app.report.contents import MeasuredField, field_report  # slow to load
    from app.report.cover import Cover
    from app.report.formats import write_report

    choices = known.choices
    measurements = [
        known
        if name == known.name
        else measure_or_refuse(name, known.field, choices, part(progress, 0, 0.3))
        for name in choices.in_report
    ]
    marks = read_marks(change.folder, result)
    measured = MeasuredField(
        result, choices, replace(marks, crops=tuple(crops) or marks.crops), measurements
    )
    (specimen,) = read_specimens([change.folder])
    report = field_report(measured, specimen, Cover(load_lab()))
    write_report(change.draft(REPORT), report, part(progress, 0.5, 1))
    for name in (*reported_analyses(change.before), *choices.in_report):
        change.remove(table_file(name))
    for measurement in measurements:
        if tables := measurement.findings.tables:
            save_table(change.draft(table_file(measurement.name)), tables[0])
    put_choices(change, result, choices, reported=True)


def measure_or_refuse(name: str, field: Field, choices: Choices, progress: Progress) -> Measurement:
    """If it cannot be measured in true units, the findings say why."""
    analysis = get_analysis(name)
    if not analysis.why_not(field) and (missing := analysis.missing_scale(field.calibration)):
        refusal = f"It needs the {' and the '.join(missing.values())}. Calibrate the result."
        return Measurement(name, field, choices, Findings(refusal=refusal))
    return analyse_or_refuse(name, field, choices, progress)
