"""The 3D view as a picture. The window, the exported PNG and the report all show this one."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.view import View
from fusion_core.model.units import figure
from fusion_core.render.colours import coloured
from fusion_core.render.solid.axes import PAPER, Axes, Look
from fusion_core.render.solid.camera import Camera
from fusion_core.render.solid.model import SurfaceModel
from fusion_core.render.solid.surface import draw_surface
from fusion_core.render.text import CENTRE, LEFT, RIGHT, put_text, text_width

# In letters: the room round the box for the axes' numbers, the caption and the legend.
LEFT_MARGIN, RIGHT_MARGIN, TOP_MARGIN, BOTTOM_MARGIN = 4.5, 2.5, 4, 3
LEGEND_LETTERS = 14  # the length of the colour bar


class Sheet(NamedTuple):
    """What the view is drawn on, and which part of it is seen."""

    width_px: int = 2100  # about 300 dots an inch across an A4 page
    height_px: int = 1500
    letter_px: int = 36
    look: Look = PAPER
    zoom: float = 1
    shift: tuple[float, float] = (0, 0)  # of the box, in pixels to the right and down
    fineness: float = 2  # drawn pixels along a pixel's side: more is smoother, fewer is quicker


def solid_picture(model: SurfaceModel, view: View, sheet: Sheet) -> np.ndarray:
    """8-bit RGB."""
    fine = sheet.fineness
    canvas = np.empty((round(sheet.height_px * fine), round(sheet.width_px * fine), 3), np.uint8)
    canvas[:] = np.full((canvas.shape[1], 3), sheet.look.background)  # quicker than a colour
    fine_camera = camera_for(model, view, sheet, fine)
    Axes(canvas, fine_camera, sheet.look, sheet.letter_px * fine).draw_walls()
    draw_surface(canvas, model, fine_camera, view.draped)
    picture = cv2.resize(canvas, sheet[:2])  # linear, which at a fineness of 2 is the mean
    camera = camera_for(model, view, sheet)
    Axes(picture, camera, sheet.look, sheet.letter_px).draw_axes(model.units)
    _draw_caption(picture, model, camera.exaggeration, sheet)
    if not view.draped:
        _draw_legend(picture, model, sheet)
    return picture


def camera_for(model: SurfaceModel, view: View, sheet: Sheet, fine: float = 1) -> Camera:
    """The box fits however it is turned, so that it keeps its size. `fine` magnifies the sheet."""
    box, elevation = model.box, math.radians(view.elevation_deg)
    exaggeration = view.exaggeration or model.automatic_exaggeration
    diagonal, rise = math.hypot(box.width, box.length), (box.high - box.low) * exaggeration
    extent = diagonal, diagonal * math.sin(elevation) + rise * math.cos(elevation)
    first = np.multiply((LEFT_MARGIN, TOP_MARGIN), sheet.letter_px)
    last = sheet[:2] - np.multiply((RIGHT_MARGIN, BOTTOM_MARGIN), sheet.letter_px)
    scale = float(np.min(np.maximum(last - first, 1) / extent)) * sheet.zoom * fine
    right, down = (((first + last) / 2 + sheet.shift + 0.5) * fine - 0.5).tolist()
    return Camera(box, math.radians(view.turn_deg), elevation, exaggeration, scale, (right, down))


def _scale_words(model: SurfaceModel, exaggeration: float) -> str:
    if not model.is_to_scale:
        return "Heights not to scale"
    return f"Heights × {exaggeration:g}" + (", true scale" if exaggeration == 1 else "")


def _draw_caption(
    picture: np.ndarray, model: SurfaceModel, exaggeration: float, sheet: Sheet
) -> None:
    lines = [_scale_words(model, exaggeration)]
    if model.has_holes:
        lines.append("Holes: not measured")
    for number, words in enumerate(lines, 1):
        _write(picture, words, sheet.letter_px, (0.4 + 1.3 * number) * sheet.letter_px, sheet)


def _draw_legend(picture: np.ndarray, model: SurfaceModel, sheet: Sheet) -> None:
    """In the upper right corner."""
    letter, (low, high) = sheet.letter_px, model.box[2:]
    right = sheet.width_px - letter
    left = max(right - LEGEND_LETTERS * letter, sheet.width_px * 2 // 3)
    ramp = coloured(np.linspace(0, 1, right - left)[None], (0, 1))
    picture[letter * 9 // 10 : letter * 18 // 10, left:right] = ramp
    _write(picture, f"Z, {model.units.height}", left - letter / 2, 1.7 * letter, sheet, RIGHT)
    for words, x, anchor in (
        (figure(low), left, LEFT),
        (figure((low + high) / 2), (left + right) / 2, CENTRE),
        (figure(high), right, RIGHT),
    ):
        _write(picture, words, x, 3 * letter, sheet, anchor)


def _write(
    picture: np.ndarray, words: str, x: float, baseline: float, sheet: Sheet, anchor: float = LEFT
) -> None:
    """On a plate, since a surface that is zoomed into may lie behind it."""
    letter, width = sheet.letter_px, text_width(words, sheet.letter_px)
    left = x - anchor * width
    corners = np.rint([(left, baseline - letter), (left + width, baseline + letter / 4)])
    cv2.rectangle(picture, *corners.astype(int).tolist(), sheet.look.background, cv2.FILLED)
    put_text(picture, words, x, baseline, letter, sheet.look.text, anchor)
