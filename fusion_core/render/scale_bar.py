"""Scale bars of a round length, for the screen and for exported pictures."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.model.units import round_down
from fusion_core.render.text import BLACK, WHITE, letter_px, put_text, text_width


class ScaleBar(NamedTuple):
    length_px: float  # in the picture's pixels
    label: str


def choose_bar(width_px: float, pixel_um: float | None) -> ScaleBar:
    """A bar within a quarter of a view that is `width_px` wide; in pixels if uncalibrated."""
    if pixel_um is None:
        length_px = round_down(width_px / 4)
        return ScaleBar(length_px, f"{length_px:g} px")
    length_um = round_down(width_px * pixel_um / 4)
    label = f"{length_um / 1000:g} mm" if length_um >= 1000 else f"{length_um:g} µm"
    return ScaleBar(length_um / pixel_um, label)


def corner_px(picture: np.ndarray) -> tuple[int, int]:
    """The rows and columns at the lower right that the plate of `with_scale_bar` may cover."""
    size = letter_px(picture)
    return 3 * size, picture.shape[1] // 4 + 2 * size


def with_scale_bar(picture: np.ndarray, pixel_um: float | None) -> np.ndarray:
    """A copy of an 8-bit picture with a white bar on a black plate in its lower right corner.

    For a picture that was resized, pass the size of its new pixels.
    """
    out = np.array(picture, order="C")
    rows, columns = out.shape[:2]
    bar = choose_bar(columns, pixel_um)
    length, size = round(bar.length_px), letter_px(out)
    pad, thickness = size // 3, max(size // 4, 2)
    label_width = text_width(bar.label, size)

    half = max(length, label_width) // 2 + pad
    middle, bar_top = columns - pad - half, rows - 2 * pad - thickness
    plate_top = bar_top - size - 2 * pad
    cv2.rectangle(out, (middle - half, plate_top), (middle + half, rows - pad), BLACK, cv2.FILLED)
    left = middle - length // 2
    bar_end = left + length - 1, bar_top + thickness - 1
    cv2.rectangle(out, (left, bar_top), bar_end, WHITE, cv2.FILLED)
    put_text(out, bar.label, middle - label_width // 2, bar_top - pad - 1, size, WHITE)
    return out
