"""The connected pieces of a phase, with their sizes and shapes. All sizes are in pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.analysis.geometry import Point
from fusion_core.model.region import Region

MAX_LISTED = 5000  # the largest; more would make the page slow
_ANGLES = np.linspace(0, np.pi, 36, endpoint=False)  # 5° apart, so within 0.1 % of the longest
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
STAIRCASE = 0.948  # a line's length over that of its chain of pixels, in the mean of all directions


class Particle(NamedTuple):
    phase: int
    area: int
    centre: Point
    length: float  # the greatest Feret diameter
    width: float  # the least
    circularity: float  # 4π area / perimeter², of its outer edge
    is_cut: bool  # by the edge of what is measured
    place: Point  # a pixel of it
    outline: np.ndarray  # (row, column) points
    is_struck: bool = False


class Pieces:
    """Of one phase in a box of the picture. Those that begin in the tile belong to it."""

    def __init__(self, phase: int, mask: np.ndarray, box: Region, tile: Region, least_area: float):
        self._phase, self._corner = phase, box[:2]
        _, self._numbers, self._stats, self._centres = cv2.connectedComponentsWithStats(
            mask.view(np.uint8)
        )
        left, top, _, _, area = self._stats.T
        own = tile.within(box)
        wanted = (own.top <= top) & (top < own.bottom) & (own.left <= left) & (left < own.right)
        wanted &= area >= least_area
        wanted[0] = False  # the other phases
        self._counted = np.flatnonzero(wanted)
        self.areas = area[self._counted]

    def largest(self, beside_edge: np.ndarray, struck: Sequence[Point]) -> list[Particle]:
        """One that holds a `struck` point has that as its place."""
        cut = set(np.unique(self._numbers[beside_edge]).tolist())
        numbers = self._counted[np.argsort(-self.areas, kind="stable")[:MAX_LISTED]].tolist()
        found = {number: self._measured(number, number in cut) for number in numbers}
        for place in struck:
            if (number := self._number_at(place)) in found:
                found[number] = found[number]._replace(place=place, is_struck=True)
        return list(found.values())

    def mask_of(self, particle: Particle) -> np.ndarray:
        return self._numbers == self._number_at(particle.place)

    def _number_at(self, place: Point) -> int:
        row, column = np.subtract(place, self._corner).astype(int).tolist()
        rows, columns = self._numbers.shape
        return int(self._numbers[row, column]) if 0 <= row < rows and 0 <= column < columns else 0

    def _measured(self, number: int, is_cut: bool) -> Particle:
        left, top, width, height, area = self._stats[number].tolist()
        mask = self._numbers[top : top + height, left : left + width] == number
        (loop,), _ = cv2.findContours(
            mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        # The loop runs through the middles of the outer pixels, about half a pixel inside the edge.
        along = loop[:, 0] @ _DIRECTIONS
        ferets = (along.max(axis=0) - along.min(axis=0)).tolist()
        perimeter = STAIRCASE * cv2.arcLength(loop, closed=True) + math.pi
        down, across = top + self._corner[0], left + self._corner[1]
        middle = np.flatnonzero(mask[height // 2])
        x, y = self._centres[number].tolist()
        return Particle(
            self._phase,
            area,
            (y + self._corner[0], x + self._corner[1]),
            max(ferets) + 1,
            min(ferets) + 1,
            min(4 * math.pi * area / perimeter**2, 1),
            is_cut,
            (down + height // 2, across + int(middle[len(middle) // 2])),
            loop[:, 0, ::-1] + (down, across),
        )
