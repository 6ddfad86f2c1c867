"""Sizes in words: µm where the scale is known, pixels and frames where it is not."""

import math
from dataclasses import dataclass

from fusion_core.model.calibration import Calibration

_NEGLIGIBLE = 1e-4  # as a height in µm, less than an atom


@dataclass(frozen=True)
class Units:
    pixel: float  # a pixel's side, in `length`
    length: str
    height: str

    @classmethod
    def of(cls, calibration: Calibration) -> Units:
        length = "µm" if calibration.pixel_um else "px"
        return cls(calibration.pixel_um or 1.0, length, calibration.height_unit)

    @property
    def area(self) -> str:
        return f"{self.length}²"

    @property
    def volume(self) -> str:
        return "µm³" if self.length == self.height else f"{self.area}·{self.height}"


def figure(value: float, at_least: bool = False, averaged: bool = False) -> str:
    """A measured value, with about as many digits as the method can support.

    One that is `averaged` over many points, such as a roughness, keeps three however small it is.
    """
    if math.isnan(value):
        return "–"
    decimals = 2 if abs(value) < 10 else 1 if abs(value) < 1000 else 0
    if averaged and _NEGLIGIBLE < abs(value) < 1:
        decimals = _decimals_for(abs(value)) + 1
    if at_least and math.isfinite(value):  # rounding up could lift it above the truth
        value = rounded_down(value, decimals)
    return f"≥ {_digits(value, decimals)}" if at_least else _digits(value, decimals)


def rounded_down(value: float, decimals: int) -> float:
    return math.floor(round(value * 10**decimals, 3)) / 10**decimals


def with_uncertainty(value: float, half_width: float) -> str:
    """Both to the place of the half-width's second digit."""
    decimals = _decimals_for(max(half_width, _NEGLIGIBLE))
    return f"{_digits(value, decimals)} ± {_digits(half_width, decimals)}"


def _decimals_for(size: float) -> int:
    """As many as show two of its digits."""
    return max(1 - math.floor(math.log10(size)), 0)


def _digits(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace(",", "\N{NO-BREAK SPACE}")


def round_down(limit: float) -> float:
    """The largest of ... 0.5, 1, 2, 5, 10, 20 ... that does not exceed `limit`."""
    power = math.floor(math.log10(limit) + 1e-9)
    rounds = (float(f"{digit}e{power}") for digit in (5, 2, 1))
    return next(value for value in rounds if value <= limit * (1 + 1e-8))
