"""The width of an area, square to its edges."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.geometry import Line
from fusion_core.analysis.step.areas import Areas
from fusion_core.imaging.smoothing import blur

EDGE_SMOOTHING_POINTS = 2  # takes the grid's staircase out of a slanted edge
# Of an area, the share that must lie between two edges for it to have a width. The field's corners
# cut off the rest of a slanted groove.
ENCLOSED_SHARE = 1 / 3
WIDEST_QUANTILE = 0.75  # of the lines across; shorter ones cross round ends, or end at a speck
ALIKE_POINTS = 2  # lines across one straight groove differ by up to this
OUTSIDE, OTHER, UNSEEN, SEEN = range(4)


class Width(NamedTuple):
    """In points of the grid."""

    value: float
    uncertainty: float  # the 95 % half-width
    enclosed: bool  # otherwise the field's border cuts the area, and the value is a lower bound
    line: Line  # across the area, where it has that width


def width_of(areas: Areas, area: int) -> Width:
    """The mean length of the longer lines across it."""
    box = areas.box(area, 5 * EDGE_SMOOTHING_POINTS)
    own = areas.number[box.slices] == area
    own_kinds = np.where(areas.seen[box.slices], SEEN, UNSEEN)
    kinds = np.where(own, own_kinds, OTHER).astype(np.uint8)
    turned, to_grid = _turned(kinds, _across(own))
    change = np.diff((turned >= UNSEEN).view(np.int8), axis=1)
    (rows, before), (_, last) = np.nonzero(change > 0), np.nonzero(change < 0)
    lengths = last - before
    complete = (turned[rows, before] == OTHER) & (turned[rows, last + 1] == OTHER)
    enclosed = lengths[complete].sum() >= ENCLOSED_SHARE * lengths.sum()
    chosen = complete if enclosed else np.ones_like(complete)
    typical = np.quantile(lengths[chosen], WIDEST_QUANTILE, method="nearest")
    chosen = np.flatnonzero(chosen & (np.abs(lengths - typical) <= ALIKE_POINTS))
    seen = np.cumsum(turned == SEEN, axis=1)
    unseen = np.median((lengths - seen[rows, last] + seen[rows, before])[chosen])
    # An edge may lie anywhere in the gap at its wall, and the grid places it to half a point.
    uncertainty = float(unseen) + 1
    middle = chosen[len(chosen) // 2]
    ends = [to_grid @ (column, rows[middle], 1) for column in (before[middle], last[middle] + 1)]
    (x0, y0), (x1, y1) = np.add(ends, (box.left, box.top))
    value = float(lengths[chosen].mean())
    return Width(value, uncertainty, bool(enclosed), ((y0, x0), (y1, x1)))


def _across(mask: np.ndarray) -> float:
    """The angle that is square to most of its edge, from the direction of a row."""
    down, right = np.gradient(blur(mask.astype(np.float32), EDGE_SMOOTHING_POINTS))
    # Beside the border, the blur bends a slanted edge.
    inner = np.s_[EDGE_SMOOTHING_POINTS:-EDGE_SMOOTHING_POINTS]
    down, right = down[inner, inner], right[inner, inner]
    return math.atan2(2 * (down * right).sum(), (right**2 - down**2).sum()) / 2


def _turned(kinds: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """The map with its rows at `angle`, and the matrix from its (x, y, 1) to the grid's (x, y)."""
    rows, columns = kinds.shape
    cos, sin = math.cos(angle), math.sin(angle)
    margin = 4  # so that every row starts and ends outside the field
    size = np.ceil(np.abs([[cos, sin], [sin, cos]]) @ (columns, rows)).astype(int) + margin
    turn = np.array([[cos, -sin], [sin, cos]])
    to_grid = np.column_stack([turn, np.array([columns, rows]) // 2 - turn @ (size // 2)])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(kinds, to_grid, size.tolist(), flags=flags), to_grid
