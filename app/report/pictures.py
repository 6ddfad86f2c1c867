"""A result's pictures, marked and sized for print."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from app.lettering import system_lettering
from app.report.blocks import photograph
from app.report.profiles import has_profiles
from app.report.sections import Image
from app.text.measurements import ruler_reading
from fusion_core.analysis.findings import TINTS, Shape
from fusion_core.analysis.geometry import band_corners
from fusion_core.analysis.measurement import Measurement
from fusion_core.imaging.pixels import as_rgb, to_display
from fusion_core.model.annotations import Annotation, Crop, Marks
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Result
from fusion_core.render.colours import coloured
from fusion_core.render.levels import shown_levels
from fusion_core.render.overlay import MARK, OUTLINE, draw_annotations, draw_shapes, tinted
from fusion_core.render.pictures import height_span, shrunk, with_legend
from fusion_core.render.scale_bar import with_scale_bar
from fusion_core.render.solid import Sheet, solid_picture
from fusion_core.render.solid.model import SurfaceModel

MAP_PX, CROP_PX = 1200, 660  # 300 dots an inch or more, at two and at three to a row
BRIEF_MAP_PX = 736  # 220 dots an inch, so that a series can still be sent by mail
SOLID_SHEET = Sheet(1050, 860, letter_px=26, fineness=1)  # likewise; too fine to show steps


def shown_height(measurement: Measurement) -> np.ndarray | None:
    """None too where the direction of the frames is a guess, which could swap pit and bump."""
    field, analysis = measurement.field, measurement.analysis
    if not field.has_heights or "bottom_up" in analysis.missing_scale(field.calibration):
        return None
    return measurement.height


def maps(measurement: Measurement, marks: Marks, longest_px: int, only_placed: bool) -> list[Image]:
    """The picture with what the user has drawn, and the heights if any. The last has the overlay.

    With `only_placed`, an automatic profile is not drawn.
    """
    field, overlay = measurement.field, measurement.findings.overlay
    boxes = [Shape.of_box(crop.region, _crop_label(n)) for n, crop in enumerate(marks.crops)]
    rulers = []
    if ruler := measurement.choices.ruler:
        row, column = np.mean(ruler, axis=0).tolist()
        rulers = [Shape([np.array(ruler)], False, ruler_reading(measurement), (row, column))]
    image = to_display(field.image, shown_levels(field.image, field.result))
    image, height = shrunk(image, longest_px), shown_height(measurement)
    notes = _retouched(field.result)
    if area := measurement.findings.area:
        image = tinted(as_rgb(image), area.mask)
        colours = zip(area.parts or [area.title], TINTS, strict=False)
        notes += [f"{title}: tinted {colour}." for title, colour in colours]
    for_print = partial(_for_print, field.shape[1], field.calibration, longest_px)
    outlines = [*rulers, *overlay] if height is None else rulers
    picture = for_print(image, boxes, outlines, marks.annotations)
    if height is None:
        return [photograph(picture, " ".join(notes))]
    span = height_span(height)
    lines = _lines(measurement) if has_profiles(measurement, only_placed) else []
    heights = for_print(coloured(shrunk(height, longest_px), span), lines, overlay)
    return [
        photograph(picture, " ".join(notes)),
        photograph(with_legend(heights, span, field.units.height)),
    ]


def _crop_label(index: int) -> str:
    """Plain numbers are for the rows of an analysis's table."""
    return f"D{index + 1}"


def _retouched(result: Result | None) -> list[str]:
    return ["Retouched picture."] if result and result.retouches else []


def _lines(measurement: Measurement) -> list[Shape]:
    """Each profile, named at its start, and the band that it averages."""
    shapes = []
    for number, line in enumerate(measurement.profile_lines, 1):
        assert line.ends
        shapes.append(Shape([np.array(line.ends)], closed=False, label=f"P{number}"))
        if line.width_px > 1:
            shapes.append(Shape([band_corners(line.ends, line.width_px)]))
    return shapes


def solids(measurement: Measurement) -> list[Image]:
    """The 3D view in the height colours, and with the picture draped on it."""
    model, view = SurfaceModel.of(measurement), measurement.choices.view
    return [
        photograph(solid_picture(model, replace(view, draped=draped), SOLID_SHEET))
        for draped in (False, True)
    ]


def details(result: Result, crops: Sequence[Crop]) -> list[Image]:
    levels, pictures = shown_levels(result.overview(), result), []
    for index, (name, region) in enumerate(crops):
        crop = to_display(result.raster().read(region), levels)
        caption = " ".join([f"{_crop_label(index)}: {name}.", *_retouched(result)])
        printed = _for_print(crop.shape[1], result.calibration, CROP_PX, crop)
        pictures.append(photograph(printed, caption))
    return pictures


def _for_print(
    columns: int,
    calibration: Calibration,
    longest_px: int,
    picture: np.ndarray,
    marks: Sequence[Shape] = (),
    outlines: Sequence[Shape] = (),
    annotations: Sequence[Annotation] = (),
) -> np.ndarray:
    """RGB of this size, so that lines and letters are sharp whatever the original's.

    The scale and the shapes hold for the original, which has so many `columns`.
    """
    factor = math.ceil(longest_px / max(picture.shape[:2]))
    resized = as_rgb(shrunk(cv2.resize(picture, None, fx=factor, fy=factor), longest_px))
    zoom = resized.shape[1] / columns
    draw_shapes(resized, marks, zoom, MARK)
    draw_shapes(resized, outlines, zoom, OUTLINE)
    draw_annotations(resized, annotations, calibration, system_lettering, zoom)
    pixel_um = calibration.pixel_um
    return with_scale_bar(resized, pixel_um / zoom if pixel_um else None)
