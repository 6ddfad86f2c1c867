"""Frames that do not belong where they are: misnumbered, or taken with the lamp off."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

_FEWEST_FRAMES = 10  # to tell what an ordinary change from frame to frame is
_LONGEST_RUN = 2


def find_outlier_frames(signatures: Sequence[np.ndarray], black: float) -> list[int]:
    """`signatures` are tiny versions of the frames, in which focus shows little."""
    looks = np.array([signature.ravel() for signature in signatures]) - np.float32(black)
    brightness = looks.mean(axis=1)
    lit = np.flatnonzero(brightness > np.median(brightness) / 4)
    if len(lit) < 2:
        return []
    misplaced = lit[_misplaced(looks[lit] / brightness[lit, None])]
    return sorted({*range(len(looks))} - {*lit.tolist()} | {*misplaced.tolist()})


def _misplaced(looks: np.ndarray) -> list[int]:
    if len(looks) < _FEWEST_FRAMES:
        return []
    change = np.abs(np.diff(looks, axis=0)).mean(axis=1)
    usual = [np.median(change[max(k - 4, 0) : k + 5]) for k in range(len(change))]
    breaks = [0, *(np.flatnonzero(change > 4 * np.array(usual)) + 1).tolist(), len(looks)]
    found = []
    for start, stop in pairwise(breaks):
        if stop - start <= _LONGEST_RUN:
            for k in range(start, stop):
                # A lone sharp frame differs from its neighbours too, but fits nowhere else.
                distance = np.abs(looks - looks[k]).mean(axis=1)
                away = np.abs(np.arange(len(looks)) - k)
                beside = distance[[n for n in (start - 1, stop) if 0 <= n < len(looks)]].min()
                if distance[away > 4].min() < beside / 3:
                    found.append(k)
    return found
