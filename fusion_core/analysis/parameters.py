"""The kinds of parameter that analyses have besides numbers, switches and choices.

Each is parsed from the text of `--set`, where pixels are X,Y, or from its stored value. The Measure
page has a control for each kind.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fusion_core.analysis.geometry import Point
from fusion_core.analysis.strokes import FEWEST_POINTS, MAX_STROKE_PX, Stroke, Tool
from fusion_core.errors import InputError
from fusion_core.model.mosaic import MAX_SIDE_PX
from fusion_core.model.parameters import Parameter, Settings, parse_number
from fusion_core.model.region import Region
from fusion_core.model.units import Units

MAX_SIZE = 1e9  # µm or pixels: beyond any field, and safe to square


@dataclass(frozen=True)
class Size(Parameter):
    """A length in the field's units; 0 leaves it to the analysis. A new scale resets it."""

    is_height: bool = False

    def unit_in(self, units: Units) -> str:
        return units.height if self.is_height else units.length

    def describe(self) -> str:
        return f"{self.help}. 0 is automatic."

    def parse(self, value: Any) -> float:
        size = parse_number(str(value), self.name)
        if not 0 <= size <= MAX_SIZE:
            raise InputError(f"{self.name} must be a length, or 0 for automatic, not {size:g}.")
        return size


@dataclass(frozen=True)
class Cutoff(Size):
    """A filter's wavelength. None leaves it to the analysis, since 0 switches the filter off."""

    def describe(self) -> str:
        return f"{self.help}. 0 is off. Default: auto."

    def parse(self, value: Any) -> Any:
        text = str(value).strip().lower()
        if value is None or text == "auto":
            return None
        cutoff = 0.0 if text == "off" else parse_number(text, self.name)
        if not 0 <= cutoff <= MAX_SIZE:
            raise InputError(f"{self.name} must be a length, 0 for off, or auto, not {cutoff:g}.")
        return cutoff


@dataclass(frozen=True)
class Placed(Parameter):
    """What the user puts on the picture; nothing until then. `help` is the prompt."""

    only_with: tuple[str, str] | None = None  # another parameter, and its choice that uses this

    def applies(self, settings: Settings) -> bool:
        return not self.only_with or settings[self.only_with[0]] == self.only_with[1]


@dataclass(frozen=True)
class Pixels(Placed):
    """Points that are clicked."""

    count: int = 1

    def describe(self) -> str:
        return f'{self.help}, as "{" ".join(["X,Y"] * self.count)}".'

    def parse(self, value: Any) -> tuple[Point, ...]:
        if isinstance(value, str):
            value = [parse_pixel(text) for text in value.split()]
        if len(value) not in (0, self.count):
            raise InputError(f"{self.name} takes {self.count} pixels, not {len(value)}.")
        return tuple((row, column) for row, column in value)


@dataclass(frozen=True)
class Strokes(Placed):
    """Any number of `Stroke`s, drawn with one tool."""

    tool: Tool = Tool.LINE
    tint: str = ""  # a brush's colour, of `TINTS`, if it paints one of an `Area`'s parts

    def describe(self) -> str:
        width = " @WIDTH" if self.tool is Tool.BRUSH else ""
        return f'{self.help}, as "X,Y X,Y ...{width}", with a semicolon between strokes.'

    def parse(self, value: Any) -> tuple[Stroke, ...]:
        if isinstance(value, str):
            value = [self._parse_stroke(text) for text in value.split(";") if text.strip()]
        return tuple(self._checked(points, width_px) for points, width_px in value)

    def _parse_stroke(self, text: str) -> Stroke:
        points, _, width = text.partition("@")
        if self.tool is Tool.BRUSH and not width:
            raise InputError(f"{self.name} needs the brush's width in pixels, as in 120,45 @30.")
        width_px = parse_number(width, self.name) if width else Stroke._field_defaults["width_px"]
        return Stroke(tuple(map(parse_pixel, points.split())), width_px)

    def _checked(self, points: Sequence[Point], width_px: float) -> Stroke:
        if len(points) < (fewest := FEWEST_POINTS[self.tool]):
            raise InputError(f"A stroke of {self.name} takes at least {fewest} X,Y.")
        if not 1 <= width_px <= MAX_STROKE_PX:
            raise InputError(f"{self.name}: the width must be from 1 to {MAX_STROKE_PX} pixels.")
        if any(abs(at) > 2 * MAX_SIDE_PX for point in points for at in point):
            raise InputError(f"{self.name}: a point lies far outside the picture.")
        return Stroke(tuple((row, column) for row, column in points), width_px)


@dataclass(frozen=True)
class Box(Parameter):
    """A `Region` of the picture, or None for all of it. In the window it is a crop's box."""

    def describe(self) -> str:
        return f"{self.help}, as X,Y,WIDTH,HEIGHT. Default: the whole picture."

    def parse(self, value: Any) -> Region | None:
        if not value:
            return None
        if not isinstance(value, str):
            return Region(*value)
        try:
            left, top, width, height = map(int, value.split(","))
        except ValueError:
            raise InputError(f"{self.name} must be X,Y,WIDTH,HEIGHT, not '{value}'.") from None
        return Region(top, left, top + height, left + width)


@dataclass(frozen=True)
class Folder(Parameter):
    """One whose files the analysis reads; empty for none."""

    def describe(self) -> str:
        return f"{self.help}."

    def parse(self, value: Any) -> str:
        return str(value)


@dataclass(frozen=True)
class Library(Folder):
    """A folder with a subfolder of example crops for each class. The window can add the `Box`."""


@dataclass(frozen=True)
class Examples(Folder):
    """A folder of pictures with labels. The window can add the picture, labelled by its strokes."""

    brushes: tuple[str, ...] = ()  # the names of the `Strokes` for label 0, 1 ...


def parse_pixel(text: str) -> Point:
    try:
        column, row = map(int, text.split(","))
    except ValueError:
        raise InputError(f"'{text}' is not a pixel such as 120,45.") from None
    return row, column
