"""What the main picture can show."""

from typing import NamedTuple

import numpy as np

from app.jobs.documents import Document
from fusion_core.render.colours import colour_limits, coloured

TIPS = {
    "Picture": "The fused, all-in-focus picture",
    "Height": "Height of the surface; grey where it could not be measured",
    "Confidence": "How sure each height is; grey where there is none",
}


class Layer(NamedTuple):
    picture: np.ndarray
    legend: tuple[str, str] | None = None


def draw_layer(document: Document, name: str) -> Layer:
    result = document.result
    if name == "Height":
        low, high = colour_limits(result.height)
        unit = result.calibration.height_unit
        return Layer(coloured(result.height, (low, high)), (f"{low:.1f}", f"{high:.1f} {unit}"))
    if name == "Confidence":
        confidence = np.where(result.confidence > 0, result.confidence, np.float32("nan"))
        return Layer(coloured(confidence, (0, 255)), ("weak", "sure"))
    return Layer(document.picture)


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
