"""Find the frame that wins each patch, without coding every patch of every frame.

Every frame is coded on a sparse grid of patches. On each finer grid, a patch is coded only in the
frames that led at the four coarser patches around it. The method's own score decides throughout.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from fusion_core.methods.contract import Frames, Memo
from fusion_core.methods.patchwise.grid import Grid
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress, nth
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

SHORTLIST = Parameter(
    "shortlist",
    True,
    "In a deep stack, code a patch only in the frames that lead nearby. Off is far slower.",
)
FEW_FRAMES = 5  # up to here, a shortlist would save nothing
RUN = 512  # patches coded at once; more would fall out of the processor's cache
KEPT_CONTESTS = 16

# For a frame's index and some of its patches: each one's score, and the size of its code.
Judge = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Outcome(NamedTuple):
    """Maps over cells."""

    winner: np.ndarray
    entropy: np.ndarray  # of the code sizes over all frames


class Entropy:
    """The entropy of positive values over frames, taken as shares of their sum."""

    def __init__(self, count: int) -> None:
        self._total, self._weighted = np.zeros((2, count))

    def add(self, values: np.ndarray) -> None:
        values = values.astype(np.float64) + 1e-12
        self._total += values
        self._weighted += values * np.log(values)

    def value(self) -> np.ndarray:
        return np.log(self._total) - self._weighted / self._total


class _Heat(NamedTuple):
    gap: int  # between the cells that are coded
    leaders: int  # frames that each cell passes on
    neighbours: int  # frames on either side of a leader that pass with it


class _Standing:
    """The leading frames at every `gap`-th cell."""

    def __init__(self, cells: Region, heat: _Heat) -> None:
        self.heat = heat
        self.rows, self.columns = (
            np.unique(np.append(np.arange(span.start, span.stop, heat.gap), span.stop - 1))
            for span in cells.slices
        )
        self.shape = len(self.rows), len(self.columns)
        self.leaders = np.zeros((heat.leaders, *self.shape), np.int32)
        self._scores = np.full(self.leaders.shape, -np.inf, np.float32)

    def enter(self, index: int, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray) -> None:
        weakest = self._scores[:, rows, columns].argmin(axis=0)
        better = scores > self._scores[weakest, rows, columns]
        places = weakest[better], rows[better], columns[better]
        self._scores[places], self.leaders[places] = scores[better], index

    def qualified(self, index: int, finer: "_Standing") -> np.ndarray:
        """Where on the finer grid a frame may compete."""
        led = np.abs(self.leaders - index).min(axis=0) <= self.heat.neighbours
        for own, wanted in ((self.rows, finer.rows), (self.columns, finer.columns)):
            before, after = np.searchsorted(own, wanted, "right") - 1, np.searchsorted(own, wanted)
            led = (led[before] | led[after]).T
        return led

    def interpolated(self, values: np.ndarray, finer: "_Standing") -> np.ndarray:
        for own, wanted in ((self.rows, finer.rows), (self.columns, finer.columns)):
            values = np.array([np.interp(wanted, own, line) for line in values.T], np.float32)
        return values


class Contest:
    def __init__(self, frames: Frames, grid: Grid, judge: Judge, shortlist: bool) -> None:
        self._frames, self._grid, self._judge = frames, grid, judge
        self._heats = [_Heat(1, 1, 0)]
        if shortlist and len(frames) > FEW_FRAMES:
            apart = max(grid.size // grid.stride // 2, 1) * 2  # patches that just meet
            self._heats[:0] = [_Heat(apart, 3, 1), _Heat(2, 2, 0)][: 1 + (apart > 2)]

    def outcome(self, cells: Region, memo: Memo, inputs: Hashable, progress: Progress) -> Outcome:
        """The outcome in these cells. An earlier one with the same `inputs` is used again."""
        needed = self._snapped(cells)
        held, outcome = memo.get(
            "contests",
            (inputs, needed),
            lambda: (needed, self._hold(needed, progress)),
            progress,
            KEPT_CONTESTS,
            serves=lambda other: other[0] == inputs and other[1].contains(cells),
        )
        return Outcome(*(values[cells.within(held).slices] for values in outcome))

    def _snapped(self, cells: Region) -> Region:
        """Grown to the whole picture's sparsest grid, so that a crop gets the same shortlists."""
        gap = self._heats[0].gap
        bottom, right = (
            min(end + (1 - end) % gap, limit)
            for end, limit in zip(cells[2:], self._grid.shape, strict=True)
        )
        return Region(cells.top // gap * gap, cells.left // gap * gap, bottom, right)

    def _hold(self, cells: Region, progress: Progress) -> Outcome:
        standings = [_Standing(cells, heat) for heat in self._heats]
        first, last = standings[0], standings[-1]
        entropy = Entropy(first.leaders[0].size)
        for number, standing in enumerate(standings):
            coarser = standings[number - 1] if number else None
            hook = nth(progress, number, len(standings))
            self._run_heat(standing, coarser, entropy, hook)
        return Outcome(
            last.leaders[0], first.interpolated(entropy.value().reshape(first.shape), last)
        )

    def _run_heat(
        self, standing: _Standing, coarser: _Standing | None, entropy: Entropy, progress: Progress
    ) -> None:
        count, done = len(self._frames), 0

        def judged(index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            rows, columns = np.nonzero(
                coarser.qualified(index, standing) if coarser else np.ones(standing.shape, bool)
            )
            verdict = np.empty((2, rows.size), np.float32)
            if rows.size:
                cells = standing.rows[rows], standing.columns[columns]
                cut = self._grid.read(self._frames, index, *cells)
            for start in range(0, rows.size, RUN):
                progress(done / count, "Coding patches")
                run = slice(start, start + RUN)
                verdict[:, run] = self._judge(index, cut(run))
            return rows, columns, verdict

        for rows, columns, (scores, sizes) in in_parallel(judged, range(count)):
            standing.enter(done, rows, columns, scores)
            if not coarser:
                entropy.add(sizes)
            done += 1
            progress(done / count, "Coding patches")
