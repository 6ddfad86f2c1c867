"""The sizes of an annotation in the picture's plane. They need no more than the scale."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.annotations import geometry
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.topography.profile_readings import CURSOR_PX
from fusion_core.analysis.topography.profile_station import Checks
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.checks import COVERAGE, Quantity, scale_uncertainty
from fusion_core.model.units import Units

MIN_SPAN_PX = 1.0  # two points that are closer give no direction
MIN_BULGE_PX = 2.0  # below this, a diameter's error is far larger upwards than its ± says
NUDGE_PX = 1e-4  # small enough for every size to change in proportion

NO_DIRECTION = "Two of its points lie together; drag them apart."
NO_CIRCLE = "Its points lie nearly in a line; spread them around the rim."
CROSSED = "Its outline crosses itself; drag the corners apart."


class _Size(NamedTuple):
    name: str
    title: str
    dimensions: int  # 0 for an angle, 1 for a length, 2 for an area
    in_pixels: Callable[[np.ndarray], float]


_LENGTH = _Size("length", "Length", 1, geometry.path_length)
_SIZES = {
    Tool.LENGTH: [_LENGTH],
    Tool.POLYLINE: [_LENGTH],
    Tool.PARALLEL: [_Size("distance", "Distance", 1, lambda p: math.dist(p[2], geometry.foot(p)))],
    Tool.ANGLE: [_Size("angle", "Angle", 0, lambda p: math.degrees(abs(geometry.turn(p))))],
    Tool.CIRCLE: [
        _Size("diameter", "Diameter", 1, lambda p: 2 * geometry.circle_through(p).radius),
        _Size("area", "Area", 2, lambda p: math.pi * geometry.circle_through(p).radius ** 2),
    ],
    Tool.RECTANGLE: [
        _Size("area", "Area", 2, lambda p: np.ptp(p, axis=0).prod()),
        _Size("across", "Across", 1, lambda p: np.ptp(p[:, 1])),
        _Size("down", "Down", 1, lambda p: np.ptp(p[:, 0])),
    ],
    Tool.POLYGON: [
        _Size("area", "Area", 2, geometry.polygon_area),
        _Size("perimeter", "Perimeter", 1, lambda p: geometry.path_length(geometry.closed(p))),
    ],
}


def plane_figures(annotation: Annotation, units: Units) -> list[Figure]:
    """Without uncertainties. The first is the one for its label. An arrow or a text has none."""
    if annotation.tool is Tool.COUNT:
        return [Figure("count", "Count", len(annotation.points))]
    points, sizes = np.array(annotation.points), _SIZES.get(annotation.tool, [])
    if reason := why_no_size(annotation.tool, points):
        return [Figure(sizes[0].name, sizes[0].title, None, reason=reason)]
    return [
        Figure(
            size.name,
            size.title,
            float(size.in_pixels(points) * units.pixel**size.dimensions),
            ("°", units.length, units.area)[size.dimensions],
        )
        for size in sizes
    ]


def plane_readings(annotation: Annotation, units: Units, checks: Checks) -> list[Figure]:
    """With the uncertainty of the pixel size, and of points that are rounded to their steps."""
    figures = plane_figures(annotation, units)
    for index, size in enumerate(_SIZES.get(annotation.tool, [])[: len(figures)]):
        if isinstance(value := figures[index].value, float):
            by_place = COVERAGE * CURSOR_PX * _sensitivity(size, annotation)
            by_scale = size.dimensions * value * scale_uncertainty(checks, Quantity.PIXEL_SIZE)
            half_width = math.hypot(by_place * units.pixel**size.dimensions, by_scale)
            figures[index] = replace(figures[index], uncertainty=half_width)
    return figures


def why_no_size(tool: Tool, points: np.ndarray) -> str:
    """Empty if the points give one."""
    match tool:
        case Tool.PARALLEL if math.dist(*points[:2]) < MIN_SPAN_PX:
            return NO_DIRECTION
        case Tool.ANGLE if geometry.side_lengths(points).min() < MIN_SPAN_PX:
            return NO_DIRECTION
        case Tool.CIRCLE if geometry.bulge(points) < MIN_BULGE_PX:
            return NO_CIRCLE
        case Tool.POLYGON if geometry.crosses_itself(points):
            return CROSSED
    return ""


def _sensitivity(size: _Size, annotation: Annotation) -> float:
    """The standard deviation of a size, if that of each coordinate were its point's step."""
    points = np.array(annotation.points, float)
    value, changes = size.in_pixels(points), []
    for coordinate in np.ndindex(points.shape):
        nudged = points.copy()
        nudged[coordinate] += NUDGE_PX
        changes.append((size.in_pixels(nudged) - value) * annotation.steps_px[coordinate[0]])
    return math.hypot(*changes) / NUDGE_PX
