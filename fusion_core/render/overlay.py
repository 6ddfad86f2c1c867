"""An analysis's shapes, burned into a picture for print."""

from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.analysis.findings import Shape
from fusion_core.render.text import WHITE, Colour, letter_px, put_text, text_width

OUTLINE = (200, 30, 30)  # red, which the height map's palette lacks
MARK = (240, 80, 155)  # pink, for what the user has placed
TINT, TINT_SHARE = (40, 220, 255), 0.35  # cyan, which the grey picture shows through
MAX_LABELS = 40  # more would bury the picture
LABEL_SIZE = 0.75  # of the scale bar's letters
LINES_PER_WIDTH = 400  # 0.2 mm on a picture that is printed half a page wide
SUBPIXEL_BITS = 4  # OpenCV takes points as whole numbers, here of 1/16 pixel


def draw_shapes(picture: np.ndarray, shapes: Sequence[Shape], zoom: float, colour: Colour) -> None:
    """On 8-bit RGB that is `zoom` times the size of the picture on which the shapes lie."""
    thickness = max(round(picture.shape[1] / LINES_PER_WIDTH), 1)
    for shape in shapes:
        paths = [np.int32(_xy(path, zoom) * 2**SUBPIXEL_BITS) for path in shape.paths]
        cv2.polylines(picture, paths, shape.closed, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)
    for shape in labelled(shapes):
        _draw_label(picture, shape.label, *_xy(np.array([shape.label_place]), zoom)[0])


def tinted(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A copy of 8-bit RGB. The `mask` covers it, at any size."""
    inside = cv2.resize(mask.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    mixed = cv2.add(
        cv2.convertScaleAbs(picture, alpha=1 - TINT_SHARE), np.multiply(TINT, TINT_SHARE)
    )
    return cv2.copyTo(mixed, inside, picture.copy())


def labelled(shapes: Sequence[Shape]) -> list[Shape]:
    """Those whose labels are shown."""
    return [shape for shape in shapes if shape.label][:MAX_LABELS]


def _xy(points: np.ndarray, zoom: float) -> np.ndarray:
    return (np.asarray(points, float)[:, ::-1] + 0.5) * zoom - 0.5


def _draw_label(picture: np.ndarray, text: str, x: float, y: float) -> None:
    """On a white plate, which is moved to lie inside the picture."""
    size = round(LABEL_SIZE * letter_px(picture))
    pad = size // 5
    width, height = text_width(text, size) + 2 * pad, size + pad
    left = max(min(round(x), picture.shape[1] - width), 0)
    top = max(min(round(y), picture.shape[0] - height), 0)
    picture[top : top + height, left : left + width] = WHITE
    put_text(picture, text, left + pad, top + height - pad, size)
