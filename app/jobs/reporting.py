"""Issue a report on any fields, specimens and jobs, or make an issued one again.

Every field is measured anew, so no stale figure can be printed. Nothing in its folder changes.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from app.jobs.measuring import measure_or_refuse
from app.jobs.pooling import usual_settings
from app.lettering import start_qt
from app.report.contents import MeasuredField, field_report
from app.report.cover import Cover
from app.report.formats import format_of, write_report
from app.report.issued import SUFFIX, load_issued, save_issued
from app.report.sections import Report
from app.report.series import FieldPart, series_report
from app.settings.folders import safe_name
from fusion_core.analysis import ANALYSES, DEFAULT_ANALYSIS, fitting_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Field
from fusion_core.analysis.specimen_figures import specimen_figures
from fusion_core.analysis.stored import Fused, load_choices
from fusion_core.errors import InputError
from fusion_core.files.annotations import read_marks
from fusion_core.files.results import read_record, read_result
from fusion_core.files.specimens import read_specimens
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.specimen import FieldEntry, Specimen
from fusion_core.parallel import in_parallel

ISSUED = "issued"  # the folder, beside a report, that keeps what it is made of
MAX_FIELDS = 500  # as many pages, and minutes of measuring: more is a wrong folder
MEASURING_SHARE = 0.8  # of the time


@dataclass(frozen=True)
class Contents:
    analyses: Sequence[str] = ()  # by default, those that the fields were measured with
    changes: Mapping[str, Settings] = field(default_factory=dict)  # by the analysis's name
    field_pages: bool = True  # whether each of several fields gets a page


@dataclass(frozen=True)
class Issued:
    stored: Path  # what `issue_again` takes
    unreadable: Sequence[str] = ()  # why fields are left out


def specimens_in(folders: Sequence[Path]) -> list[Specimen]:
    """Refuses what no report can be made of."""
    specimens = read_specimens(folders)
    entries = [entry for each in specimens for entry in each.fields]
    if len(entries) > MAX_FIELDS:
        raise InputError(f"A report takes at most {MAX_FIELDS} fields, not {len(entries)}.")
    found = [*(entry.folder for entry in entries), *(each.folder for each in specimens)]
    holders = {holder for each in found if each for holder in (each, *each.parents)}
    for folder in folders:
        if not entries or folder.resolve() not in holders:
            raise InputError(f"{folder} holds no result.")
    for each in specimens:
        if problem := each.problem or (each.job and each.job.problem):
            raise InputError(problem)
    return specimens


def issue(
    specimens: Sequence[Specimen],
    path: Path,
    cover: Cover,
    contents: Contents,
    progress: Progress = silent,
) -> Issued:
    """Write the report, and store it so that it can be made again."""
    format_of(path)
    for name in (*contents.analyses, *contents.changes):
        Choices().with_settings(name, contents.changes.get(name, {}))  # refuses a bad one now
    report, unreadable = _report_on(specimens, cover, contents, part(progress, 0, MEASURING_SHARE))
    stem = f"{safe_name(path.stem)}_{cover.issued:%Y-%m-%d}"
    names = (path.parent / ISSUED / f"{stem}_{number}{SUFFIX}" for number in count(1))
    stored = next(name for name in names if not name.exists())
    save_issued(stored, report)  # first, so that no report exists that cannot be made again
    try:
        write_report(path, report, part(progress, MEASURING_SHARE, 1))
    except BaseException:
        stored.unlink()
        raise
    return Issued(stored, unreadable)


def issue_again(stored: Path, path: Path, progress: Progress = silent) -> Issued:
    write_report(path, load_issued(stored), progress)
    return Issued(stored)


def _report_on(
    specimens: Sequence[Specimen], cover: Cover, contents: Contents, progress: Progress
) -> tuple[Report, list[str]]:
    entries = [entry for each in specimens for entry in each.fields]
    analyses = _analyses_for(entries, contents)
    usual = {
        name: usual_settings(
            name, [f for one in specimens for f in specimen_figures(one, name).fields]
        )
        for name in analyses
    }
    if len(entries) == len(specimens) == 1:
        measured = _measure(entries[0].folder, usual, contents, progress)
        return field_report(measured, specimens[0], cover), []
    parts: dict[FieldEntry, FieldPart] = {}
    unreadable = []

    def hook(_: float, __: str) -> None:
        progress(len(parts) / len(entries), "Measuring the fields")

    def part_of(entry: FieldEntry) -> FieldPart:
        try:
            hook(0, "")
            if entry.problem:
                raise InputError(entry.problem)
            measured = _measure(entry.folder, usual, contents, hook)
        except InputError as error:
            unreadable.append(f"{entry.folder} is left out. {error}")
            return FieldPart.unreadable(entry, analyses, str(error))
        return FieldPart.of(entry, measured, contents.field_pages)

    start_qt()  # here, since the threads may need its fonts
    for entry, field_part in zip(entries, in_parallel(part_of, entries), strict=True):
        parts[entry] = field_part
    if len(unreadable) == len(entries):
        raise InputError(f"No field can be read. {unreadable[0]}")
    return series_report(specimens, parts, analyses, cover), unreadable


def _analyses_for(entries: Sequence[FieldEntry], contents: Contents) -> list[str]:
    """Those asked for, or added to any field's report, or set up in any; or else one that fits."""
    saved = []
    for entry in entries:
        with suppress(InputError):  # it is told when the field is measured
            saved.append(load_choices(entry.folder, Fused.of(read_record(entry.folder))))
    for names in (
        {*contents.analyses, *contents.changes},
        {name for choices in saved for name in choices.in_report},
        {name for choices in saved for name in choices.settings},
    ):
        if known := [name for name in ANALYSES if name in names]:
            return known
    for entry in sorted(entries, key=lambda entry: not entry.has_heights):
        with suppress(InputError):
            return [fitting_analysis(Field.of(read_result(entry.folder)))]
    return [DEFAULT_ANALYSIS]


def _measure(
    folder: Path, usual: Mapping[str, Settings], contents: Contents, progress: Progress
) -> MeasuredField:
    """By each analysis of `usual`, with those settings if the field has none of its own."""
    result = read_result(folder)
    choices = load_choices(folder, result)
    for name, settings in usual.items():
        if name not in choices.settings:
            choices = choices.with_settings(name, settings)
        choices = choices.with_settings(name, contents.changes.get(name, {}))
    measurements = [measure_or_refuse(name, Field.of(result), choices, progress) for name in usual]
    return MeasuredField(result, choices, read_marks(folder, result), measurements)
