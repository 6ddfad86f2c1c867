"""The glow of a bright rim inside a dark pit.

The rim's blur spreads over the wall as the focus goes down. With the little noise of HDR, its front
makes a stronger peak than the wall's own detail. `find_glow` needs frames in which 0 is no light.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fusion_core.imaging.morphology import dilate, opening
from fusion_core.imaging.planes import Planes

_DARK_SHARE = 0.1  # of the usual light; a brighter wall outshines the glow
_SLOPE_SHARE = 0.3  # of the usual light; a steep wall returns less, and a level floor more
_LINE_CELLS = 2  # half the width of the dark line at a sheer wall, with its blur
# Times a cell's least light, and how far around it that counts. With less, floors lose heights.
_GLOW_RATIO, _GLOW_CELLS = 3, 1
# At an end of the stack, a front that is still on its way would pass for a floor beyond the range.
_END_RATIO, _END_CELLS = 2, 4


class Glow(NamedTuple):
    dark: np.ndarray  # the cells that are very dark at some focus
    lit: Planes  # uint8: for each slice, those of them that show the light of others


def find_dark_areas(brightness: Planes, black: float) -> np.ndarray:
    """The cells that are dark where the glow is least, and lie on no mere line."""
    least = brightness.reduce(np.minimum) - np.float32(black)
    is_dark = least < _SLOPE_SHARE * np.quantile(least[::4, ::4], 0.9)
    return opening(is_dark, _LINE_CELLS)


def find_glow(brightness: Planes, end_slices: int) -> Glow:
    least = brightness.reduce(np.minimum).astype(np.float32)
    dark = least < _DARK_SHARE * np.quantile(least, 0.9)
    # A glow lasts to one end of the stack, while a glint fades on both sides of its focus.
    since_first = Planes(accumulate(brightness, np.minimum))
    until_last = Planes(accumulate(reversed(brightness), np.minimum))

    def lit(index: int) -> np.ndarray:
        is_end = not end_slices <= index < len(brightness) - end_slices
        ratio, cells = (_END_RATIO, _END_CELLS) if is_end else (_GLOW_RATIO, _GLOW_CELLS)
        lasting = np.maximum(since_first[index], until_last[len(brightness) - 1 - index])
        return (dilate(dark & (lasting > ratio * least), cells) & dark).view(np.uint8)

    return Glow(dark, Planes(map(lit, range(len(brightness)))))
