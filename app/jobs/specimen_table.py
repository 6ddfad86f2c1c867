"""Specimens' figures as a CSV file: a row of means for each, and then a row for each field."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from app.jobs.batch.summary import LOWER_BOUND, UNCERTAINTY
from app.text.figures import reasons
from app.text.specimens import pooling_cautions
from fusion_core.analysis.field_figures import FieldFigures
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.specimen_figures import SpecimenFigures, differences
from fusion_core.files.tables import write_table
from fusion_core.model.specimen import JobDetails

FIELD_COUNT = "_n"  # the ending of the column that says how many fields a mean rests on
_DETAILS = ("job", "customer", "specimen", "material", "treatment")
_FIRST = (*_DETAILS, "field", "simulated")
Cells = dict[str, object]


def write_specimen_table(path: Path, name: str, specimens: Sequence[SpecimenFigures]) -> None:
    """With the figures of analysis `name`."""
    unlike = differences(name, [field for each in specimens for field in each.fields])
    rows = [row for each in specimens for row in _rows(name, each, unlike)]
    figures = {f.name: None for each in specimens for field in each.fields for f in field.figures}
    endings = ("", UNCERTAINTY, LOWER_BOUND, FIELD_COUNT)
    filled = {column for row in rows for column, value in row.items() if value is not None}
    header = [*_FIRST, *(f + end for f in figures for end in endings if f + end in filled), "note"]
    write_table(path, header, ([row.get(column) for column in header] for row in rows))


def _rows(
    name: str, figures: SpecimenFigures, unlike: Mapping[str, list[FieldFigures]]
) -> Iterator[Cells]:
    details, job = figures.specimen.details, figures.specimen.job
    order = job.details if job else JobDetails()
    first = order.number, order.customer, details.name, details.material, details.treatment
    shared: Cells = dict(zip(_DETAILS, first, strict=True))
    pooled = figures.pooled.values()
    yield shared | {
        "field": "mean",
        "simulated": any(each.field.simulated for each in figures.fields),
        **_cells(each.mean for each in pooled),
        **{each.mean.name + FIELD_COUNT: each.count for each in pooled},
        "note": " ".join(pooling_cautions(name, [figures])),
    }
    for each in figures.fields:
        odd = [f"'{title}' differs from most fields." for title in unlike if each in unlike[title]]
        notes = [each.reason, *odd, *reasons(each.figures), *each.cautions]
        yield shared | {
            "field": each.field.name,
            "simulated": each.field.simulated,
            **_cells(each.figures),
            "note": " ".join(notes).strip(),
        }


def _cells(figures: Iterable[Figure]) -> Cells:
    cells: Cells = {}
    for figure in figures:
        value = figure.value
        cells[figure.name] = " ".join(value) if isinstance(value, tuple) else value
        cells[figure.name + UNCERTAINTY] = figure.uncertainty
        cells[figure.name + LOWER_BOUND] = bool(figure.lower_bound) or None
    return cells
