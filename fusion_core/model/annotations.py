"""What a user draws on a picture. Points are in pixels, so a new calibration keeps them true."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import count
from typing import NamedTuple

from fusion_core.errors import InputError
from fusion_core.model.region import Region


class Tool(StrEnum):
    """The values are stored."""

    LENGTH = auto()
    POLYLINE = auto()
    PARALLEL = auto()
    ANGLE = auto()
    CIRCLE = auto()
    RECTANGLE = auto()
    POLYGON = auto()
    COUNT = auto()
    ARROW = auto()
    TEXT = auto()


class Usage(NamedTuple):
    title: str
    points: int  # how many it needs
    how: str
    takes_more: bool = False


USAGE = {
    Tool.LENGTH: Usage("Length", 2, "Click both ends"),
    Tool.POLYLINE: Usage("Polyline", 2, "Click along the path", takes_more=True),
    Tool.PARALLEL: Usage("Parallel", 3, "Click two points on one line, then one on the other"),
    Tool.ANGLE: Usage("Angle", 3, "Click one arm, the corner, and the other arm"),
    Tool.CIRCLE: Usage("Circle", 3, "Click three points on the rim, far apart"),
    Tool.RECTANGLE: Usage("Rectangle", 2, "Click two opposite corners"),
    Tool.POLYGON: Usage("Polygon", 3, "Click around the area", takes_more=True),
    Tool.COUNT: Usage("Count", 1, "Click each thing to count", takes_more=True),
    Tool.ARROW: Usage("Arrow", 2, "Click its tail, then its tip"),
    Tool.TEXT: Usage("Text", 1, "Click where the text begins"),
}


@dataclass(frozen=True)
class Annotation:
    """A measurement, an arrow or a text."""

    tool: Tool
    points: tuple[tuple[float, float], ...]  # (row, column); a pixel's centre is a whole number
    name: str = ""  # the words of a text or an arrow

    def __post_init__(self) -> None:
        usage, given = USAGE[self.tool], len(self.points)
        if given < usage.points or (given > usage.points and not usage.takes_more):
            raise InputError(f"'{usage.title}' needs {usage.points} points, not {given}.")
        if not all(math.isfinite(row + column) for row, column in self.points):
            raise InputError(f"A point of '{self.name}' is not a number.")


class Crop(NamedTuple):
    name: str
    region: Region


@dataclass(frozen=True)
class Marks:
    """All that a user has drawn on one result."""

    annotations: tuple[Annotation, ...] = ()
    crops: tuple[Crop, ...] = ()  # with none, the suggested ones are shown


def free_name(stem: str, taken: Sequence[str], first: int = 1) -> str:
    """Such as "Length 2"."""
    return next(f"{stem} {n}" for n in count(first) if f"{stem} {n}" not in taken)
