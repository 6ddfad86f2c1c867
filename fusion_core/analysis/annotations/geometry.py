"""Plane geometry on arrays of (row, column) points."""

import math
from typing import NamedTuple

import numpy as np


class Circle(NamedTuple):
    centre: np.ndarray
    radius: float


def side_lengths(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def path_length(points: np.ndarray) -> float:
    return float(side_lengths(points).sum())


def closed(points: np.ndarray) -> np.ndarray:
    return np.vstack([points, points[:1]])


def polygon_area(corners: np.ndarray) -> float:
    near = corners - corners[0]  # far from the origin, the products would lose their small digits
    return float(abs(_cross(near, np.roll(near, -1, axis=0)).sum()) / 2)


def crosses_itself(corners: np.ndarray) -> bool:
    starts, ends = corners, np.roll(corners, -1, axis=0)
    along = (ends - starts)[:, None]
    # Whether the ends of side j lie on opposite sides of the line through side i.
    parts = _cross(along, starts - starts[:, None]) * _cross(along, ends - starts[:, None]) < 0
    return bool((parts & parts.T).any())


def foot(points: np.ndarray) -> np.ndarray:
    """The place on the line through the first two points that is nearest to the third."""
    start, end, other = points
    along = end - start
    return start + along * ((other - start) @ along) / (along @ along or 1)


def bulge(points: np.ndarray) -> float:
    """How far three points are from lying in a line: their triangle's least height."""
    return 2 * polygon_area(points) / (side_lengths(closed(points)).max() or 1)


def circle_through(points: np.ndarray) -> Circle:
    """The three points must not lie in a line."""
    chords = points[1:] - points[0]
    to_centre = np.linalg.solve(2 * chords, (chords**2).sum(axis=1))
    return Circle(points[0] + to_centre, math.hypot(*to_centre))


def turn(points: np.ndarray) -> float:
    """From the first arm of an angle to the second, in radians from rows towards columns."""
    first, second = points[[0, 2]] - points[1]
    return math.atan2(_cross(first, second), first @ second)


def distance_to_path(path: np.ndarray, point: np.ndarray) -> float:
    starts, along = path[:-1], np.diff(path, axis=0)
    squares = (along**2).sum(axis=1)
    shares = ((point - starts) * along).sum(axis=1) / np.where(squares, squares, 1)
    nearest = starts + along * shares.clip(0, 1)[:, None]
    return float(np.linalg.norm(nearest - point, axis=1).min())


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
