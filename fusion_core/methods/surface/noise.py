"""The sensor's noise, from what changes between neighbouring frames."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.model.region import Region
from fusion_core.prepare.frames import PreparedFrames

_BLOCK = 16
_FINEST = np.array([1, -2, 1], np.float32) / np.sqrt(6)  # optics pass almost nothing this fine


class Noise(NamedTuple):
    """The variance of one channel is `floor + slope * grey`, on the scale 0..1."""

    floor: float
    slope: float

    def variance(self, grey: np.ndarray) -> np.ndarray:
        return np.maximum(self.floor + self.slope * grey, 1e-12, dtype=np.float32)


def measure_noise(frames: PreparedFrames) -> list[Noise]:
    """One for each channel."""
    still = replace(frames, motion=None)  # resampling would smooth the noise
    rows, columns = frames.shape[:2]
    blocks = []
    for index in np.unique(np.linspace(0, len(frames) - 2, 8).astype(int)):
        for top in np.unique(np.linspace(0, rows - _BLOCK, 5).astype(int)):
            strip = Region(top, 0, top + _BLOCK, min(columns, 2048) // _BLOCK * _BLOCK)
            pair = [still.read(k, strip) for k in (index, index + 1)]
            fine = [cv2.sepFilter2D(one, -1, _FINEST, _FINEST) for one in pair]
            maps = pair[0], (fine[0] - fine[1]) ** 2 / 2, fine[0] ** 2, fine[1] ** 2
            tiled = np.reshape(maps, (4, _BLOCK, strip.right // _BLOCK, _BLOCK, -1))
            blocks.append(tiled[:, 1:-1].mean(axis=(1, 3)))
    return [_steady(*channel) for channel in np.concatenate(blocks, axis=1).transpose(2, 0, 1)]


def is_only_rounding(noise: list[Noise], frames: PreparedFrames) -> bool:
    """Whether so little is left, as after JPEG, that rounding the result would undo any gain."""
    rounding = (frames.levels.white - frames.levels.black) ** -2 / 12
    most = max(channel.floor + channel.slope / 2 for channel in noise)
    return frames.stack.dtype.kind != "f" and most < 2.5 * rounding


def _steady(grey: np.ndarray, change: np.ndarray, first: np.ndarray, second: np.ndarray) -> Noise:
    # Where one frame of the two is sharp, the other shows the noise better than their difference.
    blurred = np.minimum(first, second)
    variance = np.where(change > 2 * blurred, blurred, change)
    usable = variance > 0  # not clipped
    if usable.sum() < len(usable) / 4:
        return Noise(0, 0)
    grey, variance = grey[usable], variance[usable]
    noise = Noise(float(np.quantile(variance, 0.3)), 0)
    for most in (2.5, 2, 1.7, 1.7):  # fit from below, since detail can only add variance
        expected = noise.variance(grey)
        quiet = (variance < most * expected) & (variance > expected / 3)
        if quiet.sum() < 8:
            break
        terms = np.column_stack([np.ones_like(grey), grey])[quiet] / expected[quiet, None]
        floor, slope = np.linalg.lstsq(terms, (variance / expected)[quiet], rcond=1e-3)[0]
        if floor < 0:
            floor, slope = 0, np.mean(variance[quiet]) / np.mean(grey[quiet])
        elif slope < 0:
            floor, slope = np.mean(variance[quiet]), 0
        noise = Noise(float(floor), float(slope))
    return noise
