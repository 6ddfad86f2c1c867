"""The 3D view's box: a floor and two back walls with a grid, and three axes with their numbers."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from fusion_core.model.units import Units
from fusion_core.render.chart import ticks
from fusion_core.render.overlay import SUBPIXEL_BITS
from fusion_core.render.solid.camera import Camera
from fusion_core.render.text import CENTRE, Colour, put_text, text_width

X, Y, Z = range(3)
TICK = 0.4  # these lengths are in letters
TICK_SPACING = {X: 5.5, Y: 5.5, Z: 3}  # at most; rounding makes it up to 2.5 times less
MIN_TICKS = 2  # one number alone gives no scale
TEXT_GAP = 0.25
MIN_AXIS = 1.2  # a shorter one, as Z is from above, has no room for numbers
LETTER_HEIGHT = 0.72  # of a digit


class Look(NamedTuple):
    background: Colour
    wall: Colour
    grid: Colour
    text: Colour


PAPER = Look((255, 255, 255), (243, 245, 247), (201, 206, 212), (50, 58, 66))
SCREEN = Look((17, 19, 23), (27, 30, 36), (59, 65, 76), (190, 196, 205))


class Axes:
    def __init__(self, canvas: np.ndarray, camera: Camera, look: Look, letter_px: float) -> None:
        self._canvas, self._camera, self._look = canvas, camera, look
        self._letter_px = letter_px
        self._texts: list[tuple[np.ndarray, np.ndarray]] = []  # the middle and size of each
        box = camera.box
        self._limits = np.array([(0, box.width), (0, box.length), (box.low, box.high)])
        sides = (camera.near > 0).astype(int)
        self._front = np.array([*self._limits[[X, Y], sides], box.low])  # corners of the floor
        self._back = np.array([*self._limits[[X, Y], 1 - sides], box.low])

    def draw_walls(self) -> None:
        """Before the surface, which hides them."""
        for first, second in ((X, Y), (X, Z), (Y, Z)):
            start, end = (
                self._edge(_moved(self._back, second, limit), first)
                for limit in self._limits[second]
            )
            outline = _fixed_point(self._camera.project([*start, *end[::-1]]))
            cv2.fillConvexPoly(self._canvas, outline, self._look.wall, cv2.LINE_AA, SUBPIXEL_BITS)
            for along, across in ((first, second), (second, first)):
                for place in (*self._ticks(across), *self._limits[across]):
                    line = self._edge(_moved(self._back, across, place), along)
                    self._line(self._camera.project(line), self._look.grid)

    def draw_axes(self, units: Units) -> None:
        """Z at the floor's left corner, and X and Y along its front edges."""
        corners = [_moved(self._front, axis, self._back[axis]) for axis in (X, Y)]
        left = min(corners, key=lambda corner: self._camera.project(corner)[0])
        self._draw_axis(Z, left, np.array([-1.0, 0]), f"Z, {units.height}")
        for axis, other, name in ((X, Y, "X"), (Y, X, "Y")):
            inner = _moved(self._front, other, self._back[other])
            outwards = self._camera.project(self._front) - self._camera.project(inner)
            self._draw_axis(axis, self._front, outwards, f"{name}, {units.length}")

    def _draw_axis(self, axis: int, corner: np.ndarray, outwards: np.ndarray, title: str) -> None:
        if not (values := self._ticks(axis)).size:
            return
        ends, letter = self._camera.project(self._edge(corner, axis)), self._letter_px
        square = (ends[1] - ends[0])[::-1] * (1, -1)
        away = square / np.linalg.norm(square) * math.copysign(1, square @ outwards)
        self._line(ends, self._look.text)
        room = 0.0
        for value in sorted(values, key=abs):  # so that 0 is not the number that gives way
            at = self._camera.project(_moved(corner, axis, value))
            self._line([at, at + away * TICK * letter], self._look.text)
            room = max(room, self._text(f"{value:zg}", at + away * 2 * TICK * letter, away))
        if axis == Z:
            self._text(title, ends[1] - (0, 1.2 * letter), np.array([-0.8, -0.6]))
        else:
            self._text(title, ends.mean(axis=0) + away * (room + 3 * TICK * letter), away)

    def _ticks(self, axis: int) -> np.ndarray:
        ends = self._camera.project(self._edge(self._back, axis))
        letters = math.dist(*ends) / self._letter_px
        if letters < MIN_AXIS:
            return np.empty(0)
        low, high = self._limits[axis]
        return ticks(low, high, max(letters / TICK_SPACING[axis], MIN_TICKS))

    def _edge(self, corner: np.ndarray, axis: int) -> np.ndarray:
        """The ends of the line through `corner` that crosses the box along `axis`."""
        return np.array([_moved(corner, axis, end) for end in self._limits[axis]])

    def _line(self, pixels: ArrayLike, colour: Colour) -> None:
        thickness = max(round(self._letter_px / 16), 1)
        paths = [_fixed_point(pixels)]
        cv2.polylines(self._canvas, paths, False, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)

    def _text(self, words: str, at: np.ndarray, away: np.ndarray) -> float:
        """Beyond `at`, in the direction `away`, unless it would touch an earlier text.

        Returns the room that it takes that way.
        """
        letter = round(self._letter_px)
        size = np.array([text_width(words, letter), LETTER_HEIGHT * letter])
        room = float(size @ np.abs(away))
        middle, padded = at + away * room / 2, size + TEXT_GAP * letter
        if all((2 * abs(middle - other) > padded + taken).any() for other, taken in self._texts):
            self._texts.append((middle, padded))
            x, baseline = middle[0], middle[1] + size[1] / 2
            put_text(self._canvas, words, x, baseline, letter, self._look.text, CENTRE)
        return room


def _moved(point: np.ndarray, axis: int, value: float) -> np.ndarray:
    moved = point.copy()
    moved[axis] = value
    return moved


def _fixed_point(pixels: ArrayLike) -> np.ndarray:
    return np.rint(np.asarray(pixels) * 2**SUBPIXEL_BITS).astype(np.int32)
