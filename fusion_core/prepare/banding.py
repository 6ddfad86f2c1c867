"""Bands of brightness that a dimmed LED and a rolling shutter put across the rows.

They are alike in all columns, and lie elsewhere in each frame. A specimen's own stripes change
smoothly with focus, and only near it.
"""

from itertools import islice

import cv2
import numpy as np

from fusion_core.imaging.planes import Planes

_BLOCKS = 8  # across a frame; their median ignores an edge of the specimen in a few
_COLUMNS = 16  # that stand for each block
_ROW_SIGMA = 1.5  # half-size rows; an exposure spans several rows, so no band is sharper
_TESTED_FRAMES, _MAJORITY = 7, 4  # which outvotes the three that may be near a focus
_LEAST_AMPLITUDE = 0.005  # of the brightness; weaker bands move a height by under 0.01 slices
_AGREEMENT = 2  # the bands over the blocks' differences from them
# The second difference along Z over the first. Random phases give √3, a smooth change under 1.
_JUMPY = 1.2
_REACH = 15  # frames to either side, whose mean keeps a fifth of the bands' amplitude


def band_gains(halves: Planes, rows: int) -> np.ndarray | None:
    """A factor for each of the `rows` of each frame; None if there are no bands."""
    if len(halves) <= _TESTED_FRAMES:
        return None
    tested = np.linspace(1, len(halves) - 2, _TESTED_FRAMES).astype(int).tolist()
    clear = (index for index in tested if not _is_banded(halves, index))
    if len(list(islice(clear, _MAJORITY))) == _MAJORITY:
        return None
    profiles = np.array([_log_profile(half) for half in halves])
    gains = np.empty((len(halves), rows), np.float32)
    for index, profile in enumerate(profiles):
        steady = profiles[max(index - _REACH, 0) : index + _REACH + 1].mean(axis=0)
        excess = np.median(profile - steady, axis=1)
        excess += excess - _along_rows(excess[:, None])[:, 0]  # what smoothing took from the bands
        gains[index] = np.exp(-np.interp(np.arange(rows) / 2, np.arange(len(excess)), excess))
    return gains


def _is_banded(halves: Planes, index: int) -> bool:
    before, own, after = (_log_profile(halves[index + offset]) for offset in (-1, 0, 1))
    jump = before - 2 * own + after
    common = np.median(jump, axis=1, keepdims=True)
    disagreement = np.median(np.abs(jump - common))
    steps = [np.median(step, axis=1).std() for step in (own - before, after - own)]
    least = max(_LEAST_AMPLITUDE, _AGREEMENT * disagreement, _JUMPY * np.mean(steps))
    return bool(common.std() > least)


def _along_rows(profile: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(profile, (1, 0), 0, sigmaY=_ROW_SIGMA)


def _log_profile(half: np.ndarray) -> np.ndarray:
    """The log brightness (row, block), less each block's mean, which flicker changes."""
    sample = cv2.resize(half, (_BLOCKS * _COLUMNS, len(half)), interpolation=cv2.INTER_NEAREST)
    means = sample.reshape(len(half), _BLOCKS, _COLUMNS).mean(axis=2, dtype=np.float32)
    means = _along_rows(means)
    # Black rows show no bands, and their logarithm is all noise.
    profile = np.log(np.maximum(means, max(float(means.mean()) / 10, 1e-30)))
    return profile - profile.mean(axis=0)
