"""Bands of brightness that a dimmed LED and a rolling shutter put across the rows.

They are alike in all columns, and either jump about or roll steadily through the frames. A
specimen's own stripes change smoothly with focus, and only near it.
"""

from collections.abc import Callable
from functools import cache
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
_SLOWEST_ROLL = 0.025  # periods a frame; slower bands move a height by under 0.1 slices
_PURE = 0.6  # of the change's energy, at one frequency; a square wave has 0.8, and grooves far less
_STEADY = 0.9  # the correlation of each change with the next; defocus fades a specimen's stripes
_EVEN = 0.8  # likewise: the weakest change over the strongest
_REACH = 15  # frames to either side, whose mean keeps a fifth of the bands' amplitude


def band_gains(halves: Planes, rows: int) -> np.ndarray | None:
    """A factor for each of the `rows` of each frame; None if there are no bands."""
    if len(halves) <= _TESTED_FRAMES:
        return None
    profile_of = cache(lambda index: _log_profile(halves[index]))
    if not (_jumps(profile_of, len(halves)) or _rolls(profile_of, len(halves))):
        return None
    profiles = np.array([profile_of(index) for index in range(len(halves))])
    gains = np.empty((len(halves), rows), np.float32)
    for index, profile in enumerate(profiles):
        steady = profiles[max(index - _REACH, 0) : index + _REACH + 1].mean(axis=0)
        excess = np.median(profile - steady, axis=1)
        excess += excess - _along_rows(excess[:, None])[:, 0]  # what smoothing took from the bands
        gains[index] = np.exp(-np.interp(np.arange(rows) / 2, np.arange(len(excess)), excess))
    return gains


def _jumps(profile_of: Callable[[int], np.ndarray], count: int) -> bool:
    def is_banded(index: int) -> bool:
        before, own, after = (profile_of(index + offset) for offset in (-1, 0, 1))
        jump = _amplitude(before - 2 * own + after)
        if jump <= _LEAST_AMPLITUDE:
            return False
        steps = [np.median(step, axis=1).std() for step in (own - before, after - own)]
        return bool(jump > _JUMPY * np.mean(steps))

    return _in_most_frames(is_banded, count)


def _rolls(profile_of: Callable[[int], np.ndarray], count: int) -> bool:
    """Whether one wave runs along the rows, as strongly and as fast in every frame."""

    def change(index: int) -> np.ndarray:
        return profile_of(index) - profile_of(index - 1)

    if not _in_most_frames(lambda index: _amplitude(change(index)) > 0, count):
        return False
    changes = np.median([change(index) for index in range(1, count)], axis=2)
    spectra = np.fft.rfft(changes * np.hanning(changes.shape[1]))
    power = np.median(np.abs(spectra) ** 2, axis=0)
    peak = int(power.argmax())
    if power[max(peak - 1, 0) : peak + 2].sum() < _PURE * power.sum():
        return False
    wave = spectra[:, peak]
    norms = np.linalg.norm(wave[:-1]) * np.linalg.norm(wave[1:])
    turn = np.vdot(wave[:-1], wave[1:]) / (norms + 1e-30)
    weak, strong = np.quantile(np.abs(wave), (0.25, 0.75))
    is_steady = abs(turn) > _STEADY and weak > _EVEN * strong
    return bool(is_steady and abs(np.angle(turn)) > 2 * np.pi * _SLOWEST_ROLL)


def _in_most_frames(holds: Callable[[int], bool], count: int) -> bool:
    tested = np.linspace(1, count - 2, _TESTED_FRAMES).astype(int).tolist()
    failing = (index for index in tested if not holds(index))
    return len(list(islice(failing, _MAJORITY))) < _MAJORITY


def _amplitude(change: np.ndarray) -> float:
    """Of what the blocks of a change (row, block) have in common; 0 if they disagree."""
    common = np.median(change, axis=1, keepdims=True)
    amplitude = float(common.std())
    return amplitude if amplitude > _AGREEMENT * np.median(np.abs(change - common)) else 0.0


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
