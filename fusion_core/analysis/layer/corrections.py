"""Edges that are drawn by hand, and stretches that are left out."""

from collections.abc import Sequence

import numpy as np

from fusion_core.analysis.layer.chords import Chords
from fusion_core.analysis.layer.course import Course, Edge
from fusion_core.analysis.strokes import Stroke, Tool, covered_points

_STATIONS = 1500  # along an edge that is all drawn
_MASK_PX = 1500  # along the longer side of the brush's mask
_POINTS_ON_CHORD = 50


def redrawn(
    found: Sequence[Edge | None], strokes: Sequence[Stroke], course: Course, shape: tuple[int, int]
) -> tuple[list[Edge | None], list[list[tuple[float, float]]]]:
    """Each stroke replaces a stretch of one edge. Also gives each edge's drawn ranges along."""
    edges = list(found)
    drawn: list[list[tuple[float, float]]] = [[], []]
    for stroke in strokes:
        along, across = _on_course(stroke, course)
        side = _side_of(Edge(along, across), found)
        stations = np.linspace(*course.extent(shape)[0], _STATIONS)
        old = edges[side] or Edge(stations, np.interp(stations, along, across))
        is_drawn = (along[0] <= old.along) & (old.along <= along[-1])
        new = np.where(is_drawn, np.interp(old.along, along, across), old.across)
        edges[side] = Edge(old.along, new)
        drawn[side].append((along[0], along[-1]))
    return edges, drawn


def within(along: np.ndarray, ranges: Sequence[tuple[float, float]]) -> np.ndarray:
    mask = np.zeros(along.shape, bool)
    for first, last in ranges:
        mask |= (first <= along) & (along <= last)
    return mask


def painted_over(chords: Chords, strokes: Sequence[Stroke], shape: tuple[int, int]) -> np.ndarray:
    """Which chords the brush touches."""
    stride = max(shape) // _MASK_PX + 1
    mask = covered_points(strokes, Tool.BRUSH, shape, stride)
    ends = np.nan_to_num(chords.ends)
    points = np.linspace(ends[:, 0], ends[:, 1], _POINTS_ON_CHORD) // stride
    rows, columns = points.astype(int).clip(0, np.subtract(mask.shape, 1)).T
    return mask[rows, columns].any(axis=1)


def _on_course(stroke: Stroke, course: Course) -> tuple[np.ndarray, np.ndarray]:
    along, across = course.coordinates(np.array(stroke.points, float))
    order = along.argsort()
    return along[order], across[order]


def _side_of(stroke: Edge, found: Sequence[Edge | None]) -> int:
    """One that passes the click is the edge on its side of it; another mends the nearer edge."""
    before, after = found
    if before and after and not stroke.along[0] <= 0 <= stroke.along[-1]:
        middle = (before.at(stroke.along) + after.at(stroke.along)) / 2
        return int(np.mean(stroke.across - middle) > 0)
    if known := before or after:  # the layer may bend, so go by the edge that is known
        return int(np.mean(stroke.across - known.at(stroke.along)) + known.at(0) > 0)
    return int(stroke.at(0) > 0)
