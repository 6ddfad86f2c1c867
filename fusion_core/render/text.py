"""Words on 8-bit pictures."""

from functools import cache

import cv2
import numpy as np

Colour = tuple[int, int, int]  # RGB

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0  # the share of a text's width that lies left of its x
REGULAR, BOLD = 400, 700  # font weights, as in CSS
LETTERS_PER_WIDTH = 30  # about 8 points on a picture that is printed half a page wide
MIN_LETTER_PX = 11  # smaller letters are hard to read


def letter_px(picture: np.ndarray) -> int:
    """A font size that suits the picture."""
    return max(round(picture.shape[1] / LETTERS_PER_WIDTH), MIN_LETTER_PX)


def text_width(text: str, size_px: int, weight: int = REGULAR) -> int:
    return cv2.getTextSize((0, 0), text, (0, size_px), cv2.FontFace("sans"), size_px, weight)[2]


def has_letters(text: str) -> bool:
    """Whether `put_text` can draw them all. It has Latin and Cyrillic, but no Greek or Chinese."""
    return all(letter == "?" or _pixels_of(letter) != _pixels_of("?") for letter in set(text))


@cache
def _pixels_of(letter: str) -> bytes:
    picture = np.zeros((2 * MIN_LETTER_PX, 2 * MIN_LETTER_PX), np.uint8)
    put_text(picture, letter, 0, MIN_LETTER_PX, MIN_LETTER_PX, WHITE)
    return picture.tobytes()


def put_text(
    picture: np.ndarray,
    text: str,
    x: float,
    baseline: float,
    size_px: int,
    colour: Colour = BLACK,
    anchor: float = LEFT,
    weight: int = REGULAR,
) -> None:
    origin = round(x - anchor * text_width(text, size_px, weight)), round(baseline)
    cv2.putText(picture, text, origin, colour, cv2.FontFace("sans"), size_px, weight)
