"""Pairs of frames that show the same focus.

A surface passes through focus once in a sweep. So if what is sharp in one frame was just as sharp
before, with the same pattern, and blurred in between, the focus has come back.
"""

from collections.abc import Iterator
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

    def __init__(self, contrast: Planes, halves: Planes, apart: int = BLOCK_CELLS) -> None:
        rows, columns = (np.arange(0, n - BLOCK_CELLS + 1, apart) for n in contrast.shape)
        width, inside = contrast.shape[1], np.arange(BLOCK_CELLS)
        corners = (rows[:, None] * width + columns).ravel()
        cells = (inside[:, None] * width + inside).reshape(-1, 1) + corners
        energy = to_nats(np.array([plane.take(cells).mean(0, np.float32) for plane in contrast]))
        peak, rank = energy.max(axis=0), int(_FLOOR_QUANTILE * len(energy))
        strong = peak - np.partition(energy, rank, axis=0)[rank] > _STRONG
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


def _detail(half: np.ndarray, centre: np.ndarray, reach: int) -> np.ndarray:
    row, column = centre.tolist()
    part = half[max(row - reach, 0) : row + reach, max(column - reach, 0) : column + reach]
    return band_pass(part).astype(np.float32)
