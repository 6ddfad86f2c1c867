"""Measure many fields alike, and keep their figures for pooling."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from app.jobs.measuring import measure_or_refuse
from fusion_core.analysis.contract import Field
from fusion_core.analysis.field_figures import FieldFigures, put_figures
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.specimen_figures import (
    SpecimenFigures,
    shared_settings,
    specimen_figures,
)
from fusion_core.analysis.stored import load_choices, put_choices
from fusion_core.errors import InputError
from fusion_core.files.result_folder import ResultFolder
from fusion_core.files.results import check_unchanged, read_result
from fusion_core.files.specimens import read_specimens
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, nth, silent
from fusion_core.model.specimen import Specimen


def measure_specimens(
    specimens: Sequence[Specimen],
    name: str,
    progress: Progress = silent,
    settings: Settings | None = None,
) -> list[SpecimenFigures]:
    """Measure the fields whose figures are missing or stale, and pool each specimen.

    A field with saved settings keeps them, and the others get those that most fields have.
    Given `settings`, every field is measured with those. What was drawn or struck out stays.
    A field that cannot be read or written raises `InputError`, once the others are done.
    """
    fields = [each for one in specimens for each in specimen_figures(one, name).fields]
    usual = usual_settings(name, fields)
    due = [each for each in fields if each.is_due or (settings is not None and each.settings)]
    errors = []
    for done, each in enumerate(due):
        changes = settings if settings is not None else {} if each.settings else usual
        try:
            _measure(each.field.folder, name, changes, nth(progress, done, len(due)))
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return [specimen_figures(each, name) for each in specimens]


def pool_with_specimen(folder: Path, measurement: Measurement) -> SpecimenFigures | None:
    """Keep a field's fresh figures, and pool its specimen's. None if it belongs to no specimen."""
    result, (owner,) = measurement.field.result, read_specimens([folder])
    if not (result and owner.folder):
        return None
    name = measurement.name
    with ResultFolder(folder).change() as change:
        check_unchanged(change, result)
        put_figures(change, name, measurement.choices, measurement.findings, result.shape)
    return specimen_figures(read_specimens([owner.folder])[0], name)


def usual_settings(name: str, fields: Sequence[FieldFigures]) -> Settings:
    saved = (shared_settings(name, each.settings) for each in fields if each.settings)
    counts = Counter(tuple(each.items()) for each in saved)
    return dict(counts.most_common(1)[0][0]) if counts else {}


def _measure(folder: Path, name: str, changes: Settings, progress: Progress) -> None:
    progress(0, "Measuring")
    result = read_result(folder)
    choices = load_choices(folder, result).with_settings(name, changes)
    findings = measure_or_refuse(name, Field.of(result), choices, progress).findings
    with ResultFolder(folder).change() as change:
        check_unchanged(change, result)
        # What was saved meanwhile stays, and makes these figures stale if it bears on them.
        put_choices(change, result, load_choices(folder, result).with_settings(name, changes))
        put_figures(change, name, choices, findings, result.shape)
