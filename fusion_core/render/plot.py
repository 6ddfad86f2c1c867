"""A profile as a picture for print."""

import math

import cv2
import numpy as np

from fusion_core.analysis.topography.profile import Profile
from fusion_core.model.units import Units
from fusion_core.render.overlay import MARK
from fusion_core.render.pictures import height_span
from fusion_core.render.scale_bar import round_down
from fusion_core.render.text import BLACK, CENTRE, RIGHT, WHITE, Colour, put_text

WIDTH_PX, HEIGHT_PX = 2100, 600  # about 300 dots an inch across an A4 page
LETTER_PX = 30  # 7 points there
LEFT_PX, RIGHT_PX = 5 * LETTER_PX, WIDTH_PX - 2 * LETTER_PX  # room for the axes' numbers
TOP_PX, BOTTOM_PX = 2 * LETTER_PX, HEIGHT_PX - 2 * LETTER_PX
HEADROOM = 0.05  # of the range, so that the curve stays clear of the plot's edges
MIN_HEIGHT_TICKS, MIN_DISTANCE_TICKS = 3, 5  # rounding the interval gives up to 2.5 times as many
CURVE, GRID, FAINT = (22, 104, 168), (201, 206, 212), (92, 102, 112)


def profile_plot(profile: Profile, units: Units) -> np.ndarray:
    """8-bit RGB, with the cursors. Gaps stay gaps, and the height 0 is always in view."""
    plot = np.full((HEIGHT_PX, WIDTH_PX, 3), WHITE, np.uint8)
    low, high = height_span(np.append(profile.height, np.float32(0)))
    heights = low - HEADROOM * (high - low), high + HEADROOM * (high - low)
    distances = 0, max(profile.distance[-1], units.pixel)
    across, down = (LEFT_PX, RIGHT_PX), (BOTTOM_PX, TOP_PX)

    numbers_end = LEFT_PX - LETTER_PX / 2
    put_text(plot, units.height, numbers_end, LETTER_PX, LETTER_PX, FAINT, RIGHT)
    for tick in _ticks(*heights, MIN_HEIGHT_TICKS):
        y = np.interp(tick, heights, down)
        _draw_line(plot, [(LEFT_PX, y), (RIGHT_PX, y)], GRID if tick else FAINT)
        put_text(plot, f"{tick:zg}", numbers_end, y + LETTER_PX / 3, LETTER_PX, FAINT, RIGHT)
    for tick in _ticks(*distances, MIN_DISTANCE_TICKS):
        x, text = np.interp(tick, distances, across), f"{tick:zg} {units.length}"
        _draw_line(plot, [(x, TOP_PX), (x, BOTTOM_PX)], GRID)
        put_text(plot, text, x, BOTTOM_PX + 1.5 * LETTER_PX, LETTER_PX, FAINT, CENTRE)

    curve = np.column_stack(
        [np.interp(profile.distance, distances, across), np.interp(profile.height, heights, down)]
    )
    for measured in np.ma.clump_unmasked(np.ma.masked_invalid(profile.height)):
        _draw_line(plot, curve[measured], CURVE, thickness=3)
    for name, index in zip("AB", profile.cursors, strict=True):
        x = curve[index, 0]
        _draw_line(plot, [(x, TOP_PX), (x, BOTTOM_PX)], MARK, thickness=2)
        put_text(plot, name, x, TOP_PX - LETTER_PX / 3, LETTER_PX, BLACK, CENTRE)
    return plot


def _draw_line(plot: np.ndarray, points: object, colour: Colour, thickness: int = 1) -> None:
    rounded = np.rint(np.asarray(points)).astype(np.int32)
    cv2.polylines(plot, [rounded], False, colour, thickness, cv2.LINE_AA)


def _ticks(low: float, high: float, fewest: int) -> np.ndarray:
    step = round_down((high - low) / fewest)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
