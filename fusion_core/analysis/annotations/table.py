"""The measurements on a result, as a table with one row a figure."""

from collections.abc import Sequence

from fusion_core.analysis.annotations.plane import plane_figures
from fusion_core.analysis.findings import Column, Figure, Row, Table
from fusion_core.model.annotations import Annotation
from fusion_core.model.result import Result
from fusion_core.model.units import Units

COLUMNS = (
    Column("name", "Name"),
    Column("quantity", "Quantity"),
    Column("value", "Value"),
    Column("uncertainty", "± (95 %)"),
    Column("unit", "Unit"),
    Column("note", "Note"),
)


def figures_of(annotation: Annotation, result: Result) -> list[Figure]:
    return plane_figures(annotation, Units.of(result.calibration))


def annotation_table(annotations: Sequence[Annotation], result: Result) -> Table:
    """Arrows and texts measure nothing, so they have no row."""
    rows = [
        Row(
            (annotation.name, each.title, each.value, each.uncertainty, each.unit, each.reason),
            lower_bounds=("value",) if each.lower_bound else (),
        )
        for annotation in annotations
        for each in figures_of(annotation, result)
    ]
    return Table("measurements", "Measurements", COLUMNS, rows)
