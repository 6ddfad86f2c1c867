"""The measurements on a result, as a table with one row a figure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.annotations.heights import height_difference, length_3d, unmeasured_share
from fusion_core.analysis.annotations.plane import plane_readings
from fusion_core.analysis.findings import Column, Figure, Row, Table
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.calibration import Calibration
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
NOT_LEVELLED = "Height differences are not levelled, so they include the specimen's tilt."


class Reading(NamedTuple):
    figure: Figure
    remark: str = ""  # what a reader must know of its value

    @property
    def note(self) -> str:
        return self.figure.reason or self.remark


def readings(annotation: Annotation, subject: Result | Calibration) -> list[Reading]:
    """All that one annotation measures. Of a live picture, only the calibration is known."""
    if isinstance(subject, Calibration):
        return list(map(Reading, plane_readings(annotation, Units.of(subject), {})))
    figures = plane_readings(annotation, Units.of(subject.calibration), subject.checks)
    found = list(map(Reading, figures))
    if _reads_heights(annotation, subject):
        points = np.array(annotation.points)
        rise = height_difference(points, subject)
        length = length_3d(points, subject, figures[0].uncertainty or 0)
        remark = _gap_remark(unmeasured_share(points, subject))
        found += [Reading(rise, remark), Reading(length, remark)]
    return found


def annotation_table(annotations: Sequence[Annotation], result: Result) -> Table:
    """Arrows and texts measure nothing, so they have no row."""
    rows = [
        Row((annotation.name, each.title, each.value, each.uncertainty, each.unit, reading.note))
        for annotation in annotations
        for reading in readings(annotation, result)
        for each in [reading.figure]
    ]
    note = NOT_LEVELLED if any(_reads_heights(each, result) for each in annotations) else ""
    return Table("measurements", "Measurements", COLUMNS, rows, note)


def _reads_heights(annotation: Annotation, result: Result) -> bool:
    return result.has_heights and annotation.tool in (Tool.LENGTH, Tool.POLYLINE)


def _gap_remark(share: float) -> str:
    percent = math.ceil(100 * share)  # a small gap is not rounded to none
    return f"{percent} % of the line lies over unmeasured heights." if share else ""
