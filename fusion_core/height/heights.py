"""Which peaks to believe, and a wider look where none can be."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.curves import Curves
from fusion_core.height.peaks import Peaks, PeakTracker
from fusion_core.imaging.cells import local_planes, spread, square, without_specks
from fusion_core.model.progress import Progress

_LEAST_PROMINENCE = 0.1  # however wide the window: noise itself changes with brightness
_WIDER_LEVELS = 4
_UNEVEN = 0.25  # focus widths


class Heights(NamedTuple):
    position: np.ndarray
    strength: np.ndarray  # prominence over what it takes to be believed; 0 where there is no peak


def believed(peaks: Peaks, curves: Curves) -> np.ndarray:
    """Where a cell's own peak stands out of the noise, and is not another cell's light."""
    clear = peaks.prominence > curves.least_prominence
    outshone = _outshone(peaks, curves.tolerance)
    known = without_specks(clear) & ~outshone
    # On a steep wall peaks are blunt. Between clear ones that agree with it, a blunt one will do.
    between = cv2.morphologyEx(known.view(np.uint8), cv2.MORPH_CLOSE, square(2)).view(bool)
    agrees = np.abs(peaks.position - cv2.medianBlur(peaks.position, 5)) < curves.tolerance / 2
    return known | (between & agrees & (peaks.prominence > curves.least_prominence / 2) & ~outshone)


def _outshone(peaks: Peaks, tolerance: float) -> np.ndarray:
    """A strong edge, once blurred, makes a peak beside it at the wrong height."""
    energy = np.exp(peaks.top - peaks.top.max()) + np.float32(1e-20)
    around = cv2.GaussianBlur(energy, (0, 0), 3)
    theirs = cv2.GaussianBlur(energy * peaks.position, (0, 0), 3) / around
    return (energy < around / 6) & (np.abs(peaks.position - theirs) > tolerance)


def widen(
    curves: Curves, peaks: Peaks, known: np.ndarray, faded: np.ndarray, progress: Progress
) -> Heights:
    """Pool the cells without a peak among themselves, in the smallest window that shows one.

    The others stay out of the pool, or a hole would inherit the height of its rim.
    So do the `faded`, whose peak belongs to another level.
    """
    least = curves.least_prominence
    weak = ~cv2.morphologyEx(known.view(np.uint8), cv2.MORPH_OPEN, square(1)).view(bool)
    known = known & ~faded
    position, strength = peaks.position.copy(), np.where(known, peaks.prominence / least, 0)
    fading = cv2.erode(faded.view(np.uint8), square(1)).view(bool)  # and going on, unseen
    pool = (~spread(~weak, 1) & ~spread(fading, 6)).astype(np.float32)
    if np.mean(pool) < 0.001:
        return Heights(position, strength)
    shares = _pyramid(pool)
    scales = [1 / np.maximum(share, 1e-3) for share in shares]
    trackers = [PeakTracker(curves, share.shape) for share in shares]
    for plane in curves.planes(progress):
        for tracker, pooled, scale in zip(trackers, _pyramid(plane * pool), scales, strict=True):
            tracker.add(pooled * scale)
    for level, (tracker, share) in enumerate(zip(trackers, shares, strict=True), 1):
        wide = tracker.peaks(strict=True)
        # Each level averages about four times as many cells as the one before.
        needed = least / np.sqrt(np.maximum(share * (1 + (4**level - 1) * 0.85), 1))
        sure = wide.prominence / np.maximum(needed, _LEAST_PROMINENCE) * (share > 0.1)
        good = (sure > 1).astype(np.float32)
        weight = _enlarged(good, level, pool.shape)
        found = (strength == 0) & (weight > 0.6)
        mean = _enlarged(wide.position * good, level, pool.shape) / np.maximum(weight, 1e-3)
        position[found] = mean[found]
        strength[found] = 1 / (1 + level)
    return _where_even(Heights(position, strength), known, pool, curves.tolerance)


def _where_even(heights: Heights, known: np.ndarray, pool: np.ndarray, tolerance: float) -> Heights:
    """A wide window gives a cell's height only where the surface around it is close to a plane."""
    position, strength = heights
    weight = np.where(known, np.minimum(strength, 3), strength * (pool + 0.05))
    fitted, missed = local_planes(position, weight, 2.5)
    even = (missed < _UNEVEN * tolerance) & (np.abs(fitted - position) < 2 * _UNEVEN * tolerance)
    return Heights(np.where(known, position, fitted.astype(np.float32)), strength * (known | even))


def _pyramid(plane: np.ndarray) -> list[np.ndarray]:
    levels = [cv2.GaussianBlur(cv2.pyrDown(plane), (3, 3), 0.5)]
    while len(levels) < _WIDER_LEVELS:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def _enlarged(plane: np.ndarray, level: int, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.warpAffine(
        plane,
        np.eye(2, 3) / 2**level,
        shape[::-1],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
