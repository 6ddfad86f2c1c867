"""Heights as 8-bit RGB pictures."""

import cv2
import numpy as np

from fusion_core.model.units import figure
from fusion_core.render.colours import UNMEASURED, coloured
from fusion_core.render.text import CENTRE, LEFT, RIGHT, WHITE, letter_px, put_text

RAMP_SHARE = 0.75  # of the legend's width; the word "unmeasured" fits the rest


def height_span(height: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest measured height."""
    low, high = (float(np.nan_to_num(f.reduce(height, None))) for f in (np.fmin, np.fmax))
    return low, high if high > low else low + 1


def with_legend(picture: np.ndarray, span: tuple[float, float], unit: str) -> np.ndarray:
    """A coloured height map, with a strip below it that says what the colours mean."""
    columns = picture.shape[1]
    size = letter_px(picture)
    strip = np.full((size * 5 // 2, columns, 3), WHITE, np.uint8)  # a bar, and a line of text
    bar, baseline = np.s_[size // 3 : size], size * 11 // 5
    ramp_end = int(columns * RAMP_SHARE)
    strip[bar, :ramp_end] = coloured(np.linspace(0, 1, ramp_end)[None], (0, 1))
    strip[bar, ramp_end + size :] = UNMEASURED
    for text, x, anchor in (
        (f"{figure(span[0])} {unit}", 0, LEFT),
        (figure(sum(span) / 2), ramp_end // 2, CENTRE),
        (f"{figure(span[1])} {unit}", ramp_end, RIGHT),
        ("unmeasured", columns, RIGHT),
    ):
        put_text(strip, text, x, baseline, size, anchor=anchor)
    return np.vstack([picture, strip])


def shrunk(picture: np.ndarray, longest_px: int) -> np.ndarray:
    """At most this long a side. A pixel of heights that covers any NaN becomes NaN."""
    factor = longest_px / max(picture.shape[:2])
    if factor >= 1:
        return picture
    size = [max(round(side * factor), 2) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
