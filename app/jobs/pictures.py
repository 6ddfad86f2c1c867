"""A result's pictures as PNG, for showing: with a scale bar, and marked if simulated."""

from pathlib import Path

import cv2
import numpy as np

from fusion_core.files.images import write_image
from fusion_core.imaging.pixels import Levels, to_display
from fusion_core.model.region import Region
from fusion_core.model.result import Result
from fusion_core.render.scale_bar import with_scale_bar

_MARK = "Simulated"
_LETTERS_ACROSS = 40  # the picture's width over the mark's height: legible, and out of the way
_SMALLEST_LETTER_PX = 9


def write_picture(path: Path, result: Result, region: Region | None = None) -> None:
    """The fused picture, or a crop of it with the grey levels of the whole."""
    picture = to_display(result.raster().read(region), Levels.of(result.image))
    write_png(path, annotated(picture, result), result)


def annotated(picture: np.ndarray, result: Result) -> np.ndarray:
    """A copy of an 8-bit picture at the result's scale, with the marks drawn on it."""
    if result.simulated:
        picture = _with_mark(picture)
    return with_scale_bar(picture, result.calibration.pixel_um)


def write_png(path: Path, picture: np.ndarray, result: Result) -> None:
    write_image(path, picture, result.calibration.pixel_um, result.simulated)


def _with_mark(picture: np.ndarray) -> np.ndarray:
    marked = np.array(picture, order="C")
    rows, columns = marked.shape[:2]
    size, font = max(columns // _LETTERS_ACROSS, _SMALLEST_LETTER_PX), cv2.FontFace("sans")
    margin = size // 3
    width = cv2.getTextSize((columns, rows), _MARK, (0, size), font, size)[2]
    cv2.rectangle(marked, (0, rows - size - 2 * margin), (width + 2 * margin, rows), 0, cv2.FILLED)
    cv2.putText(marked, _MARK, (margin, rows - margin), (255, 255, 255), font, size)
    return marked
