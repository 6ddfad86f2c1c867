"""What a user draws on a picture. Points are in pixels, so a new calibration keeps them true."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import count
from typing import NamedTuple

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
    snaps: bool = True  # to edges


USAGE = {
    Tool.LENGTH: Usage("Length", 2, "Click both ends"),
    Tool.POLYLINE: Usage("Polyline", 2, "Click along the path", takes_more=True),
    Tool.PARALLEL: Usage("Parallel", 3, "Click two points on one line, then one on the other"),
    Tool.ANGLE: Usage("Angle", 3, "Click one arm, the corner, and the other arm"),
    Tool.CIRCLE: Usage("Circle", 3, "Click three points on the rim, far apart"),
    Tool.RECTANGLE: Usage("Rectangle", 2, "Click two opposite corners"),
    Tool.POLYGON: Usage("Polygon", 3, "Click around the area", takes_more=True),
    Tool.COUNT: Usage("Count", 1, "Click each thing to count", takes_more=True, snaps=False),
    Tool.ARROW: Usage("Arrow", 2, "Click its tail, then its tip", snaps=False),
    Tool.TEXT: Usage("Text", 1, "Click where the text begins", snaps=False),
}


class Place(NamedTuple):
    """One of an annotation's `points`, with its entry of `steps_px`."""

    point: tuple[float, float]
    step_px: float = 1.0


@dataclass(frozen=True)
class Annotation:
    """A measurement, an arrow or a text."""

    tool: Tool
    points: tuple[tuple[float, float], ...]  # (row, column); a pixel's centre is a whole number
    name: str = ""  # the words of a text or an arrow
    # For each point, how many pixels the mouse moved in one step: more than 1 in a shrunk view.
    steps_px: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        usage, given = USAGE[self.tool], len(self.points)
        if given < usage.points or (given > usage.points and not usage.takes_more):
            raise ValueError(f"'{usage.title}' needs {usage.points} points, not {given}")
        if not self.steps_px:
            object.__setattr__(self, "steps_px", (1.0,) * given)
        if len(self.steps_px) != given or not all(1 <= step < math.inf for step in self.steps_px):
            raise ValueError(f"'{self.name}' needs a step of 1 pixel or more for each point")

    @classmethod
    def through(cls, tool: Tool, places: Sequence[Place], name: str = "") -> Annotation:
        points, steps_px = zip(*places, strict=True)
        return cls(tool, points, name, steps_px)

    @property
    def places(self) -> list[Place]:
        return list(map(Place, self.points, self.steps_px, strict=True))

    def moved_to(self, places: Sequence[Place]) -> Annotation:
        return self.through(self.tool, places, self.name)


DEEPEST = "Deepest"  # the name of a suggested crop, which holds for one direction of the frames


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
