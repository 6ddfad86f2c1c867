"""An analysis's shapes and the user's annotations, burned into a picture for print."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from fusion_core.analysis.annotations.shapes import shape_of
from fusion_core.analysis.findings import TINTS, Shape
from fusion_core.model.annotations import Annotation
from fusion_core.model.calibration import Calibration
from fusion_core.model.units import Units
from fusion_core.render.scale_bar import corner_px
from fusion_core.render.text import (
    BLACK,
    MIN_LETTER_PX,
    Colour,
    has_letters,
    letter_px,
    put_text,
    text_width,
)

OUTLINE = (200, 30, 30)  # red, which the height map's palette lacks
MARK = (240, 80, 155)  # pink, for what the user has placed
ANNOTATION = (0, 229, 255)  # cyan; a black edge sets it off from bright metal and height colours
TICKS_PER_WIDTH = 150
ANNOTATION_LABEL_SIZE = 0.55  # of the scale bar's letters; these labels are whole phrases
TINT_SHARE = 0.35  # the grey picture shows through
MAX_LABELS = 40  # more would bury the picture
LABEL_SIZE = 0.75  # of the scale bar's letters
LINES_PER_WIDTH = 400  # 0.2 mm on a picture that is printed half a page wide
SUBPIXEL_BITS = 4  # OpenCV takes points as whole numbers, here of 1/16 pixel


def draw_shapes(picture: np.ndarray, shapes: Sequence[Shape], zoom: float, colour: Colour) -> None:
    """On 8-bit RGB that is `zoom` times the size of the picture on which the shapes lie."""
    _draw_lines(picture, shapes, zoom, colour)
    for shape in labelled(shapes):
        plate = _lettering(shape.label, round(LABEL_SIZE * letter_px(picture)))
        _draw_label(picture, plate, shape, zoom)


def draw_annotations(
    picture: np.ndarray,
    annotations: Sequence[Annotation],
    scale: Calibration,
    other_scripts: Callable[[str, int], np.ndarray],
    zoom: float = 1,
) -> None:
    """On 8-bit RGB that is `zoom` times the size of the picture on which they were drawn.

    `other_scripts` sets a label whose letters the built-in font lacks, as `_lettering` does.
    """
    tick_px = picture.shape[1] / TICKS_PER_WIDTH / zoom
    shapes = [shape_of(each, Units.of(scale), tick_px) for each in annotations]
    _draw_lines(picture, shapes, zoom, BLACK, wider_px=2)
    _draw_lines(picture, shapes, zoom, ANNOTATION)
    size = max(round(ANNOTATION_LABEL_SIZE * letter_px(picture)), MIN_LETTER_PX)
    for shape in shapes:
        if shape.label:
            lettering = _lettering if has_letters(shape.label) else other_scripts
            _draw_label(picture, lettering(shape.label, size), shape, zoom)


def tinted(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A copy of 8-bit RGB. The `mask` of an `Area` covers it, at any size."""
    inside = cv2.resize(mask.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    tint = np.array([BLACK, *TINTS.values()], np.uint8)[inside]
    mixed = cv2.addWeighted(picture, 1 - TINT_SHARE, tint, TINT_SHARE, 0)
    return cv2.copyTo(mixed, inside, picture.copy())


def labelled(shapes: Sequence[Shape]) -> list[Shape]:
    """Those whose labels are shown."""
    return [shape for shape in shapes if shape.label][:MAX_LABELS]


def _xy(points: np.ndarray, zoom: float) -> np.ndarray:
    return (np.asarray(points, float)[:, ::-1] + 0.5) * zoom - 0.5


def _draw_lines(
    picture: np.ndarray, shapes: Sequence[Shape], zoom: float, colour: Colour, wider_px: int = 0
) -> None:
    thickness = max(round(picture.shape[1] / LINES_PER_WIDTH), 1) + wider_px
    for shape in shapes:
        paths = [np.int32(_xy(path, zoom) * 2**SUBPIXEL_BITS) for path in shape.paths]
        cv2.polylines(picture, paths, shape.closed, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def _lettering(text: str, size_px: int) -> np.ndarray:
    """Black on white, in 8-bit grey."""
    pad = size_px // 5
    plate = np.full((size_px + pad, text_width(text, size_px) + 2 * pad), 255, np.uint8)
    put_text(plate, text, pad, size_px, size_px)
    return plate


def _draw_label(picture: np.ndarray, plate: np.ndarray, shape: Shape, zoom: float) -> None:
    """The plate is moved to lie inside the picture, and clear of the scale bar."""
    x, y = _xy(np.array([shape.label_place]), zoom)[0]
    rows, columns = np.minimum(plate.shape, picture.shape[:2])
    left = max(min(round(x), picture.shape[1] - columns), 0)
    bar_rows, bar_columns = corner_px(picture)
    is_over_bar = left + columns > picture.shape[1] - bar_columns
    bottom = picture.shape[0] - (bar_rows if is_over_bar else 0)
    top = max(min(round(y), bottom - rows), 0)
    picture[top : top + rows, left : left + columns] = plate[:rows, :columns, None]
