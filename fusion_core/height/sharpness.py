"""Where each frame is sharp, block by block, for telling whether the focus came back."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from fusion_core.height.focus_measure import band_pass, to_nats
from fusion_core.height.scan import Scan

# Energies are natural logarithms, so these are ratios.
_STRONG = np.log(5)  # a block's peak over its usual floor; noise alone reaches about 2
_AS_SHARP = np.log(2)  # a retake may lie half a step off the first shot
_FLOOR_QUANTILE = 0.2
_BLOCK_CELLS = 4  # a side
_FEWEST_BLOCKS = 3  # that make a part of the surface, and not a speck
_GLARE = 0.15  # of a block, saturated; the specks of metal in focus are smaller
_PATCH_PX, _DRIFT_PX = 24, 16  # at half size: what is compared, and how far it is looked for
_PATCHES = 5
_ALIKE = 0.6  # a correlation; bare metal on the two sides of focus reaches 0.5 at some shift
_NOT_INVERTED = 0.04  # over the best negative, which a periodic relief beyond focus equals


class Sharpness:
    """Of some `frames` of a scan, which are then counted from 0. Few stacks ever need it."""

    def __init__(self, scan: Scan, frames: Sequence[int]) -> None:
        self._scan, self._frames = scan, frames
        self._grid = [max(side // _BLOCK_CELLS, 1) for side in scan.contrast.shape[::-1]]

    def is_missed(self, others: np.ndarray, kept: list[int]) -> bool:
        """Whether one of the `others` has a part in focus that is soft in all the `kept`."""
        is_soft = self._blur[kept].min(axis=0) > self._blur[others] + _AS_SHARP
        is_missed = is_soft & (self._blur[others] < _AS_SHARP)
        return bool(is_missed.sum(axis=1).max(initial=0) >= _FEWEST_BLOCKS)

    def comes_back(self, first: int, between: list[int], last: int) -> bool:
        """Whether a part blurs between the two, and is never sharper. One frame may be shaken."""
        blur, at_ends = self._blur, self._blur[[first, last]].max(axis=0)
        is_blurred = (blur[between] > at_ends + _AS_SHARP).sum(axis=0) >= 2
        blocks = np.flatnonzero(is_blurred & (blur[between].min(axis=0) > at_ends - _AS_SHARP))
        # Bare metal loses contrast at focus too, but its pattern is inverted beyond.
        return len(blocks) >= _FEWEST_BLOCKS and self._are_alike(first, last, blocks)

    @cached_property
    def _blur(self) -> np.ndarray:
        """(frame, block): how far the energy is below the block's peak. Infinite without one."""
        contrast, halves = self._scan.contrast, self._scan.halves
        energy = to_nats(np.array([self._by_block(contrast[k]) for k in self._frames]))
        peak = energy.max(axis=0)
        is_strong = peak - np.quantile(energy, _FLOOR_QUANTILE, axis=0) > _STRONG
        # The edge of a glint's saturated blur is sharp, and the same on both sides of focus.
        glare = [self._by_block(halves[k] >= self._scan.clipping_level) for k in self._frames]
        return np.where(is_strong & (np.max(glare, axis=0) < _GLARE), peak - energy, np.inf)

    def _by_block(self, plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane.astype(np.float32), self._grid, None, 0, 0, cv2.INTER_AREA).ravel()

    def _are_alike(self, first: int, last: int, blocks: np.ndarray) -> bool:
        """Whether most of a few of these blocks show the same pattern in both frames."""
        one, other = (self._scan.halves[self._frames[k]] for k in (first, last))
        picked = blocks[np.linspace(0, len(blocks) - 1, _PATCHES).astype(int)]
        places = np.transpose(np.divmod(picked, self._grid[0])) + 0.5
        alike = 0
        for centre in (places * one.shape / self._grid[::-1]).astype(int):
            area = _detail(one, centre, _PATCH_PX // 2 + _DRIFT_PX)
            patch = _detail(other, centre, _PATCH_PX // 2)
            match = cv2.matchTemplate(area, patch, cv2.TM_CCOEFF_NORMED)
            alike += match.max() > max(_ALIKE, _NOT_INVERTED - match.min())
        return 2 * alike > _PATCHES


def _detail(half: np.ndarray, centre: np.ndarray, reach: int) -> np.ndarray:
    row, column = centre.tolist()
    part = half[max(row - reach, 0) : row + reach, max(column - reach, 0) : column + reach]
    return band_pass(part).astype(np.float32)
