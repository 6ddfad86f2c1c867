"""The thickness of a layer in cross-section, from one click inside it. See docs/layer.md."""

import math

import numpy as np

from fusion_core.analysis.contract import Analysis, Field, Task
from fusion_core.analysis.findings import Findings, Shape
from fusion_core.analysis.layer.chords import Chords, chords_between
from fusion_core.analysis.layer.corrections import painted_over, redrawn, within
from fusion_core.analysis.layer.course import Edge
from fusion_core.analysis.layer.figures import chart_of, figures_of, table_of
from fusion_core.analysis.layer.strips import Micrograph
from fusion_core.analysis.layer.tracing import Layer, find_layer
from fusion_core.analysis.parameters import Pixels, Strokes
from fusion_core.analysis.strokes import Tool
from fusion_core.errors import InputError
from fusion_core.model.checks import Quantity, scale_uncertainty
from fusion_core.model.raster import Pyramid

AT = Pixels("at", (), "Click inside the layer", title="Layer")
EDGES = Strokes("edges", (), "Draw along an edge where it is traced wrongly", title="Redraw an edge")
LEFT_OUT = Strokes(
    "left_out", (), "Paint over stretches to leave out", title="Leave out", tool=Tool.BRUSH
)
_SMALLEST_PX = 64  # of the picture's shorter side
_FEWEST_CHORDS = 20
_RESOLVED = 1.6  # times an edge's blur; a line of no width at all reads about 1.3
_PLACING = 0.25  # of an edge's blur: how far off its steepest point may be
_DRAWING_PX = 2  # likewise, for an edge that is drawn
_MOST_UNCLEAR = 0.15  # of the length, before a caution says so


def run(task: Task) -> Findings:
    field = task.field
    if min(field.shape) < _SMALLEST_PX:
        return Findings(refusal=f"The picture must be at least {_SMALLEST_PX} pixels each way.")
    if not task.settings[AT.name]:
        return Findings(refusal=f"{AT.help}.", wanted=AT.name)
    ((row, column),) = task.settings[AT.name]
    if not (0 <= row < field.shape[0] and 0 <= column < field.shape[1]):
        rows, columns = field.shape
        raise InputError(f"{column},{row} lies outside the picture of {columns} x {rows} pixels.")
    picture = task.memo.get("picture", field, lambda: _micrograph(field))
    click = np.array([row, column], float)
    layer = task.memo.get("layer", (field, row, column), lambda: find_layer(picture, click))
    return _measured(task, layer)


def _micrograph(field: Field) -> Micrograph:
    return Micrograph.of(field.result.raster() if field.result else Pyramid(field.image))


def _measured(task: Task, layer: Layer) -> Findings:
    field = task.field
    sides, drawn = redrawn(layer.edges, task.settings[EDGES.name], layer.course, field.shape)
    edges = [edge for edge in sides if edge]
    shapes = [_shape_of(edge, layer) for edge in edges]
    chords = chords_between(edges, layer.course, layer.picture) if len(edges) == 2 else None
    if not chords:
        found = "Only one edge was" if len(edges) == 1 else "No layer was"
        return Findings(
            shapes=shapes,
            refusal=f"{found} found. Click inside a layer that shows with both its edges and runs "
            "through the picture, or draw what is missing.",
        )
    is_drawn = [within(chords.along, ranges) for ranges in drawn]
    chords = chords.without(painted_over(chords, task.settings[LEFT_OUT.name], field.shape))
    for side, by_hand in zip(layer.sides, is_drawn, strict=True):
        if side is None:
            chords = chords.without(~by_hand)
    if refusal := _why_not_measured(chords, layer):
        return Findings(shapes=shapes, refusal=refusal)
    unclear = _unclear_share(chords, layer, is_drawn)
    checks = field.result.checks if field.result else {}
    systematic_px = math.hypot(
        _placing_error(chords, layer, is_drawn),
        unclear * np.nanstd(chords.lengths_px),
        np.nanmean(chords.lengths_px) * scale_uncertainty(checks, Quantity.PIXEL_SIZE),
    )
    caution = f"An edge hardly shows along {100 * unclear:.0f} % of the layer. Check the tracing."
    return Findings(
        figures=figures_of(chords, systematic_px, field.units),
        tables=[table_of(chords, field.units)],
        shapes=shapes,
        charts=[chart_of(chords, field.units)],
        cautions=[caution] if unclear > _MOST_UNCLEAR else [],
        processing={"Procedure": "Chords from edge to edge, square to the layer's middle line"},
    )


def _why_not_measured(chords: Chords, layer: Layer) -> str:
    if chords.counted.sum() < _FEWEST_CHORDS:
        return "Too little of the layer is left to measure. Leave less out, or draw longer edges."
    blur_px = min((side.blur_px for side in layer.sides if side), default=0)
    if np.nanmedian(chords.lengths_px) < _RESOLVED * blur_px:
        return "The layer is no thicker than the blur of its edges. Use a higher magnification."
    return ""


def _unclear_share(chords: Chords, layer: Layer, is_drawn: list[np.ndarray]) -> float:
    is_unclear = np.zeros_like(chords.counted)
    for side, by_hand in zip(layer.sides, is_drawn, strict=True):
        if side:
            is_unclear |= (np.interp(chords.along, side.edge.along, side.is_clear) < 0.5) & ~by_hand
    return float(is_unclear[chords.counted].mean())


def _placing_error(chords: Chords, layer: Layer, is_drawn: list[np.ndarray]) -> float:
    """Of the mean, in pixels. Half of the pores that lie on an edge may belong to the layer."""
    errors = []
    for side, by_hand in zip(layer.sides, is_drawn, strict=True):
        error = np.full(len(by_hand), float(_DRAWING_PX))
        if side:
            pores = np.abs(side.edge.at(chords.along) - side.found.at(chords.along))
            error[~by_hand] = np.hypot(_PLACING * side.blur_px, pores / 2)[~by_hand]
        errors.append(error[chords.counted].mean())
    return math.hypot(*errors)


def _shape_of(edge: Edge, layer: Layer) -> Shape:
    points = layer.course.points(edge.along, edge.across)
    shown = np.flatnonzero(layer.picture.shows(points))
    runs = np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1)
    return Shape([points[run] for run in runs if len(run) > 1], closed=False)


ANALYSIS = Analysis(
    "Layer thickness",
    "Traces both edges of the layer that you click, and measures square to it.",
    (AT, EDGES, LEFT_OUT),
    run,
    needs_scale=True,
    takes_large=True,
    limitations="The section must be cut square to the layer: a tilt of 10° reads 1.5 % thick. "
    "Pores inside the layer count as layer; pores and gaps on its edges do not.",
)
