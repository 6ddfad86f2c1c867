"""The readings as figures, a table, shapes, a chart and cautions."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from fusion_core.analysis.contract import Task
from fusion_core.analysis.findings import (
    CSV_DECIMALS,
    Chart,
    Column,
    Figure,
    Mark,
    Row,
    Series,
    Shape,
    Table,
)
from fusion_core.analysis.hardness.indents import Indent
from fusion_core.analysis.hardness.outline import turned
from fusion_core.analysis.hardness.readings import (
    LEAST_MARGIN,
    LEAST_SPACING,
    MOST_UNEQUAL,
    USUAL_DIAGONALS_UM,
    Reading,
    row_direction,
)
from fusion_core.analysis.hardness.verdict import Verdict
from fusion_core.analysis.pooling import half_width_of_mean
from fusion_core.model.notes import listed

FLAGS = {
    "unequal": "unequal diagonals",
    "size": "unusual size",
    "close": "too close",
    "near_edge": "near the edge",
    "implausible": "implausible HV",
    "no_facets": "no facets seen",
    "added": "added by hand",
    "corners_set": "corners set by hand",
}
CAUTIONS = {
    "unequal": (
        f"the diagonals differ by more than {100 * MOST_UNEQUAL:g} %. "
        "Check that the specimen lies level."
    ),
    "size": "the diagonal is outside the usual {} to {} µm.".format(*USUAL_DIAGONALS_UM),
    "close": "another indent's centre is nearer than the usual {spacing} diagonals.",
    "near_edge": "the specimen's edge, or a hole, is nearer than the usual {margin} diagonals.",
    "implausible": "hardly any material has such a hardness. Check the load and the pixel size.",
    "no_facets": "no facets show, so check that it is no square inclusion or etch pit.",
}
# The label on the picture, and the rest of the sentence.
UNMEASURED = {
    Verdict.CUT: ("cut", "is cut by the border, and is not measured."),
    Verdict.UNCLEAR: ("unclear", "has unclear edges, and is not measured. Use Set corners."),
}
FEWEST_IN_ROW = 3
WIDEST_ROW = 0.4  # of its length, which allows for a zigzag


def figures(counted: Sequence[Reading], task: Task) -> list[Figure]:
    load_kgf, length = task.settings["load_kgf"], task.field.units.length
    diagonals = [(each.diagonal, each.half_width) for each in counted]
    hardnesses = [(each.hv, each.hv_half_width or 0) for each in counted if each.hv]
    if not counted:
        reason = "Every indent is struck out."
    elif not load_kgf:
        reason = "Type the test load, load_kgf."
    else:
        reason = "HV needs the pixel size."
    # The title names no load, since it also heads fields that were tested with another.
    return [
        _mean("mean_hv", "Mean hardness", "HV", hardnesses, reason, is_estimate=True),
        _mean("mean_d_um", "Mean diagonal", length, diagonals, reason),
        Figure("count", "Indents", len(counted)),
    ]


def _mean(
    name: str,
    title: str,
    unit: str,
    readings: Sequence[tuple[float, float]],
    reason: str,
    is_estimate: bool = False,
) -> Figure:
    """Of values with their half-widths. Indents that look alike are misread alike."""
    if not readings:
        return Figure(name, title, None, unit, reason=reason)
    values, half_widths = zip(*readings, strict=True)
    systematic = fmean(half_widths)
    return Figure(
        name,
        title,
        fmean(values),
        unit,
        uncertainty=math.hypot(systematic, half_width_of_mean(values) or 0),
        is_estimate=is_estimate,
        systematic=systematic,
    )


def indent_table(readings: Sequence[Reading], task: Task) -> Table:
    length = task.field.units.length
    columns = [
        Column("id", "No."),
        Column("hv", "HV", decimals=1),
        Column("hv_u", "HV ±", decimals=1),
        Column("d1_um", "d1", length, CSV_DECIMALS),
        Column("d2_um", "d2", length, CSV_DECIMALS),
        Column("d_u_um", "d ±", length, CSV_DECIMALS),
        Column("distance_um", "Distance", length, CSV_DECIMALS),
        Column("x_um", "X", length, CSV_DECIMALS),
        Column("y_um", "Y", length, CSV_DECIMALS),
        Column("flags", "Notes", flag_titles=FLAGS),
    ]
    rows = [_row(each, task.field.units.pixel) for each in readings]
    note = "d1 lies more nearly across. Each ± is the half-width of the 95 % interval."
    return Table("indents", "Indents", columns, rows, note)


def _row(reading: Reading, pixel: float) -> Row:
    indent, (y, x) = reading.indent, reading.indent.place
    hardness = reading.hv, reading.hv_half_width
    lengths = *reading.diagonals, reading.half_width, reading.distance, x * pixel, y * pixel
    values = reading.number, *hardness, *lengths, reading.broken_rules + indent.flags
    shape = _shape(indent.outline.path, str(reading.number))
    return Row(values, shape=shape, place=indent.place, struck=reading.is_struck)


def unmeasured_shape(indent: Indent, task: Task) -> Shape:
    path = indent.outline.path.clip(0, np.subtract(task.field.shape, 1))
    return _shape(path, UNMEASURED[indent.verdict][0])


def _shape(path: np.ndarray, label: str) -> Shape:
    """The label hangs from the lower right of the box around it, where it hides no tip."""
    bottom, right = path.max(axis=0).tolist()
    return Shape([path], label=label, label_at=(bottom, right))


def unmeasured_sentence(indent: Indent) -> str:
    y, x = indent.place
    return f"The indent near pixel {x:.0f},{y:.0f} {UNMEASURED[indent.verdict][1]}"


def cautions(counted: Sequence[Reading], task: Task) -> Iterator[str]:
    spacing, margin = (each[task.settings["metal"]] for each in (LEAST_SPACING, LEAST_MARGIN))
    for flag, sentence in CAUTIONS.items():
        flagged = [each for each in counted if flag in each.broken_rules + each.indent.flags]
        if flagged:
            numbers = listed([str(each.number) for each in flagged])
            noun = "Indent" if len(flagged) == 1 else "Indents"
            yield f"{noun} {numbers}: {sentence.format(spacing=spacing, margin=margin)}"


def charts(counted: Sequence[Reading], task: Task) -> list[Chart]:
    """Hardness against distance, if the indents lie in a row."""
    if len(counted) < FEWEST_IN_ROW or counted[0].hv is None:
        return []
    indents = [each.indent for each in counted]
    centres, along = np.array([each.place for each in indents]), row_direction(indents)
    if np.ptp(centres @ turned(along)) > WIDEST_ROW * np.ptp(centres @ along):
        return []
    x, y = np.array([(each.distance, each.hv) for each in counted]).T
    start = "the origin" if task.settings["origin"] else "the first indent"
    x_title = f"Distance from {start} ({task.field.units.length})"
    y_title = f"HV {task.settings['load_kgf']:g}"
    series = [Series(x, y, Mark.LINE), Series(x, y, Mark.POINTS)]
    return [Chart("Hardness against distance", x_title, y_title, series)]
