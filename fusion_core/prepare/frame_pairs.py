"""The apparent motion from each frame to the next.

Neighbouring frames are compared only where the surface is nearly sharp in both. Elsewhere a change
of blur looks like motion, and would spoil a stack that never moved.
"""

from functools import lru_cache

import cv2
import numpy as np

from fusion_core.imaging.grid import CELL_PX
from fusion_core.imaging.morphology import dilate, square
from fusion_core.imaging.planes import Planes
from fusion_core.imaging.smoothing import blur
from fusion_core.model.progress import Progress, counting
from fusion_core.parallel import WORKERS, all_in_parallel
from fusion_core.prepare.pair_motion import BORDER, FEWEST_CELLS, UNKNOWN, Cells, Step, measure_step

# For a pair of frames. Neighbouring cells share their noise, so a fifth of them say as much.
_ENOUGH_CELLS, _MOST_CELLS, _CELL_STRIDE = 500, 5000, 5
# How far from its focus a cell is compared, in spreads. Paint keeps three quarters of its energy
# that far. Relief is steadiest in its lobes, and there slopes would mislead, so only the flatter
# part of it is used.
_PAINT_REACH, _RELIEF_REACH, _FLAT_SHARE = 0.8, 2.0, 0.6
_FOCUS_CELLS = 1.5  # a sigma: about that of the filters which compare the frames
# A tilted mirror returns light through one side of the objective, so its detail slides as the
# focus moves. These are the most that ray casting showed, scaled to a focus curve of spread 1.
_PARALLAX_PER_SLOPE = 80  # pixels a frame, for a slope of one frame a pixel
_MOST_PARALLAX_PX = 1.4
_SAMPLE_PAIRS = 8  # enough for a quarter of them to show vibration


class FramePairs:
    """Pair k is frames k and k + 1. The arguments are those of `find_motion`."""

    def __init__(
        self,
        halves: Planes,
        sharpest: np.ndarray,
        textured: np.ndarray,
        spread: float,
        specular: bool,
    ) -> None:
        self._spread = spread
        self._focus = focus = blur(sharpest, _FOCUS_CELLS)
        self._slope = slope = np.array(np.gradient(focus)[::-1])
        reach = max(_PAINT_REACH * spread, 1.0)
        unsteady = ~textured | (np.abs(sharpest - focus) + cv2.magnitude(*slope) > reach)
        usable = np.zeros(focus.shape, bool)
        inner = np.s_[BORDER:-BORDER, BORDER:-BORDER]
        usable[inner] = ~dilate(unsteady, 1)[inner]
        if specular and usable.any():
            steepness = cv2.magnitude(*(blur(along, 2) for along in slope))
            steepness = cv2.dilate(steepness, square(2))
            usable &= steepness <= np.quantile(steepness[usable], _FLAT_SHARE)
            reach = max(_RELIEF_REACH * spread, 1.0)
        cells = np.flatnonzero(usable)
        self._by_focus = cells[np.argsort(focus.take(cells))]
        midway = np.arange(len(halves) - 1) + 0.5
        limits = np.array([midway - reach, midway + reach], np.float32)
        self._starts, self._stops = np.searchsorted(focus.take(self._by_focus), limits)
        self._measurable = np.flatnonzero(self._stops - self._starts >= FEWEST_CELLS).tolist()
        self._thumbnail = lru_cache(WORKERS + 2)(
            lambda index: halves.derived(cv2.pyrDown, index).astype(np.float32)
        )

    def steps(self, progress: Progress) -> list[Step]:
        return self._measure(self._measurable, _MOST_CELLS, progress)

    def sample(self, progress: Progress) -> list[Step]:
        """Only the pairs with most to compare are measured, and on few of their cells."""
        counts = self._stops - self._starts
        best = sorted(self._measurable, key=counts.__getitem__)[-_SAMPLE_PAIRS:]
        return self._measure(sorted(best), _ENOUGH_CELLS, progress)

    def _measure(self, pairs: list[int], most_cells: int, progress: Progress) -> list[Step]:
        steps = [UNKNOWN] * len(self._starts)
        tick = counting(progress, len(pairs), "Checking for drift")

        def measure(pair: int) -> None:
            steps[pair] = self._step(pair, most_cells)
            tick()

        all_in_parallel(measure, pairs)
        return steps

    def _step(self, pair: int, most_cells: int) -> Step:
        start, stop = int(self._starts[pair]), int(self._stops[pair])
        most = min(max((stop - start) // _CELL_STRIDE, _ENOUGH_CELLS), most_cells)
        chosen = np.sort(self._by_focus[start : stop : (stop - start) // most + 1])
        rows, columns = np.divmod(chosen, self._focus.shape[1])
        slopes = self._slope[:, rows, columns]
        defocus = self._focus.take(chosen) - (pair + 0.5)
        cells = Cells(rows, columns, defocus, slopes, _parallax(slopes, self._spread))
        return measure_step(self._thumbnail(pair), self._thumbnail(pair + 1), cells)


def _parallax(slope: np.ndarray, spread: float) -> np.ndarray:
    shift = slope * (_PARALLAX_PER_SLOPE / (spread * CELL_PX) ** 2)
    return shift / np.maximum(np.hypot(*shift) * CELL_PX * spread / _MOST_PARALLAX_PX, 1)
