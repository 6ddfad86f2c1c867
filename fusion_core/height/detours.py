"""Frames that show the whole picture of an earlier one again, however blurred both are.

`repeats` needs sharp detail, so it misses a detour between two levels of the surface. Coarse
detail outlasts the blur, and fades steadily with the distance from focus.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fusion_core.height.focus_measure import band_pass
from fusion_core.height.repeats import BLURRED_FRAMES
from fusion_core.imaging.planes import Planes

_TINY = 1e-12  # in place of the zero of a blank frame
_MOST_PIXELS = 10_000  # each frame is compared with every other
_MOST_FRAMES = 300  # likewise; of a longer stack, every second or third is taken
_FARTHER = 6  # the frames between differ by so many times the pair's own squared difference
_OUTSTANDING = 3  # times the usual strength of detail; an even texture seldom reaches it
_CLEARLY_LESS = 0.5  # of another squared difference; where there is only noise, all are equal
_LAG_SHARE = 0.03  # of the frames: enough for the focus to change, however fine the steps
_BETTER_FIT = 1.5  # times, for two passes that run the same way and not against each other


class Detours:
    """The `halves` are a `Scan`'s."""

    def __init__(self, halves: Planes, white: float) -> None:
        """Grey levels from `white` up are saturated."""
        self._stride = (len(halves) - 1) // _MOST_FRAMES + 1
        self._compared = np.arange(0, len(halves), self._stride)
        coarse = [_coarse_detail(halves[index]) for index in self._compared.tolist()]
        details, *slopes = _evened(np.stack(coarse, axis=1))
        self._energy = np.square(details).sum(axis=1)
        # A glint loses light to saturation at its focus, which would pass for blur.
        self._is_unsaturated = np.array([halves[k].max() < white for k in self._compared.tolist()])
        self._apart = _squared_differences(details, *slopes)

    def any_among(self, frames: np.ndarray) -> bool:
        return bool(self._returns(self._places(frames)).any())

    def joins(self) -> np.ndarray:
        """Pairs of frames that show one focus on two passes the same way, best first."""
        is_return = self._returns(np.arange(len(self._compared)))
        pairs = onward_pairs(self._apart, is_return)
        # Over a flat specimen, the way back looks like a way on. That join leaves out less.
        lengths = pairs[:, 1] - pairs[:, 0]
        is_short = lengths < lengths.max(initial=0) - 2  # each end is sure to a step
        return self._compared[pairs[np.argsort(is_short, stable=True)]]

    def sweep_length(self, frames: np.ndarray) -> int:
        """Of these frames in a row, up to the jump or the turn that first brings a picture back."""
        places = self._places(frames)
        agains, firsts = np.nonzero(self._returns(places).T)
        if not len(agains):
            return len(frames)
        again, first = agains[0], firsts[agains == agains[0]].max()
        moves = self._apart[places[again - 2 : again], places[again - 1 : again + 1]]
        last = again - 1 if moves[1] > _FARTHER * moves[0] else (first + again) // 2
        return int(abs(self._compared[places[last]] - frames[0])) + 1

    def mirrors(self, frames: np.ndarray) -> np.ndarray:
        """Those with like frames on both sides: at a turn, or at a flat specimen's focus."""
        places = self._places(frames)
        is_mirror = np.zeros(len(places), bool)
        for lag in 1, 2:  # a turn may lie between two frames
            before, at, after = places[: -2 * lag], places[lag:-lag], places[2 * lag :]
            way = np.maximum(self._apart[before, at], self._apart[at, after])
            is_mirror[lag:-lag] |= self._apart[before, after] < _CLEARLY_LESS * way
        return self._compared[places[is_mirror]]

    def ends_among(self, frames: np.ndarray) -> bool:
        """Whether the last frame of all shows one of these again, and is not just as blank."""
        apart = self._apart[-1]
        nearest = apart[self._places(frames)].min()
        return bool(nearest < _CLEARLY_LESS * apart[-BLURRED_FRAMES:].max())

    def _places(self, frames: np.ndarray) -> np.ndarray:
        return frames[frames % self._stride == 0] // self._stride

    def _returns(self, places: np.ndarray) -> np.ndarray:
        """For each pair: whether the picture blurred after the first, and is back in the second."""
        if len(places) < BLURRED_FRAMES + 2:
            return np.zeros((len(places), len(places)), bool)
        apart, energy = self._apart[np.ix_(places, places)], self._energy[places]
        # Both sides of a flat specimen's focus are alike too, but with sharper frames between.
        blurred = np.triu(apart * (energy < energy[:, None]) * self._is_unsaturated[places])
        lasting = sliding_window_view(blurred, BLURRED_FRAMES, axis=1).min(axis=2)
        farthest = np.pad(np.maximum.accumulate(lasting, axis=1), ((0, 0), (BLURRED_FRAMES, 0)))
        # Shaken frames blur too, but the focus has moved on behind them, as far as can be seen.
        near = np.minimum(_outer_move(apart, 1), _CLEARLY_LESS * _outer_move(apart, BLURRED_FRAMES))
        return (apart < near) & (farthest[:, :-1] > _FARTHER * apart)


