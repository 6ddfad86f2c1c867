"""Pairs of frames that show the same focus.

A surface passes through focus once in a sweep. So if what is sharp in one frame was just as sharp
before, with the same pattern, and blurred in between, the focus has come back.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_measure import band_pass, to_nats
from fusion_core.imaging.planes import Planes

# Energies are natural logarithms, so these are ratios.
_STRONG = np.log(5)  # a block's peak over its usual floor; noise alone reaches about 2
AS_SHARP = np.log(2)  # a retake may lie half a step off the first shot
BLURRED = np.log(3.5)  # bare metal's contrast dips as far at focus, so the pattern is checked too
BLURRED_FRAMES = 3  # in a row; one or two may be shaken
BLOCK_CELLS = 4  # a side
FEWEST_BLOCKS = 3  # that make a part of the surface, and not a speck
_GLARE_CELLS = 3  # saturated, of a block; the specks of metal in focus are smaller
_COMEBACK = np.log(1.6)  # of a whole level's blocks together, whose noise cancels
_LEVELS = 4  # the largest; a surface with more has relief enough to show its turns as repeats
_FLOOR_QUANTILE = 0.2
_MOST_FRAMES_TRIED = 200
_PATCH_PX, _DRIFT_PX = 24, 16  # at half size: what is compared, and how far it is looked for
_PATCHES = 5
_ALIKE = 0.6  # a correlation; bare metal on the two sides of focus reaches 0.5 at some shift
_NOT_INVERTED = 0.04  # over the best negative, which a periodic relief beyond focus equals


class Repeat(NamedTuple):
    first: int
    again: int


class Sharpness:
    """Of the blocks that have detail, `apart` cells from one another. The planes are a `Scan`'s."""

    def __init__(
        self, contrast: Planes, halves: Planes, white: float, apart: int = BLOCK_CELLS
    ) -> None:
        """Grey levels from `white` up are saturated."""
        rows, columns = (np.arange(0, n - BLOCK_CELLS + 1, apart) for n in contrast.shape)
        width, inside = contrast.shape[1], np.arange(BLOCK_CELLS)
        corners = (rows[:, None] * width + columns).ravel()
        cells = (inside[:, None] * width + inside).reshape(-1, 1) + corners
        energy = to_nats(np.array([plane.take(cells).mean(0, np.float32) for plane in contrast]))
        peak, rank = energy.max(axis=0), int(_FLOOR_QUANTILE * len(energy))
        strong = peak - np.partition(energy, rank, axis=0)[rank] > _STRONG
        # The edge of a glint's saturated blur is sharp, and the same on both sides of focus.
        cell_rows, cell_columns = np.divmod(cells, width)
        pixels = 2 * (cell_rows * halves.shape[1] + cell_columns)
        clipped = [np.count_nonzero(half.take(pixels) >= white, axis=0) for half in halves]
        strong &= np.max(clipped, axis=0) < _GLARE_CELLS
        self.blur = (peak - energy)[:, strong]  # (frame, block): how far below the block's peak
        self._peak, self._halves = peak[strong], halves
        # In pixels of the half-size frames, which have two to a cell.
        self._centres = 2 * np.transpose(np.divmod(corners[strong], width)) + BLOCK_CELLS

    def repeats(self, frames: np.ndarray) -> Iterator[Repeat]:
        """Among these indices of frames, as places in them. The earliest repeat comes first."""
        blur = self.blur[frames]
        for again in range(BLURRED_FRAMES + 1, len(frames), len(frames) // _MOST_FRAMES_TRIED + 1):
            blocks = np.flatnonzero(blur[again] < AS_SHARP)
            if len(blocks) < FEWEST_BLOCKS:
                continue
            earlier = (blur[:again, blocks] - blur[again, blocks]).mean(axis=1)
            blurred = np.convolve(earlier > BLURRED, np.ones(BLURRED_FRAMES), "valid")
            valley = np.flatnonzero(blurred == BLURRED_FRAMES).max(initial=0)
            if len(sharp := np.flatnonzero(earlier[:valley] < AS_SHARP)):
                first = int(sharp[np.abs(blur[sharp] - blur[again]).mean(axis=1).argmin()])
                if self._are_alike(frames[first], frames[again], blocks):
                    yield Repeat(first, again)

    def first_repeat(self, frames: np.ndarray) -> Repeat | None:
        return next(self.repeats(frames), None)

    def comes_back(self, frames: np.ndarray) -> bool:
        """Whether a level of the surface blurs and then sharpens again, however slightly.

        This shows the turns that give no repeat: on a flat specimen, or just past a pit's floor.
        """
        if len(frames) <= BLURRED_FRAMES:
            return False
        frames = frames[1:-1]  # one stray frame at an end moves no depth
        blur = self.blur[frames]
        is_sharp = blur < AS_SHARP
        for rank in range(_LEVELS):
            blocks = np.flatnonzero(is_sharp[is_sharp.sum(axis=1).argmax()])
            if len(blocks) < FEWEST_BLOCKS:
                break
            is_sharp[:, blocks] = False
            level = np.median(blur[:, blocks], axis=1)
            # Where only noise is left, it is the correction for flicker that makes valleys.
            pair = _around_valley(level) and _around_valley(level + self._flicker[frames])
            if not pair:
                continue
            if level[list(pair)].max() < BLURRED:  # as on both sides of focus on bare metal
                if self._are_alike(frames[pair.first], frames[pair.again], blocks):
                    return True
            elif rank == 0:  # a small level also catches the detail of its neighbours
                return True
        return False

    @cached_property
    def _flicker(self) -> np.ndarray:
        """The energy that each frame owes to the lamp, which would pass for a change of focus."""
        brightness = np.array([half.mean() for half in self._halves]).clip(1e-6)
        return 2 * np.log(brightness / np.median(brightness))

    def _are_alike(self, first: int, again: int, blocks: np.ndarray) -> bool:
        """Whether most of a few of the crispest blocks show the same pattern in both frames."""
        crisp = blocks[self._peak[blocks] >= np.median(self._peak[blocks])]
        picked = crisp[np.linspace(0, len(crisp) - 1, _PATCHES).astype(int)]
        one, other = self._halves[first], self._halves[again]
        misses = 0
        for centre in self._centres[picked]:
            area = _detail(one, centre, _PATCH_PX // 2 + _DRIFT_PX)
            patch = _detail(other, centre, _PATCH_PX // 2)
            match = cv2.matchTemplate(area, patch, cv2.TM_CCOEFF_NORMED)
            misses += match.max() < max(_ALIKE, _NOT_INVERTED - match.min())
            if 2 * misses > _PATCHES:
                return False
        return True


def _around_valley(blur: np.ndarray) -> Repeat | None:
    """The sharpest frames before and after those that are more blurred than both."""
    before, after = np.minimum.accumulate(blur), np.minimum.accumulate(blur[::-1])[::-1]
    depth = blur - np.maximum(before, after)
    with_neighbours = np.convolve(depth, [1, 0, 1])[1:-1]
    is_valley = (depth > _COMEBACK) & (with_neighbours > _COMEBACK / 2)  # not one shaken frame
    if not is_valley.any():
        return None
    valley = int(np.where(is_valley, depth, 0).argmax())
    return Repeat(int(blur[:valley].argmin()), valley + int(blur[valley:].argmin()))


def _detail(half: np.ndarray, centre: np.ndarray, reach: int) -> np.ndarray:
    row, column = centre.tolist()
    part = half[max(row - reach, 0) : row + reach, max(column - reach, 0) : column + reach]
    return band_pass(part).astype(np.float32)
