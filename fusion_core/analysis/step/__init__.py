"""The height of steps between level areas. See docs/steps.md."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import (
    CSV_DECIMALS,
    Area,
    Column,
    Figure,
    Findings,
    Row,
    Shape,
    Table,
)
from fusion_core.analysis.geometry import Line
from fusion_core.analysis.parameters import Strokes
from fusion_core.analysis.step.areas import MIN_WIDTH_PX
from fusion_core.analysis.step.drawn import UnusableArea, drawn_step
from fusion_core.analysis.step.fitting import Zone
from fusion_core.analysis.step.grid import Grid
from fusion_core.analysis.step.omissions import cautions_about, why_no_step
from fusion_core.analysis.step.steps import Kind, Step, Steps, find_steps
from fusion_core.analysis.strokes import Tool, covered_points
from fusion_core.analysis.topography.filtering import MEDIAN_PX
from fusion_core.analysis.topography.large import levelled
from fusion_core.imaging.morphology import closing
from fusion_core.model.checks import COVERAGE, Quantity, scale_uncertainty, station_uncertainty
from fusion_core.model.notes import Note
from fusion_core.model.parameters import Parameter
from fusion_core.model.raster import Raster
from fusion_core.model.result import Result
from fusion_core.model.units import Units

DRAW = "You can also draw two areas to compare."
KINDS = {
    Kind.GROOVE: "Groove",
    Kind.RIDGE: "Ridge",
    Kind.EDGE: "Edge",
    Kind.BELOW: "Below the reference",
    Kind.ABOVE: "Above the reference",
}
AREAS = Parameter(
    "areas",
    "auto",
    "Find the level areas, or compare two that you draw",
    choices=("auto", "drawn"),
    choice_titles=("Automatic", "Drawn by hand"),
)
REFERENCE, COMPARED = (
    Strokes(name, (), help, title=title, tool=Tool.OUTLINE, only_with=(AREAS.name, "drawn"))
    for name, title, help in (
        ("reference", "Reference", "Outline the level to measure from, clear of its edges"),
        ("compared", "Compared area", "Outline the level to measure, clear of its edges"),
    )
)


def run(task: Task) -> Findings:
    result = task.field.result
    assert result
    grid = task.memo.get("grid", result, lambda: Grid.of(result))
    if task.settings[AREAS.name] == "auto":
        steps = task.memo.get("steps", result, lambda: find_steps(grid, task.progress))
        if not steps.found:
            return Findings(refusal=f"{why_no_step(grid, steps)} {DRAW}")
    else:
        masks = []
        for drawn in (REFERENCE, COMPARED):
            if not task.settings[drawn.name]:
                return Findings(refusal=f"{drawn.help}.", wanted=drawn.name)
            masks.append(
                covered_points(task.settings[drawn.name], drawn.tool, result.shape, grid.stride_px)
            )
        try:
            steps = drawn_step(grid, *masks)
        except UnusableArea as error:
            return Findings(refusal=str(error))
    return _findings(task, result, grid, steps)


def _findings(task: Task, result: Result, grid: Grid, steps: Steps) -> Findings:
    units, found = task.field.units, steps.found
    highest = max(found, key=lambda step: step.height)
    used = _mask_of([zone for step in found for zone in step.difference.zones], grid)
    return Findings(
        figures=[
            Figure(
                "highest_um",
                "Highest step found" if len(found) > 1 else "Step height",
                highest.height,
                units.height,
                uncertainty=_half_width(highest, result),
            ),
            Figure("count", "Steps", len(found)),
        ],
        tables=[
            Table(
                "steps",
                "Steps",
                _columns(units),
                [_row(number, step, result, grid) for number, step in enumerate(found, 1)],
                "Heights are positive; the kind says which side is the lower.",
            )
        ],
        area=Area("Areas used", used),
        cautions=[
            *cautions_about(result, grid, steps, task.settings[AREAS.name] == "auto"),
            *_about_mosaic(result, grid),
        ],
        processing={
            "Height filter": f"Median of {MEDIAN_PX} × {MEDIAN_PX} pixels; outliers left out",
            "Fit": "Parallel planes by least squares, through the tinted areas",
        },
        height=_levelled(result, grid, steps, highest),
        profile_line=_line_across(highest, grid, result.shape),
    )


def _about_mosaic(result: Result, grid: Grid) -> list[Note]:
    sentence = (
        f"This mosaic was read at points {grid.stride_px} pixels apart, so areas under a few times "
        "that are missed. Measure those on their tiles."
    )
    note = Note(sentence, "coarse_grid", {"stride_px": grid.stride_px})
    return [note] if result.is_large else []


def _half_width(step: Step, result: Result) -> float:
    station = station_uncertainty(result.checks, step.height)
    return COVERAGE * math.hypot(step.difference.uncertainty, station)


def _columns(units: Units) -> list[Column]:
    return [
        Column("id", "No."),
        Column("height_um", "Height", units.height, CSV_DECIMALS),
        Column("height_u_um", "± 95 %", units.height, CSV_DECIMALS),
        Column("width_um", "Width", units.length, CSV_DECIMALS),
        Column("width_u_um", "± 95 %", units.length, CSV_DECIMALS),
        Column("kind", "Kind", flag_titles={kind.value: title for kind, title in KINDS.items()}),
        Column("x_um", "X", units.length, CSV_DECIMALS),
        Column("y_um", "Y", units.length, CSV_DECIMALS),
    ]


def _row(number: int, step: Step, result: Result, grid: Grid) -> Row:
    pixel = Units.of(result.calibration).pixel
    width = width_u = None
    if step.width:
        width, width_u = (size * grid.stride_px * pixel for size in step.width[:2])
        width_u = math.hypot(width_u, width * scale_uncertainty(result.checks, Quantity.PIXEL_SIZE))
        if not step.width.enclosed:
            width, width_u = max(width - width_u, 0), None
    row, column = grid.in_pixels(_middle(step.difference.zones[1])).tolist()
    heights = step.height, _half_width(step, result)
    return Row(
        (number, *heights, width, width_u, step.kind.value, column * pixel, row * pixel),
        ("width_um",) if step.width and not step.width.enclosed else (),
        Shape(_outlines(step.difference.zones, grid), label=str(number), label_at=(row, column)),
    )


def _middle(zone: Zone) -> np.ndarray:
    """Its point nearest to its centre, which a ring does not hold."""
    return zone.points[np.square(zone.points - zone.points.mean(axis=0)).sum(axis=1).argmin()]


def _mask_of(zones: Sequence[Zone], grid: Grid) -> np.ndarray:
    return np.any([zone.mask_in(grid) for zone in zones], axis=0)


def _outlines(zones: Sequence[Zone], grid: Grid) -> list[np.ndarray]:
    mask = closing(_mask_of(zones, grid), 1)  # single outliers need no outline
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [grid.in_pixels(contour[:, 0, ::-1]).astype(float) for contour in contours]


def _levelled(result: Result, grid: Grid, steps: Steps, step: Step) -> np.ndarray | Raster:
    """With 0 at this step's reference."""
    assert steps.tilt is not None
    zero = step.difference.zones[0].flattened(steps.tilt).mean()
    first, (down, across) = grid.in_pixels(np.array(0)), steps.tilt / grid.stride_px

    def level_at(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        at_left = np.asarray(zero + (rows - first) * down, np.float32)
        return at_left[:, None] + np.asarray((columns - first) * across, np.float32)

    height = levelled(result.raster("height"), level_at)
    return height if result.is_large else height.read()


def _line_across(step: Step, grid: Grid, shape: Sequence[int]) -> Line:
    """Over three widths, or from one drawn area to the other."""
    if step.width:
        start, end = np.array(step.width.line)
        ends = np.array([2 * start - end, 2 * end - start])
    else:
        ends = np.array([_middle(zone) for zone in step.difference.zones])
    start, end = (
        tuple(point) for point in np.rint(grid.in_pixels(ends)).astype(int)[:, ::-1].tolist()
    )
    _, (x0, y0), (x1, y1) = cv2.clipLine((0, 0, shape[1], shape[0]), start, end)
    return (y0, x0), (y1, x1)


ANALYSIS = Analysis(
    "Step height",
    "Finds level areas, and measures the grooves, ridges and edges between them.",
    (AREAS, REFERENCE, COMPARED),
    run,
    needs_heights=True,
    needs_scale=True,
    takes_large=True,
    limitations=(
        f"An area under about {MIN_WIDTH_PX} pixels wide is not found. A transparent layer reads "
        "thinner than it is."
    ),
)
