"""The thickness of a layer in cross-section, from one click inside it. See docs/layer.md."""

import math

import numpy as np

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import Findings, Shape
from fusion_core.analysis.layer.chords import chords_between
from fusion_core.analysis.layer.corrections import painted_over, redrawn, within
from fusion_core.analysis.layer.course import Edge
from fusion_core.analysis.layer.doubts import Doubts
from fusion_core.analysis.layer.figures import chart_of, figures_of, table_of
from fusion_core.analysis.layer.strips import Micrograph
from fusion_core.analysis.layer.tracing import Layer, find_layer
from fusion_core.analysis.parameters import Pixels, Strokes
from fusion_core.analysis.strokes import Tool
from fusion_core.errors import InputError
from fusion_core.model.checks import Quantity, scale_uncertainty

AT = Pixels("at", (), "Click inside the layer", title="Layer")
EDGES = Strokes(
    "edges", (), "Draw along an edge where it is traced wrongly", title="Redraw an edge"
)
LEFT_OUT = Strokes(
    "left_out", (), "Paint over stretches to leave out", title="Leave out", tool=Tool.BRUSH
)
_SMALLEST_PX = 64  # of the picture's shorter side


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
    picture = task.memo.get("picture", field, lambda: Micrograph.of(field.raster))
    click = np.array([row, column], float)
    layer = task.memo.get("layer", (field, row, column), lambda: find_layer(picture, click))
    return _measured(task, layer)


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
    doubts = Doubts(chords, layer.sides, is_drawn)
    if doubts.refusal:
        return Findings(shapes=shapes, refusal=doubts.refusal)
    chords = chords.without(doubts.is_gap)
    scale = scale_uncertainty(field.result.checks if field.result else {}, Quantity.PIXEL_SIZE)
    systematic_px = math.hypot(doubts.error_px, scale * np.nanmean(chords.lengths_px))
    return Findings(
        figures=figures_of(chords, systematic_px, field.units),
        tables=[table_of(chords, field.units)],
        shapes=shapes,
        charts=[chart_of(chords, field.units)],
        cautions=doubts.cautions,
        processing={"Procedure": "Chords from edge to edge, square to the layer's middle line"},
    )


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
