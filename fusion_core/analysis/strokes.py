"""What a user draws on the picture, and the pixels that it covers."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.geometry import Point

MAX_STROKE_PX = 32_767  # the widest line that OpenCV draws; no picture is larger


class Tool(Enum):
    BRUSH = auto()  # covers what it passes over
    OUTLINE = auto()  # covers what it encloses
    LINE = auto()  # a brush of one pixel


FEWEST_POINTS = {Tool.BRUSH: 1, Tool.OUTLINE: 3, Tool.LINE: 2}


class Stroke(NamedTuple):
    points: tuple[Point, ...]
    width_px: float = 1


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
