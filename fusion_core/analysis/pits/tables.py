"""The tables of pits and of dark spots."""

from collections.abc import Sequence

from fusion_core.analysis.contract import Task
from fusion_core.analysis.findings import CSV_DECIMALS, Column, Row, Shape, Table
from fusion_core.analysis.pits.corrections import MARKS
from fusion_core.analysis.pits.dark_spots import DarkSpot
from fusion_core.analysis.pits.floor import FLAGS
from fusion_core.analysis.pits.hollows import Pit
from fusion_core.model.units import Units

MOST_LISTED_SPOTS = 50  # a page of the report; an etched section has hundreds
SPOT_KINDS = {"flat": "flat", "unmeasured": "no heights: may be a hole"}


def pit_table(pits: Sequence[Pit], task: Task) -> Table:
    units = task.field.units
    columns = [
        Column("id", "No."),
        Column("depth_um", "Depth", units.height, CSV_DECIMALS),
        *_size_columns(units),
        Column("volume_um3", "Volume", units.volume, CSV_DECIMALS),
        *_place_columns(units),
        Column("flags", "Flags", flag_titles=FLAGS | MARKS),
        Column("depth_u_um", "Depth ±", units.height, CSV_DECIMALS),
        Column("volume_u_um3", "Volume ±", units.volume, CSV_DECIMALS, is_saved=False),
    ]
    rows = [_pit_row(pit, task.is_struck(pit.deepest)) for pit in pits]
    note = "Each ± is the half-width of the 95 % interval."
    if all(row.struck for row in rows):
        note = "No pit reaches the depth threshold and the smallest diameter."
    return Table("pits", "Pits, deepest first", columns, rows, note)


def spot_table(spots: Sequence[DarkSpot], task: Task) -> Table:
    units = task.field.units
    columns = [
        Column("id", "No."),
        *_size_columns(units),
        *_place_columns(units),
        Column("flags", "Kind", flag_titles=SPOT_KINDS),
    ]
    rows = []
    for number, spot in enumerate(spots[:MOST_LISTED_SPOTS], 1):
        name, outline, place = f"S{number}", spot.outline, spot.outline.middle
        kind = "flat" if spot.is_flat else "unmeasured"
        values = name, outline.diameter, outline.area, *outline.centre, (kind,)
        shape = Shape(outline.loops, label=name, label_at=place)
        rows.append(Row(values, shape=shape, place=place, struck=task.is_struck(place)))
    note = "They are not counted as pits."
    if len(spots) > len(rows):
        note += f" {len(rows)} of {len(spots)} are listed."
    return Table("dark_spots", "Dark spots", columns, rows, note)


def _size_columns(units: Units) -> list[Column]:
    return [
        Column("diameter_um", "Diameter", units.length, CSV_DECIMALS),
        Column("area_um2", "Area", units.area, CSV_DECIMALS),
    ]


def _place_columns(units: Units) -> list[Column]:
    return [Column(f"{axis}_um", axis.upper(), units.length, CSV_DECIMALS) for axis in "xy"]


def _pit_row(pit: Pit, struck: bool) -> Row:
    flags = ("lower_bound", *pit.flags) if pit.flags else ()
    lower_bounds: tuple[str, ...] = ("depth_um", "volume_um3") if pit.flags else ()
    if "border" in pit.flags:
        lower_bounds += ("diameter_um", "area_um2")
    sizes = pit.depth, pit.diameter, pit.area, pit.volume
    half_widths = pit.depth_half_width, pit.volume_half_width
    return Row(
        (pit.id, *sizes, pit.x, pit.y, flags + pit.marks, *half_widths),
        lower_bounds,
        Shape(pit.outline.loops, label=str(pit.id), label_at=pit.deepest),
        place=pit.deepest,  # so that a deeper pit which merges with it is not taken for it
        struck=struck,
    )
