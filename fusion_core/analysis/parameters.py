"""The kinds of parameter that analyses have besides numbers, switches and choices.

Each is parsed from the text of `--set`, where pixels are X,Y, or from its stored value. The Measure
page has a control for each kind.
"""

import math
from dataclasses import dataclass
from typing import Any

from fusion_core.analysis.geometry import Point
from fusion_core.errors import InputError
from fusion_core.model.parameters import Parameter, Settings, parse_number
from fusion_core.model.region import Region
from fusion_core.model.units import Units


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
        if not 0 <= size < math.inf:
            raise InputError(f"{self.name} must be more than 0, or 0 for automatic, not {size:g}.")
        return size


@dataclass(frozen=True)
class Pixels(Parameter):
    """Points that the user clicks on the picture; none until then. `help` is the prompt."""

    count: int = 1
    only_with: tuple[str, str] | None = None  # another parameter, and its choice that uses these

    def applies(self, settings: Settings) -> bool:
        return not self.only_with or settings[self.only_with[0]] == self.only_with[1]

    def describe(self) -> str:
        return f'{self.help}, as "{" ".join(["X,Y"] * self.count)}".'

    def parse(self, value: Any) -> tuple[Point, ...]:
        if isinstance(value, str):
            value = [parse_pixel(text) for text in value.split()]
        if len(value) not in (0, self.count):
            raise InputError(f"{self.name} takes {self.count} pixels, not {len(value)}.")
        return tuple((row, column) for row, column in value)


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
class Library(Parameter):
    """A folder with a subfolder of example crops for each class. The window can add the `Box`."""

    def describe(self) -> str:
        return f"{self.help}."

    def parse(self, value: Any) -> str:
        return str(value)


def parse_pixel(text: str) -> Point:
    try:
        column, row = map(int, text.split(","))
    except ValueError:
        raise InputError(f"'{text}' is not a pixel such as 120,45.") from None
    return row, column
