"""Scale bars of a round length, for the screen and for exported pictures."""

import math
from typing import NamedTuple

import cv2
import numpy as np


class ScaleBar(NamedTuple):
    length_px: float  # in the picture's pixels
    label: str


def round_down(limit: float) -> float:
    """The largest of ... 0.5, 1, 2, 5, 10, 20 ... that does not exceed `limit`."""
    power = math.floor(math.log10(limit) + 1e-9)
    rounds = (float(f"{digit}e{power}") for digit in (5, 2, 1))
    return next(value for value in rounds if value <= limit * (1 + 1e-8))


def choose_bar(width_px: float, pixel_um: float | None) -> ScaleBar:
    """A bar within a quarter of a view that is `width_px` wide; in pixels if uncalibrated."""
    if pixel_um is None:
        length_px = round_down(width_px / 4)
        return ScaleBar(length_px, f"{length_px:g} px")
    length_um = round_down(width_px * pixel_um / 4)
    label = f"{length_um / 1000:g} mm" if length_um >= 1000 else f"{length_um:g} µm"
    return ScaleBar(length_um / pixel_um, label)


def with_scale_bar(picture: np.ndarray, pixel_um: float | None) -> np.ndarray:
    """A copy of an 8-bit picture with a white bar on a black plate in its lower right corner.

    For a picture that was resized, pass the size of its new pixels.
    """
    out = np.array(picture, order="C")
    rows, columns = out.shape[:2]
    bar = choose_bar(columns, pixel_um)
    length, size = round(bar.length_px), max(round(columns / 30), 11)
    pad, thickness = size // 3, max(size // 4, 2)
    font, white = cv2.FontFace("sans"), (255, 255, 255)
    text_width = cv2.getTextSize((columns, rows), bar.label, (0, size), font, size)[2]

    half = max(length, text_width) // 2 + pad
    middle, bar_top = columns - pad - half, rows - 2 * pad - thickness
    cv2.rectangle(
        out, (middle - half, bar_top - size - 2 * pad), (middle + half, rows - pad), 0, -1
    )
    left = middle - length // 2
    cv2.rectangle(out, (left, bar_top), (left + length - 1, bar_top + thickness - 1), white, -1)
    cv2.putText(out, bar.label, (middle - text_width // 2, bar_top - pad - 1), white, font, size)
    return out