def _outer_move(apart: np.ndarray, steps: int) -> np.ndarray:
    """For each pair: the change over so many steps before the first, or after the second."""
    moves, none = np.diagonal(apart, steps), np.zeros(steps)
    return np.maximum.outer(np.r_[none, moves], np.r_[moves, none])


def onward_pairs(apart: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The `allowed` pairs of frames around which the focus runs the same way, best first."""
    # Each pair is judged with the frames `lag` before and after it, so none is near an end.
    lag = max(round(_LAG_SHARE * apart.shape[1]), 1)
    before, at, after = slice(-2 * lag), slice(lag, -lag), slice(2 * lag, None)
    onward = apart[before, before] + apart[at, at] + apart[after, after]
    backward = apart[after, before] + apart[at, at] + apart[before, after]
    fitting = allowed[at, at] & (_BETTER_FIT * onward < backward)
    return np.argwhere(fitting)[np.argsort(onward[fitting] / backward[fitting])] + lag


def _coarse_detail(half: np.ndarray) -> np.ndarray:
    """With its slopes across and down. As a share of the brightness, which takes out flicker."""
    while half.size > _MOST_PIXELS * 16:  # this is quicker than the smoother halvings below
        rows, columns = (side // 2 for side in half.shape)
        half = cv2.resize(
            half[: 2 * rows, : 2 * columns], (columns, rows), None, 0, 0, cv2.INTER_AREA
        )
    small = cv2.pyrDown(cv2.pyrDown(half.astype(np.float32)))
    detail = band_pass(cv2.GaussianBlur(small, (0, 0), 1)) / max(np.abs(small).mean(), _TINY)
    detail -= detail.mean(axis=1, keepdims=True)  # a lamp's bands may repeat, whatever the focus
    slopes = (cv2.Sobel(detail, -1, across, 1 - across, ksize=1) for across in (1, 0))
    return np.array([each[::2, ::2].ravel() for each in (detail, *slopes)])


def _evened(coarse: np.ndarray) -> np.ndarray:
    """No place may count much more than most do, so that a glint cannot outweigh the surface."""
    size = np.abs(coarse[0]).max(axis=0)
    return coarse / np.maximum(size, max(_OUTSTANDING * float(np.median(size)), _TINY))


def _squared_differences(details: np.ndarray, *slopes: np.ndarray) -> np.ndarray:
    """Between all pairs, without the part that a small drift explains."""
    products = details @ details.T
    apart = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    for slope in slopes:
        along = slope @ details.T
        size = np.square(slope).sum(axis=1, keepdims=True).clip(_TINY)
        apart -= (along - along.diagonal()[:, None]) ** 2 / size
    return np.abs(apart + apart.T) / 2
