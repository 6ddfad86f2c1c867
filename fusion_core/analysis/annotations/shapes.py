"""The lines and the label of an annotation, for the window and for print alike."""

import math
from functools import lru_cache

import numpy as np

from fusion_core.analysis.annotations.geometry import (
    circle_through,
    closed,
    foot,
    side_lengths,
    turn,
)
from fusion_core.analysis.annotations.plane import plane_figures, why_no_size
from fusion_core.analysis.findings import Shape
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.units import Units, figure

ARC_POINTS = 181  # a circle's chords then stray by 0.015 % of its radius
ARC_SHARE = 0.3  # of an angle's shorter arm
HEAD_TICKS = 3  # the length of an arrow's head


def shape_of(annotation: Annotation, units: Units, tick_px: float) -> Shape:
    """`tick_px` is the size of end marks, which should not grow with the zoom."""
    points = np.array(annotation.points)
    paths = _paths(annotation.tool, points, tick_px)
    row, column = _label_place(annotation.tool, points, tick_px)
    return Shape(paths, closed=False, label=label_of(annotation, units), label_at=(row, column))


@lru_cache(maxsize=1024)  # the live view asks for every label with every frame
def label_of(annotation: Annotation, units: Units) -> str:
    """Such as "Length 1: 52.3 µm"."""
    if not (figures := plane_figures(annotation, units)):
        return annotation.name
    value, unit = figures[0].value, figures[0].unit
    if isinstance(value, float):
        prefix = "dia. " if annotation.tool is Tool.CIRCLE else ""
        reading = prefix + figure(value) + (unit if unit == "°" else f" {unit}")
    else:
        reading = "no value" if value is None else str(value)
    return f"{annotation.name}: {reading}" if annotation.name else reading


def _paths(tool: Tool, points: np.ndarray, tick_px: float) -> list[np.ndarray]:
    match tool:
        case Tool.LENGTH | Tool.POLYLINE:
            return [points, _end_mark(points[:2], tick_px), _end_mark(points[:-3:-1], tick_px)]
        case Tool.PARALLEL:
            line = np.array([*points[:2], foot(points)])
            return [line, line + points[2] - line[2], np.array([line[2], points[2]])]
        case Tool.ANGLE:
            start = math.atan2(*(points[0] - points[1])[::-1])
            radius = ARC_SHARE * side_lengths(points).min()
            return [points, _arc(points[1], radius, start, turn(points))]
        case Tool.CIRCLE:
            if why_no_size(tool, points):
                return [points]
            centre, radius = circle_through(points)
            return [_arc(centre, radius, 0, math.tau), *_crosses(centre[None], tick_px)]
        case Tool.RECTANGLE:
            return [np.column_stack([points[[0, 0, 1, 1, 0], 0], points[[0, 1, 1, 0, 0], 1]])]
        case Tool.POLYGON:
            return [closed(points)]
        case Tool.COUNT:
            return _crosses(points, tick_px)
        case Tool.ARROW:
            back, across = _directions(points[::-1]) * tick_px
            base = points[1] + HEAD_TICKS * back
            return [points, np.array([base - across, points[1], base + across])]
        case Tool.TEXT:
            return []


def _label_place(tool: Tool, points: np.ndarray, tick_px: float) -> np.ndarray:
    """Of the label's top left corner: below the lowest point, where it hides no line."""
    if tool is Tool.TEXT:
        return points[0]
    if tool is Tool.ARROW:
        return points[0] + tick_px
    if tool is Tool.CIRCLE and not why_no_size(tool, points):
        (row, column), radius = circle_through(points)
        if radius < side_lengths(points).sum():  # or else its bottom may lie outside the picture
            return np.array([row + radius + tick_px, column])
    return points[points[:, 0].argmax()] + tick_px


def _directions(ends: np.ndarray) -> np.ndarray:
    """Unit vectors along a line and across it."""
    along = (ends[1] - ends[0]) / (math.dist(*ends) or 1)
    return np.array([along, (-along[1], along[0])])


def _end_mark(ends: np.ndarray, tick_px: float) -> np.ndarray:
    across = _directions(ends)[1] * tick_px
    return np.array([ends[0] - across, ends[0] + across])


def _crosses(points: np.ndarray, tick_px: float) -> list[np.ndarray]:
    return [np.array([point - arm, point + arm]) for point in points for arm in np.eye(2) * tick_px]


def _arc(centre: np.ndarray, radius: float, start: float, sweep: float) -> np.ndarray:
    angles = np.linspace(start, start + sweep, ARC_POINTS)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
