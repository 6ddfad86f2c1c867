"""A chart as a picture for print."""

import math
from itertools import cycle

import cv2
import numpy as np

from fusion_core.analysis.findings import Chart, Mark, Series
from fusion_core.model.units import round_down
from fusion_core.render.text import CENTRE, RIGHT, WHITE, Colour, put_text, text_width

PAGE_PX = 2100  # about 300 dots an inch across an A4 page
HEIGHT_PX = 640
LETTER_PX = 30  # 7 points there
HEADROOM = 0.05  # of the range, so that a curve stays clear of the edges
MIN_TICKS, PX_PER_TICK = 3, 380  # rounding the interval gives up to 2.5 times as many
POINT_PX, CURVE_PX = 7, 3
COLOURS = ((22, 104, 168), (214, 108, 20), (32, 140, 90), (140, 80, 180), (120, 120, 120))
GRID, FAINT = (201, 206, 212), (92, 102, 112)


class Plot:
    """8-bit RGB with a chart drawn on it, to which more can be added."""

    def __init__(self, chart: Chart, width_px: int = PAGE_PX) -> None:
        self.picture = np.full((HEIGHT_PX, width_px, 3), WHITE, np.uint8)
        self.left, self.right = 4 * LETTER_PX, width_px - 2 * LETTER_PX  # room for the numbers
        self.top, self.bottom = 2 * LETTER_PX, HEIGHT_PX - 3 * LETTER_PX
        self._has_bars = any(series.mark is Mark.BARS for series in chart.series)
        self._x_range = _range([series.x for series in chart.series])
        low, high = _range([series.y for series in chart.series], from_zero=self._has_bars)
        room = HEADROOM * (high - low)
        self._y_range = low if self._has_bars else low - room, high + room
        self._draw_axes(chart)
        coloured = list(zip(chart.series, cycle(COLOURS), strict=False))
        for series, colour in coloured:
            self._draw_series(series, colour)
        self._draw_legend([(series.label, colour) for series, colour in coloured if series.label])

    def x(self, values: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(values, self._x_range, (self.left, self.right)))

    def y(self, values: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(values, self._y_range, (self.bottom, self.top)))

    def line(self, points: object, colour: Colour, thickness: int = 1) -> None:
        """Through (x, y) pixels of the picture."""
        rounded = np.rint(np.asarray(points)).astype(np.int32)
        cv2.polylines(self.picture, [rounded], False, colour, thickness, cv2.LINE_AA)

    def text(self, words: str, x: float, baseline: float, anchor: float = CENTRE) -> None:
        put_text(self.picture, words, x, baseline, LETTER_PX, FAINT, anchor)

    def _draw_axes(self, chart: Chart) -> None:
        put_text(self.picture, chart.y_title, 0, LETTER_PX, LETTER_PX, FAINT)
        self.text(chart.x_title, (self.left + self.right) / 2, HEIGHT_PX - LETTER_PX / 3)
        for tick in ticks(*self._y_range, MIN_TICKS):
            if self._has_bars and tick % 1 and self._y_range[1] > 1:  # bars count things
                continue
            y = float(self.y(tick))
            self.line([(self.left, y), (self.right, y)], GRID if tick else FAINT)
            self.text(f"{tick:zg}", self.left - LETTER_PX / 2, y + LETTER_PX / 3, RIGHT)
        for tick in ticks(*self._x_range, max(self.right // PX_PER_TICK, MIN_TICKS)):
            x = float(self.x(tick))
            self.line([(x, self.top), (x, self.bottom)], GRID)
            self.text(f"{tick:zg}", x, self.bottom + 1.3 * LETTER_PX)

    def _draw_series(self, series: Series, colour: Colour) -> None:
        x, y = self.x(series.x), self.y(series.y)
        if series.mark is Mark.BARS:
            for left, right, top in zip(x[:-1], x[1:], y, strict=True):
                self.picture[round(top) : self.bottom, round(left) + 1 : round(right) - 1] = colour
            return
        points, missing = np.column_stack([x, y]), np.isnan(x + y)
        if series.mark is Mark.POINTS:
            for point in np.rint(points[~missing]).astype(int).tolist():
                cv2.circle(self.picture, point, POINT_PX, colour, cv2.FILLED, cv2.LINE_AA)
            return
        for run in np.ma.clump_unmasked(np.ma.array(x, mask=missing)):
            self.line(points[run], colour, CURVE_PX)

    def _draw_legend(self, entries: list[tuple[str, Colour]]) -> None:
        right = self.right
        for label, colour in reversed(entries):
            put_text(self.picture, label, right, LETTER_PX, LETTER_PX, colour, RIGHT)
            right -= text_width(label, LETTER_PX) + LETTER_PX


def _range(arrays: list[np.ndarray], from_zero: bool = False) -> tuple[float, float]:
    """Never empty, so that it can be divided by."""
    values = np.concatenate([*arrays, [0.0] if from_zero else []])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    return low, high if high > low else low + 1


def ticks(low: float, high: float, fewest: float) -> np.ndarray:
    step = round_down((high - low) / fewest)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
