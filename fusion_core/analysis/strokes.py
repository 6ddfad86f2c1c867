"""What a user draws on the picture, and the pixels that it covers."""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.geometry import Point
from fusion_core.model.lazy_result import MAX_WHOLE_PIXELS

MAX_STROKE_PX = 32_767  # the widest line that OpenCV draws


class Tool(Enum):
    BRUSH = auto()  # covers what it passes over
    OUTLINE = auto()  # covers what it encloses
    LINE = auto()  # a brush of one pixel


FEWEST_POINTS = {Tool.BRUSH: 1, Tool.OUTLINE: 3, Tool.LINE: 2}


class Stroke(NamedTuple):
    points: tuple[Point, ...]
    width_px: float = 1

    def counted_from(self, corner: Point, stride: int = 1) -> Stroke:
        """On a map that starts at `corner` of the picture, with points `stride` pixels apart."""
        points = (np.subtract(np.rint(self.points), corner) / stride).tolist()
        return Stroke(tuple(map(tuple, points)), max(self.width_px / stride, 1))


def covered(strokes: Iterable[Stroke], tool: Tool, shape: Sequence[int]) -> np.ndarray:
    """A mask of a picture of this shape. A line has no diagonal gap, so it can part two areas."""
    mask = np.zeros(shape[:2], np.uint8)
    for points, width_px in strokes:
        path = np.rint([*points, points[-1]]).astype(np.int32)[:, ::-1]  # one point makes a dot
        if tool is Tool.OUTLINE:
            cv2.fillPoly(mask, [path], 1)
        else:
            cv2.polylines(mask, [path], False, 1, round(width_px), cv2.LINE_4)
    return mask.view(bool)


def covered_points(
    strokes: Iterable[Stroke], tool: Tool, shape: Sequence[int], stride: int
) -> np.ndarray:
    """`covered`, at the middle of each square of `stride` pixels."""
    first = stride // 2
    if math.prod(shape) <= MAX_WHOLE_PIXELS:
        return covered(strokes, tool, shape)[first::stride, first::stride]
    grid = [len(range(first, size, stride)) for size in shape]
    return covered([each.counted_from((first, first), stride) for each in strokes], tool, grid)
