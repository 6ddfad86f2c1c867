"""How a picture and its heights look on the screen. Nothing here changes what they hold.

Each drawing is a `Raster` that converts only the region and level that are read from it.
"""

import math
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging.pixels import Levels, as_rgb
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region
from fusion_core.render.colours import coloured

# At the full lift, black has five times its contrast and mid-grey moves by 3 %. The curve's
# least slope is then 0.26, so a darker pixel never looks brighter.
_SHADOW_GAIN, _SHADOW_FALLOFF = 4, 6
_FULL_16_BITS = Levels(0, 65535)


@dataclass(frozen=True)
class Display:
    brightness: float = 1.0  # a factor
    gamma: float = 1.0  # above 1, the middle greys are brighter
    shadows: float = 0.0  # how far they are lifted, from 0 to 1
    # The ends of the colours, as shares of a map's span. So they suit both the heights as fused
    # and the levelled ones, whose zero lies elsewhere.
    colour_range: tuple[float, float] = (0.0, 1.0)
    heights_opacity: float = 0.0  # over the picture, from 0 to 1


class Heights(NamedTuple):
    raster: Raster
    span: tuple[float, float]  # what the colours cover unless the user says otherwise
    unit: str

    def at_share(self, share: float) -> float:
        low, high = self.span
        return low + share * (high - low)

    def share_of(self, height: float) -> float:
        low, high = self.span
        return (height - low) / (high - low)

    def limits(self, display: Display) -> tuple[float, float]:
        low, high = map(self.at_share, display.colour_range)
        return low, high


class Drawn(NamedTuple):
    picture: Raster  # 8-bit
    legend: tuple[str, str] | None = None  # the texts at the ends of the colour scale


def toned(image: np.ndarray, levels: Levels, display: Display) -> np.ndarray:
    """8 bits, from all the bits that the image has, so that lifted shadows keep their detail."""
    if image.dtype not in (np.uint8, np.uint16):
        image = _FULL_16_BITS.from_unit(levels.to_unit(image), np.dtype(np.uint16))
        levels = _FULL_16_BITS
    return cv2.LUT(image, _tone_table(256**image.itemsize, levels, display))


@lru_cache(maxsize=4)  # the picture, its crops and a source frame use the same one
def _tone_table(size: int, levels: Levels, display: Display) -> np.ndarray:
    grey = levels.to_unit(np.arange(size), display.brightness).clip(0, 1)
    grey *= 1 + display.shadows * _SHADOW_GAIN * (1 - grey) ** _SHADOW_FALLOFF
    return np.rint(255 * grey ** (1 / (display.gamma * levels.gamma))).astype(np.uint8)


def draw_picture(
    image: Raster, levels: Levels, display: Display, heights: Heights | None = None
) -> Drawn:
    picture = image.mapped(partial(toned, levels=levels, display=display))
    if heights is None or not display.heights_opacity:
        return Drawn(picture)
    return Drawn(_Overlaid(picture, heights, display), _legend(heights, display))


def draw_heights(heights: Heights, display: Display) -> Drawn:
    picture = heights.raster.mapped(partial(coloured, limits=heights.limits(display)))
    return Drawn(picture, _legend(heights, display))


def span_decimals(low: float, high: float) -> int:
    """Enough for three digits of the difference."""
    return max(2 - math.floor(math.log10(high - low)), 0)


def _legend(heights: Heights, display: Display) -> tuple[str, str]:
    """An end that the user has moved inward has its colour for all that lies beyond it."""
    low, high = heights.limits(display)
    decimals = span_decimals(low, high)
    below = "≤ " if display.colour_range[0] > 0 else ""
    above = "≥ " if display.colour_range[1] < 1 else ""
    return f"{below}{low:z.{decimals}f}", f"{above}{high:z.{decimals}f} {heights.unit}"


class _Overlaid(Raster):
    """The picture, tinted by the heights where there are any."""

    def __init__(self, picture: Raster, heights: Heights, display: Display) -> None:
        self.shape = picture.shape
        self._picture, self._heights, self._display = picture, heights, display

    def _read(self, region: Region, level: int) -> np.ndarray:
        picture = as_rgb(self._picture.read(region, level))
        values = self._heights.raster.read(region, level)
        colours = coloured(values, self._heights.limits(self._display))
        opacity = self._display.heights_opacity
        mixed = cv2.addWeighted(colours, opacity, picture, 1 - opacity, 0)
        return cv2.copyTo(picture, np.isnan(values).view(np.uint8), mixed)
