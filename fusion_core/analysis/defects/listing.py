"""The defects that a search has found, as figures and tables."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.analysis.contract import Task
from fusion_core.analysis.defects.search import Defect, Found, in_pixels
from fusion_core.analysis.defects.unusual import CELL_PX
from fusion_core.analysis.findings import Column, Figure, Row, Shape, Table, Value
from fusion_core.analysis.geometry import Point
from fusion_core.features.classifier import UNKNOWN, Verdict
from fusion_core.model.units import Units

PRINTED_ROWS = 40  # about a page


def place_of(defect: Defect) -> Point:
    """The middle of its cell that lies nearest to its centre."""
    cells = np.argwhere(defect.patch.mask)
    nearest = cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
    row, column = ((nearest + defect.patch.box[:2]) * CELL_PX + CELL_PX // 2).tolist()
    return row, column


def figures(counted: Sequence[Defect], found: Found) -> list[Figure]:
    unknown = sum(not each.verdict.is_named for each in counted)
    marked = np.zeros_like(found.shown)
    for defect in counted:  # one may lie on another
        marked[defect.patch.box.slices] |= defect.patch.mask
    share = 100 * float(marked[found.shown].mean())
    is_bound = not found.is_complete
    return [
        Figure("count", "Defects", len(counted), lower_bound=is_bound),
        Figure("unknown_count", "Of them unknown", unknown, lower_bound=is_bound),
        Figure("marked_percent", "Marked area", share, "%", lower_bound=is_bound),
    ]


def defect_table(task: Task, defects: Sequence[Defect]) -> Table:
    units = task.field.units
    lengths = {"x": "X", "y": "Y", "width": "Width", "height": "Height"}
    columns = [
        Column("id", "No."),
        Column("label", "Name"),
        *(Column(f"{name}_{_suffix(units)}", lengths[name], units.length) for name in lengths),
        _area_column(units),
        Column("resembles", "Resembles"),
    ]
    rows = [_row(task, number, defect) for number, defect in enumerate(defects, 1)]
    note = "X and Y are the centre of the box around each." if rows else "No defect was found."
    return Table("defects", "Defects", columns, rows, note, PRINTED_ROWS)


def class_table(counted: Sequence[Defect], units: Units) -> Table:
    areas = defaultdict(list)
    for defect in counted:
        areas[defect.verdict.name].append(_area(defect, units))
    names = sorted(areas, key=lambda name: name == UNKNOWN)
    columns = [Column("label", "Name"), Column("count", "Defects"), _area_column(units)]
    rows = [Row((name, len(areas[name]), sum(areas[name]))) for name in names]
    return Table("classes", "By name", columns, rows)


def resemblance(verdict: Verdict) -> str:
    """For an unknown crop that lies between two classes, those classes."""
    return f"{verdict.closest} or {verdict.rival}" if verdict.rival else ""


def _row(task: Task, number: int, defect: Defect) -> Row:
    units, name, place = task.field.units, defect.verdict.name, place_of(defect)
    box = in_pixels(defect.patch.box, task.field.shape)
    pixels = (box.left + box.right) / 2, (box.top + box.bottom) / 2, *box.shape[::-1]
    lengths = (float(each * units.pixel) for each in pixels)
    values: list[Value] = [
        number,
        name,
        *lengths,
        _area(defect, units),
        resemblance(defect.verdict),
    ]
    loops = _outline(defect)
    lowest = max(np.vstack(loops).tolist())  # a label there hides none of it
    shape = Shape(loops, label=f"{number} {name}", label_at=(lowest[0], lowest[1]))
    return Row(values, shape=shape, place=place, struck=task.is_struck(place), crop=defect.crop)


def _outline(defect: Defect) -> list[np.ndarray]:
    """Along the outer edges of its cells."""
    corners = np.pad(defect.patch.mask, ((0, 1), (0, 1))).view(np.uint8)
    corners = cv2.dilate(corners, np.ones((2, 2), np.uint8))  # each cell's four corners
    loops = cv2.findContours(corners, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [(loop[:, 0, ::-1] + defect.patch.box[:2]) * CELL_PX - 0.5 for loop in loops]


def _area(defect: Defect, units: Units) -> float:
    return float(defect.patch.mask.sum() * (CELL_PX * units.pixel) ** 2)


def _area_column(units: Units) -> Column:
    return Column(f"area_{_suffix(units)}2", "Area", units.area)


def _suffix(units: Units) -> str:
    """Naming needs no scale, so a name must say whether it has one."""
    return units.length.replace("µ", "u")
