"""Select the best frame for each patch, without coding every patch of every frame.

Every frame is coded on a coarse grid of patches. On each finer grid, a patch is coded only in the
frames that scored best at the four coarser patches around it. The method's own score decides
throughout. A feature that lies between the coarse patches, at quite another height, can be missed.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from fusion_core.methods.contract import Frames, Memo
from fusion_core.methods.near_focus import NearFocusFrames
from fusion_core.methods.patchwise.entropy import Entropy
from fusion_core.methods.patchwise.grid import PatchGrid
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress, nth
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

SHORTLIST = Parameter(
    "shortlist",
    True,
    "In a deep stack, code a patch only in the frames that lead nearby. Off is far slower.",
)
# The coarsest level passes on three frames and their neighbours, which is at least five.
MAX_FRAMES_WITHOUT_SHORTLIST = 5
BATCH = 512  # patches coded at once; more would fall out of the processor's cache
KEPT_SELECTIONS = 16  # three crops and the whole picture, for each of four settings

# For a frame's index and some of its patches: each one's score, and the norm of its code.
PatchScorer = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Selection(NamedTuple):
    """Maps over a block of patches."""

    winner: np.ndarray  # the index of the frame with the best score
    entropy: np.ndarray  # of the codes' norms over all frames


class _Level(NamedTuple):
    spacing: int  # in patches, between those that are coded
    kept: int  # frames that each patch passes on to the next level
    neighbours: int  # frames on either side of a kept one that pass with it


class _TopFrames:
    """The best frames at each patch that a level codes."""

    def __init__(self, block: Region, level: _Level) -> None:
        self._neighbours = level.neighbours
        self.rows, self.columns = (
            np.unique(np.append(np.arange(span.start, span.stop, level.spacing), span.stop - 1))
            for span in block.slices
        )
        self.shape = len(self.rows), len(self.columns)
        self.frames = np.zeros((level.kept, *self.shape), np.int32)
        self._scores = np.full(self.frames.shape, -np.inf, np.float32)

    def add(self, index: int, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray) -> None:
        weakest = self._scores[:, rows, columns].argmin(axis=0)
        better = scores > self._scores[weakest, rows, columns]
        places = weakest[better], rows[better], columns[better]
        self._scores[places] = scores[better]
        self.frames[places] = index

    def candidate_mask(self, index: int, finer: _TopFrames) -> np.ndarray:
        """Where on the finer grid a frame is to be coded."""
        mask = np.abs(self.frames - index).min(axis=0) <= self._neighbours
        return self._around(np.logical_or, mask, finer)

    def settle(self, coarser: _TopFrames) -> np.ndarray:
        """Give each patch that has one candidate alone to that frame. Returns where they are."""
        lowest = coarser._around(np.minimum, coarser.frames.min(axis=0), self)
        highest = coarser._around(np.maximum, coarser.frames.max(axis=0), self)
        settled = (lowest == highest) & (coarser._neighbours == 0)
        self.frames[:, settled] = lowest[settled]
        return settled

    def _around(self, combine: np.ufunc, values: np.ndarray, finer: _TopFrames) -> np.ndarray:
        """For each patch of the finer grid, the values of the four around it, combined."""
        for own, wanted in ((self.rows, finer.rows), (self.columns, finer.columns)):
            before = np.searchsorted(own, wanted, "right") - 1
            after = np.searchsorted(own, wanted)
            values = combine(values[before], values[after]).T
        return values

    def interpolated(self, values: np.ndarray, finer: _TopFrames) -> np.ndarray:
        for own, wanted in ((self.rows, finer.rows), (self.columns, finer.columns)):
            values = np.array([np.interp(wanted, own, line) for line in values.T], np.float32)
        return values


def _shortlist_levels(grid: PatchGrid) -> list[_Level]:
    """test_selection.py holds these to the full search's winner at 99 % of patches."""
    # Patches that just meet, rounded to an even number so that they lie on the next grid too.
    spacing = max(grid.size // grid.stride // 2, 1) * 2
    levels = [_Level(spacing, kept=3, neighbours=1)]
    if spacing > 2:
        levels.append(_Level(spacing=2, kept=2, neighbours=0))
    return levels


class CoarseToFineSelector:
    def __init__(
        self, frames: Frames, grid: PatchGrid, scorer: PatchScorer, shortlist: bool
    ) -> None:
        self._frames, self._grid, self._scorer = frames, grid, scorer
        self._levels = [_Level(spacing=1, kept=1, neighbours=0)]
        if shortlist and isinstance(frames, NearFocusFrames):
            # These are all nearly sharp, so little is lost if only the winners pass on.
            levels = [_Level(level.spacing, 1, 0) for level in _shortlist_levels(grid)]
            self._levels = [*levels, *self._levels]
        elif shortlist and len(frames) > MAX_FRAMES_WITHOUT_SHORTLIST:
            self._levels = [*_shortlist_levels(grid), *self._levels]

    def select(self, block: Region, memo: Memo, inputs: Hashable, progress: Progress) -> Selection:
        """For this block of patches. An earlier one with the same `inputs` is used again."""
        needed = self._snapped(block)
        covered, selection = memo.get(
            "selections",
            (inputs, needed),
            lambda: (needed, self._select(needed, progress)),
            progress,
            KEPT_SELECTIONS,
            serves=lambda other: other[0] == inputs and other[1].contains(block),
        )
        return Selection(*(values[block.within(covered).slices] for values in selection))

    def _snapped(self, block: Region) -> Region:
        """Grown to the whole picture's coarsest grid, so that a crop gets the same shortlists."""
        spacing = self._levels[0].spacing
        top, left = (start - start % spacing for start in block[:2])
        bottom, right = (
            min(end + (1 - end) % spacing, limit)
            for end, limit in zip(block[2:], self._grid.shape, strict=True)
        )
        return Region(top, left, bottom, right)

    def _select(self, block: Region, progress: Progress) -> Selection:
        tops = [_TopFrames(block, level) for level in self._levels]
        coarsest, finest = tops[0], tops[-1]
        entropy = Entropy(coarsest.frames[0].size)
        for number, top in enumerate(tops):
            coarser = tops[number - 1] if number else None
            self._score_level(top, coarser, entropy, nth(progress, number, len(tops)))
        coarse_entropy = entropy.value().reshape(coarsest.shape)
        return Selection(finest.frames[0], coarsest.interpolated(coarse_entropy, finest))

    def _score_level(
        self, top: _TopFrames, coarser: _TopFrames | None, entropy: Entropy, progress: Progress
    ) -> None:
        """Only the coarsest level sees every frame, so only it adds to the entropy."""
        count, done = len(self._frames), 0
        contested = ~top.settle(coarser) if coarser else np.ones(top.shape, bool)

        def score_frame(index: int) -> tuple[np.ndarray, ...]:
            mask = contested & coarser.candidate_mask(index, top) if coarser else contested
            rows, columns = np.nonzero(mask)
            scores, norms = np.empty((2, rows.size), np.float32)
            if rows.size:
                cut = self._grid.cutter(self._frames, index, top.rows[rows], top.columns[columns])
            for start in range(0, rows.size, BATCH):
                progress(done / count, "Coding patches")
                batch = slice(start, start + BATCH)
                scores[batch], norms[batch] = self._scorer(index, cut(batch))
            return rows, columns, scores, norms

        for rows, columns, scores, norms in in_parallel(score_frame, range(count)):
            top.add(done, rows, columns, scores)
            if not coarser:
                entropy.add(norms)
            done += 1
            progress(done / count, "Coding patches")
