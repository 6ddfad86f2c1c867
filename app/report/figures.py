"""The report's pictures and its profile plot."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from app.report.paper import ACCENT, FAINT, INK, LEFT, RULE, WIDTH, Align, Paper
from app.report.wording import cursor_reading, ruler_reading
from fusion_core.analysis.pits.measurement import Measurement
from fusion_core.imaging.pixels import Levels, as_rgb, to_display
from fusion_core.render.colours import coloured
from fusion_core.render.crops import Crop
from fusion_core.render.pictures import height_span, shrunk, with_legend
from fusion_core.render.scale_bar import round_down, with_scale_bar

GAP = 4
MARK, OUTLINE = "#f0509b", "#c81e1e"
LABELLED_PITS = 40  # more numbers would bury the map


def draw_maps(paper: Paper, measurement: Measurement, crops: Sequence[Crop]) -> None:
    """The fused picture with the crops' boxes, beside the height map with the pits."""
    result, (rows, columns) = measurement.result, measurement.height.shape
    half = (WIDTH - GAP) / 2
    mm_per_px = half / max(rows, columns)
    width, span = columns * mm_per_px, height_span(measurement.height)
    fused = _printable(to_display(result.image), result.calibration.pixel_um, 1200)
    heights = _printable(coloured(measurement.height, span), result.calibration.pixel_um, 1200)
    heights = with_legend(heights, span, measurement.units.height)
    height = width * heights.shape[0] / heights.shape[1]

    paper.heading(f"Fused picture and {'levelled ' * measurement.levelled}height map", height)
    top, right = paper.y, LEFT + half + GAP
    paper.picture(fused, LEFT, top, width)
    paper.picture(heights, right, top, width)
    paper.y += height

    def on_paper(points: object, left: float) -> np.ndarray:
        inside = np.clip(np.add(np.array(points), 0.5), 0, (rows, columns))
        return inside[:, ::-1] * mm_per_px + (left, top)

    for number, (_, (up, left, down, far)) in enumerate(crops, 1):
        box = on_paper([(up, left), (up, far), (down, far), (down, left), (up, left)], LEFT)
        paper.line(box, MARK, 0.3)
        _tag(paper, str(number), *box[0])
    if ruler := measurement.choices.ruler:
        paper.line(on_paper(ruler, LEFT), OUTLINE, 0.3)
        _tag(paper, ruler_reading(measurement), *on_paper(ruler, LEFT).mean(axis=0))
    for pit in measurement.pits:
        for loop in pit.outline:
            paper.line(on_paper([*loop, loop[0]], right), OUTLINE, 0.2)
    paper.line(on_paper(measurement.profile.line, right), MARK, 0.3)
    x, y = on_paper(measurement.profile.line, right)[0]
    _tag(paper, "0", x, y, MARK)
    for pit in measurement.pits[:LABELLED_PITS]:
        _tag(paper, str(pit.id), *on_paper([pit.deepest], right)[0] + 0.5)


def _tag(paper: Paper, text: str, x: float, y: float, colour: str = "white") -> None:
    width = 1.2 + 1.4 * len(text)
    paper.fill(x, y, width, 2.7, colour)
    paper.text(text, x, y, width, 6, align=Align.AlignHCenter)


def draw_crops(paper: Paper, measurement: Measurement, crops: Sequence[Crop]) -> None:
    result, side = measurement.result, (WIDTH - 2 * GAP) / 3
    levels = Levels.of(result.image)
    paper.heading("Details", side + 5)
    for first in range(0, len(crops), 3):
        paper.make_room(side + 5)
        for place, crop in enumerate(crops[first : first + 3]):
            picture = to_display(result.image[crop.region.slices], levels)
            left = LEFT + place * (side + GAP)
            printable = _printable(picture, result.calibration.pixel_um, 660)
            paper.text(f"{first + place + 1}. {crop.name}", left, paper.y, side, 8, FAINT)
            paper.picture(
                printable, left, paper.y + 4, side * picture.shape[1] / max(crop.region.shape)
            )
        paper.y += side + 4 + GAP


def _printable(picture: np.ndarray, pixel_um: float | None, longest_px: int) -> np.ndarray:
    """RGB of about this size, so that the scale bar's text is sharp whatever the original's."""
    zoom = math.ceil(longest_px / max(picture.shape[:2]))
    out = shrunk(cv2.resize(picture, None, fx=zoom, fy=zoom), longest_px)
    out = with_scale_bar(out, pixel_um and pixel_um * picture.shape[1] / out.shape[1])
    return as_rgb(out)


def draw_profile(paper: Paper, measurement: Measurement) -> None:
    profile, units = measurement.profile, measurement.units
    left, width, height = LEFT + 14, WIDTH - 16, 40
    paper.heading("Profile along the pink line", height + 15)
    paper.paragraph(cursor_reading(measurement), 8.5)
    top = paper.y + 4
    low, high = height_span(np.append(profile.height, 0))
    low, high = low - (high - low) / 20, high + (high - low) / 20
    length = max(profile.distance[-1], units.pixel)
    x = left + profile.distance / length * width
    y = top + (high - profile.height) / (high - low) * height

    paper.text(units.height, LEFT, top - 4, 12.5, 7, FAINT, align=Align.AlignRight)
    for tick in _ticks(low, high, 3):
        level = top + (high - tick) / (high - low) * height
        paper.line([(left, level), (left + width, level)], RULE if tick else FAINT, 0.15)
        paper.text(f"{tick:zg}", LEFT, level - 1.5, 12.5, 7, FAINT, align=Align.AlignRight)
    for tick in _ticks(0, length, 5):
        place, label = left + tick / length * width, f"{tick:zg} {units.length}"
        paper.line([(place, top), (place, top + height)], RULE, 0.15)
        paper.text(label, place - 10, top + height + 1, 20, 7, FAINT, align=Align.AlignHCenter)
    for run in np.ma.clump_unmasked(np.ma.masked_invalid(y)):
        paper.line(np.column_stack([x[run], y[run]]), ACCENT, 0.35)
    for name, index in zip("AB", profile.cursors, strict=True):
        paper.line([(x[index], top), (x[index], top + height)], MARK, 0.25)
        paper.text(name, x[index] - 3, top - 3.5, 6, 8, INK, align=Align.AlignHCenter)
    paper.y = top + height + 5


def _ticks(low: float, high: float, fewest: int) -> np.ndarray:
    step = round_down((high - low) / fewest)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
