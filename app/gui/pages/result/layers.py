"""What the main picture can show."""

from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from app.jobs.documents import Document
from fusion_core.model.raster import Raster
from fusion_core.render.colours import colour_limits, coloured


class Layer(Enum):
    PICTURE = auto()
    HEIGHT = auto()
    CONFIDENCE = auto()


BUTTONS = {  # the text and the tooltip
    Layer.PICTURE: ("Picture", "The fused, all-in-focus picture"),
    Layer.HEIGHT: ("Height", "Height of the surface; grey where it could not be measured"),
    Layer.CONFIDENCE: ("Confidence", "How sure each height is; grey where there is none"),
}


class Drawn(NamedTuple):
    picture: Raster  # 8-bit
    legend: tuple[str, str] | None = None


def draw_layer(document: Document, layer: Layer) -> Drawn:
    result = document.result
    if layer is Layer.PICTURE:
        return Drawn(document.display)
    if layer is Layer.HEIGHT:
        low, high = colour_limits(result.height)
        picture = result.raster("height").mapped(partial(coloured, limits=(low, high)))
        legend = f"{low:.1f}", f"{high:.1f} {result.calibration.height_unit}"
    else:
        picture, legend = result.raster("confidence").mapped(_confidence_colours), ("weak", "sure")
    picture.read(level=picture.coarsest_level)  # makes the levels here, not while drawing
    return Drawn(picture, legend)


def _confidence_colours(confidence: np.ndarray) -> np.ndarray:
    return coloured(np.where(confidence > 0, confidence, np.float32("nan")), (0, 255))


def describe_pixel(document: Document, row: int, column: int) -> str:
    result = document.result
    height, pixel_um = result.height[row, column], result.calibration.pixel_um
    place = f"x {column}, y {row} px"
    if pixel_um:
        place = f"x {column * pixel_um:.1f}, y {row * pixel_um:.1f} µm"
    if np.isfinite(height):
        return f"{place}; height {height:.2f} {result.calibration.height_unit}"
    why = {-1: "below the captured range", 0: "not measurable", 1: "above the captured range"}
    return f"{place}; height {why[int(result.beyond[row, column])]}"
