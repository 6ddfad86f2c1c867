"""A result's pictures, marked and sized for print."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from app.text.measurements import ruler_reading
from fusion_core.analysis.findings import Picture, Shape
from fusion_core.analysis.geometry import band_corners
from fusion_core.analysis.measurement import Measurement
from fusion_core.imaging.pixels import Levels, as_rgb, to_display
from fusion_core.model.result import Result
from fusion_core.render.colours import coloured
from fusion_core.render.crops import Crop
from fusion_core.render.overlay import MARK, OUTLINE, draw_shapes, tinted
from fusion_core.render.pictures import height_span, shrunk, with_legend
from fusion_core.render.scale_bar import with_scale_bar
from fusion_core.render.solid import Sheet, solid_picture
from fusion_core.render.solid.model import SurfaceModel

MAP_PX, CROP_PX = 1200, 660  # 300 dots an inch or more, at two and at three to a row
SOLID_SHEET = Sheet(1050, 860, letter_px=26, fineness=1)  # likewise; too fine to show steps


def maps(measurement: Measurement, crops: Sequence[Crop]) -> list[Picture]:
    """The picture with the crops' boxes, and the heights if any. The last has the overlay."""
    field, overlay = measurement.field, measurement.findings.overlay
    pixel_um = field.calibration.pixel_um
    boxes = [Shape.of_box(crop.region, str(number)) for number, crop in enumerate(crops, 1)]
    rulers = []
    if ruler := measurement.choices.ruler:
        row, column = np.mean(ruler, axis=0).tolist()
        rulers = [Shape([np.array(ruler)], False, ruler_reading(measurement), (row, column))]
    image, height = to_display(field.image), measurement.height
    caption = ""
    if area := measurement.findings.area:
        image, caption = tinted(as_rgb(image), area.mask), f"{area.title}: tinted blue."
    if height is None:
        return [Picture(_printable(image, pixel_um, MAP_PX, boxes, [*rulers, *overlay]), caption)]
    span = height_span(height)
    heights = _printable(coloured(height, span), pixel_um, MAP_PX, _lines(measurement), overlay)
    return [
        Picture(_printable(image, pixel_um, MAP_PX, boxes, rulers), caption),
        Picture(with_legend(heights, span, field.units.height)),
    ]


def _lines(measurement: Measurement) -> list[Shape]:
    """Each profile, named at its start, and the band that it averages."""
    shapes = []
    for number, line in enumerate(measurement.profile_lines, 1):
        assert line.ends
        shapes.append(Shape([np.array(line.ends)], closed=False, label=f"P{number}"))
        if line.width_px > 1:
            shapes.append(Shape([band_corners(line.ends, line.width_px)]))
    return shapes


def solids(measurement: Measurement) -> list[Picture]:
    """The 3D view in the height colours, and with the picture draped on it."""
    model, view = SurfaceModel.of(measurement), measurement.choices.view
    return [
        Picture(solid_picture(model, replace(view, draped=draped), SOLID_SHEET))
        for draped in (False, True)
    ]


def details(result: Result, crops: Sequence[Crop]) -> list[Picture]:
    levels, pictures = Levels.of(result.image), []
    for number, (name, region) in enumerate(crops, 1):
        crop = to_display(result.image[region.slices], levels)
        printable = _printable(crop, result.calibration.pixel_um, CROP_PX)
        pictures.append(Picture(printable, f"{number}. {name}"))
    return pictures


def _printable(
    picture: np.ndarray,
    pixel_um: float | None,
    longest_px: int,
    marks: Sequence[Shape] = (),
    outlines: Sequence[Shape] = (),
) -> np.ndarray:
    """RGB of this size, so that lines and letters are sharp whatever the original's."""
    factor = math.ceil(longest_px / max(picture.shape[:2]))
    resized = as_rgb(shrunk(cv2.resize(picture, None, fx=factor, fy=factor), longest_px))
    zoom = resized.shape[1] / picture.shape[1]
    draw_shapes(resized, marks, zoom, MARK)
    draw_shapes(resized, outlines, zoom, OUTLINE)
    return with_scale_bar(resized, pixel_um / zoom if pixel_um else None)
