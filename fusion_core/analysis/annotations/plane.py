"""The sizes of an annotation in the picture's plane. They need no more than the scale."""

import math

import numpy as np

from fusion_core.analysis.findings import Figure
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.units import Units

MIN_SPAN_PX = 1.0  # two points that are closer give no direction
MIN_BULGE_PX = 1.0  # three points that bend less could lie on a straight line


def plane_figures(annotation: Annotation, units: Units) -> list[Figure]:
    """The first is the one that its label shows. An arrow or a text has none."""
    points = np.array(annotation.points)

    def length(name: str, title: str, pixels: float) -> Figure:
        return Figure(name, title, float(pixels * units.pixel), units.length)

    def area(pixels: float) -> Figure:
        return Figure("area", "Area", float(pixels * units.pixel**2), units.area)

    match annotation.tool:
        case Tool.LENGTH | Tool.POLYLINE:
            return [length("length", "Length", side_lengths(points).sum())]
        case Tool.PARALLEL:
            if math.dist(*points[:2]) < MIN_SPAN_PX:
                return [Figure("distance", "Distance", None, reason=_NO_DIRECTION)]
            return [length("distance", "Distance", math.dist(points[2], foot(points)))]
        case Tool.ANGLE:
            return [_angle(points)]
        case Tool.CIRCLE:
            if not (circle := circle_through(points)):
                return [Figure("diameter", "Diameter", None, reason=_NO_CIRCLE)]
            radius = circle[1]
            return [length("diameter", "Diameter", 2 * radius), area(math.pi * radius**2)]
        case Tool.RECTANGLE:
            rows, columns = np.abs(points[1] - points[0])
            sides = length("size_x", "Size in X", columns), length("size_y", "Size in Y", rows)
            return [area(rows * columns), *sides]
        case Tool.POLYGON:
            perimeter = length("perimeter", "Perimeter", side_lengths(_closed(points)).sum())
            if _crosses_itself(points):
                return [Figure("area", "Area", None, reason=_CROSSED), perimeter]
            return [area(abs(_cross(points, np.roll(points, -1, axis=0)).sum()) / 2), perimeter]
        case Tool.COUNT:
            return [Figure("count", "Count", len(points))]
        case Tool.ARROW | Tool.TEXT:
            return []


_NO_DIRECTION = "Two of its points lie together; drag them apart."
_NO_CIRCLE = "Its points lie nearly in a line; spread them around the rim."
_CROSSED = "Its outline crosses itself; drag the corners apart."


def side_lengths(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def foot(points: np.ndarray) -> np.ndarray:
    """The place on the line through the first two points that is nearest to the third."""
    start, end, other = points
    along = end - start
    return start + along * ((other - start) @ along) / (along @ along or 1)


def circle_through(points: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The centre and the radius, or None for three points that lie nearly in a line."""
    chords = points[1:] - points[0]
    twice_area = abs(_cross(*chords))
    if twice_area <= MIN_BULGE_PX * side_lengths(_closed(points)).max():
        return None
    to_centre = np.linalg.solve(2 * chords, (chords**2).sum(axis=1))
    return points[0] + to_centre, math.hypot(*to_centre)


def turn(points: np.ndarray) -> float:
    """From the first arm of an angle to the second, in radians from rows towards columns."""
    first, second = points[[0, 2]] - points[1]
    return math.atan2(_cross(first, second), first @ second)


def _angle(points: np.ndarray) -> Figure:
    if side_lengths(points).min() < MIN_SPAN_PX:
        return Figure("angle", "Angle", None, reason=_NO_DIRECTION)
    return Figure("angle", "Angle", math.degrees(abs(turn(points))), "°")


def _crosses_itself(corners: np.ndarray) -> bool:
    starts, ends = corners, np.roll(corners, -1, axis=0)
    along = (ends - starts)[:, None]
    # Whether the ends of side j lie on opposite sides of the line through side i.
    parts = _cross(along, starts - starts[:, None]) * _cross(along, ends - starts[:, None]) < 0
    return bool((parts & parts.T).any())


def _closed(points: np.ndarray) -> np.ndarray:
    return np.vstack([points, points[:1]])


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
