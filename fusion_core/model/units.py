"""Sizes in words: µm where the scale is known, pixels and frames where it is not."""

import math
from dataclasses import dataclass

from fusion_core.model.calibration import Calibration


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


def figure(value: float, at_least: bool = False) -> str:
    """A measured value, with about as many digits as the method can support."""
    if math.isnan(value):
        return "–"
    decimals = 2 if abs(value) < 10 else 1 if abs(value) < 1000 else 0
    digits = f"{value:z,.{decimals}f}".replace(",", "\N{NO-BREAK SPACE}")
    return f"≥ {digits}" if at_least else digits
