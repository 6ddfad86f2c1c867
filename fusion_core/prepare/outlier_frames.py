"""Frames that do not belong where they are: misnumbered, or taken with the lamp off."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

_FEWEST_FRAMES = 10  # to tell what an ordinary change from frame to frame is
_LONGEST_RUN = 2  # a longer run of frames that fit one another is a part of the scan
_DARK_SHARE = 0.25  # of the lit brightness; flicker correction makes up for no more
_LIT_QUANTILE = 0.8  # of the frames; the lamp may have failed before half were taken
_NEIGHBOURS = 4  # frames on either side, about twice the station's depth of field
_BREAK_RATIO = 4  # times the usual change from frame to frame; focus alone changes it gradually
_BETTER_FIT = 3  # times closer to a distant frame than to its own neighbours


def find_outlier_frames(signatures: Sequence[np.ndarray], black: float) -> list[int]:
    """`signatures` are tiny versions of the frames, in which focus shows little."""
    patterns = np.array([signature.ravel() for signature in signatures]) - np.float32(black)
    brightness = patterns.mean(axis=1)
    lit = np.flatnonzero(brightness > _DARK_SHARE * np.quantile(brightness, _LIT_QUANTILE))
    if len(lit) < 2:
        return []
    misplaced = lit[_misplaced(patterns[lit] / brightness[lit, None])]
    dark = np.setdiff1d(np.arange(len(patterns)), lit)
    return np.union1d(dark, misplaced).tolist()


def _misplaced(patterns: np.ndarray) -> list[int]:
    if len(patterns) < _FEWEST_FRAMES:
        return []
    change = np.abs(np.diff(patterns, axis=0)).mean(axis=1)
    windows = (change[max(k - _NEIGHBOURS, 0) : k + _NEIGHBOURS + 1] for k in range(len(change)))
    usual = np.array([np.median(window) for window in windows])
    breaks = [0, *(np.flatnonzero(change > _BREAK_RATIO * usual) + 1).tolist(), len(patterns)]
    found = []
    for start, stop in pairwise(breaks):
        if stop - start <= _LONGEST_RUN:
            for k in range(start, stop):
                # A lone sharp frame differs from its neighbours too, but fits nowhere else.
                distance = np.abs(patterns - patterns[k]).mean(axis=1)
                away = np.abs(np.arange(len(patterns)) - k)
                beside = distance[[n for n in (start - 1, stop) if 0 <= n < len(patterns)]].min()
                if distance[away > _NEIGHBOURS].min() < beside / _BETTER_FIT:
                    found.append(k)
    return found
