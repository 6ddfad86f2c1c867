"""What the main picture can show."""

from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np

from app.jobs.documents import Document
from app.text.results import uncertainty_decimals
from fusion_core.model.result import Gap, Result
from fusion_core.render.colours import colour_limits, coloured, sample_of
from fusion_core.render.display import Display, Drawn, Heights, draw_heights, draw_picture

# The few large uncertainties, at walls and cliffs, would leave all the rest in one colour.
_UNCERTAINTY_QUANTILE = 0.98


class Layer(Enum):
    PICTURE = auto()
    HEIGHT = auto()
    RAW_HEIGHT = auto()
    UNCERTAINTY = auto()
    CONFIDENCE = auto()


BUTTONS = {  # the text and the tooltip
    Layer.PICTURE: ("Picture", "The fused, all-in-focus picture"),
    Layer.HEIGHT: ("Height", "Height of the surface; grey where it could not be measured"),
    Layer.RAW_HEIGHT: ("Unsmoothed", "The heights before smoothing, in the same colours"),
    Layer.UNCERTAINTY: ("Uncertainty", "One standard uncertainty of each height"),
    Layer.CONFIDENCE: ("Confidence", "How clear each focus peak is; grey where there is none"),
}
_MAPS = {  # as `Result.raster` names them
    Layer.PICTURE: "image",
    Layer.HEIGHT: "height",
    Layer.RAW_HEIGHT: "raw_height",
    Layer.UNCERTAINTY: "uncertainty",
    Layer.CONFIDENCE: "confidence",
}
_BEYOND = {-1: "below the captured range", 1: "above the captured range"}
_GAPS = {
    Gap.UNKNOWN: "not measurable",
    Gap.NOT_SPECIMEN: "not measurable: not part of the specimen",
    Gap.SATURATED: "not measurable: overexposed",
    Gap.HOLE: "not measurable: narrow and dark",
    Gap.WAVY_MIRROR: "not measurable: a wavy mirror",
}


def has_layer(result: Result, layer: Layer) -> bool:
    """A result of version 0.1.0 lacks two."""
    if not result.has_heights:
        return layer is Layer.PICTURE
    return result.has_map(_MAPS[layer])


def prepare_layer(document: Document, layer: Layer) -> Heights | None:
    """The slow part, for a worker: it makes the zoom levels, and finds the heights' span."""
    result = document.result
    if not result.has_heights:
        return None
    result.raster(_MAPS[layer]).prepared()
    result.overview(_MAPS[layer])  # a large mosaic keeps it, so drawing need not wait
    span = colour_limits(result.overview("height"))
    return Heights(result.raster("height").prepared(), span, result.calibration.height_unit)


def draw_layer(
    document: Document, layer: Layer, display: Display, heights: Heights | None
) -> Drawn:
    """`heights` is from `prepare_layer`. The picture can do without."""
    raster = document.result.raster(_MAPS[layer])
    match layer:
        case Layer.PICTURE:
            return draw_picture(raster, document.levels, display, heights)
        case Layer.HEIGHT | Layer.RAW_HEIGHT:
            assert heights
            return draw_heights(heights._replace(raster=raster), display)
        case Layer.UNCERTAINTY:
            return _uncertainties(document.result)
        case Layer.CONFIDENCE:
            return Drawn(raster.mapped(_confidence_colours), ("weak", "sure"))


def _uncertainties(result: Result) -> Drawn:
    sample = sample_of(result.overview("uncertainty"))
    high = float(np.quantile(sample, _UNCERTAINTY_QUANTILE)) if sample.any() else 1.0
    picture = result.raster("uncertainty").mapped(partial(coloured, limits=(0, high)))
    top = f"≥ {high:.{uncertainty_decimals(high)}f} {result.calibration.height_unit}"
    return Drawn(picture, ("0", top))


def _confidence_colours(confidence: np.ndarray) -> np.ndarray:
    return coloured(np.where(confidence > 0, confidence, np.float32("nan")), (0, 255))


def describe_pixel(result: Result, layer: Layer, row: int, column: int) -> str:
    place = f"x {column}, y {row} px"
    if pixel_um := result.calibration.pixel_um:
        place = f"x {column * pixel_um:.1f}, y {row * pixel_um:.1f} µm"
    if not result.has_heights:
        return place
    if layer is Layer.RAW_HEIGHT and result.has_map("raw_height"):
        raw, unit = (
            result.raster("raw_height").value_at(row, column),
            result.calibration.height_unit,
        )
        reading = f"{raw:.2f} {unit}" if np.isfinite(raw) else _GAPS[Gap.UNKNOWN]
        return f"{place}; unsmoothed height {reading}"
    return f"{place}; height {_height_reading(result, (row, column))}"


def _height_reading(result: Result, pixel: tuple[int, int]) -> str:
    def value(name: str) -> Any:
        return result.raster(name).value_at(*pixel)

    height, unit = value("height"), result.calibration.height_unit
    if not np.isfinite(height):
        gap = value("gap") if result.has_map("gap") else Gap.UNKNOWN
        return _BEYOND.get(value("beyond")) or _GAPS.get(gap, _GAPS[Gap.UNKNOWN])
    if not result.has_map("uncertainty"):
        return f"{height:.2f} {unit}"
    uncertainty = value("uncertainty")
    decimals = uncertainty_decimals(uncertainty)
    return f"{height:.{decimals}f} ± {uncertainty:.{decimals}f} {unit} (one standard uncertainty)"
