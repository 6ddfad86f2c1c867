"""Heights as 8-bit RGB pictures."""

import cv2
import numpy as np

from fusion_core.analysis.topography.filtering import bridged
from fusion_core.model.units import figure
from fusion_core.render.colours import UNMEASURED, coloured


def height_span(height: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest measured height."""
    low, high = (float(np.nan_to_num(f.reduce(height, None))) for f in (np.fmin, np.fmax))
    return low, high if high > low else low + 1


def with_legend(picture: np.ndarray, span: tuple[float, float], unit: str) -> np.ndarray:
    """A coloured height map, with a strip below it that says what the colours mean."""
    columns = picture.shape[1]
    size = max(round(columns / 30), 11)
    strip = np.full((size * 5 // 2, columns, 3), 255, np.uint8)
    bar, end = np.s_[size // 3 : size], columns * 3 // 4
    strip[bar, :end] = coloured(np.linspace(0, 1, end)[None], (0, 1))
    strip[bar, end + size :] = UNMEASURED
    font = cv2.FontFace("sans")
    for text, x, anchor in (
        (f"{figure(span[0])} {unit}", 0, 0),
        (figure(sum(span) / 2), end // 2, 0.5),
        (f"{figure(span[1])} {unit}", end, 1),
        ("unmeasured", columns, 1),
    ):
        width = cv2.getTextSize((columns, size * 3), text, (0, size), font, size)[2]
        cv2.putText(strip, text, (round(x - anchor * width), size * 11 // 5), 0, font, size)
    return np.vstack([picture, strip])


def shaded(colours: np.ndarray, height: np.ndarray, pixel: float) -> np.ndarray:
    """`colours` lit from the upper left. `pixel` is a pixel's size in the unit of height."""
    down, right = np.gradient(cv2.GaussianBlur(bridged(height), (0, 0), 1), pixel)
    facing = (1 + 0.6 * (down + right)) / np.sqrt(1 + down**2 + right**2)
    light = np.clip(0.45 + 0.5 * facing, 0.2, 1.1)
    return np.clip(colours * light[..., None], 0, 255).astype(np.uint8)


def shrunk(picture: np.ndarray, longest_px: int) -> np.ndarray:
    """At most this long a side. A pixel of heights that covers any NaN becomes NaN."""
    factor = longest_px / max(picture.shape[:2])
    if factor >= 1:
        return picture
    size = [max(round(side * factor), 2) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
