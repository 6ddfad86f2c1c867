"""The sensor's noise, from what changes between neighbouring frames."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.model.region import Region
from fusion_core.parallel import all_in_parallel
from fusion_core.prepare.frames import PreparedFrames

_BLOCK = 16  # pixels a side: enough for a variance within about 15 %, and often free of detail
_FINEST = np.array([1, -2, 1], np.float32) / np.sqrt(6)  # optics pass almost nothing this fine
# So many pairs of frames, and strips across each, give some thousand blocks at any size.
_PAIRS, _STRIPS, _WIDEST_STRIP = 8, 5, 2048
_LEAST_VARIANCE = 1e-12  # so that it can be divided by
_ROUNDING_RATIO = 2.5  # below this, rounding the result puts back what a filter takes out
_SHARP_RATIO = 2  # a change this much above the blurred frame's detail is the other's focus
_LEAST_USABLE_SHARE = 0.25  # of the blocks; with more of them clipped or blank, there is no noise
# Detail can only add variance, so the fit starts low and drops the blocks above these ratios to it.
_START_QUANTILE, _INLIER_RATIO_SCHEDULE = 0.3, (2.5, 2, 1.7, 1.7)
_CLIPPED_RATIO = 1 / 3  # a block this much quieter than expected is partly clipped
_FEWEST_INLIERS = 8  # for two unknowns
_RCOND = 1e-3  # an evenly bright picture cannot tell the floor from the slope


class Noise(NamedTuple):
    """The variance of one channel is `floor + slope * grey`, on the scale 0..1."""

    floor: float
    slope: float

    def variance(self, grey: np.ndarray) -> np.ndarray:
        return np.maximum(self.floor + self.slope * grey, _LEAST_VARIANCE, dtype=np.float32)


def measure_noise(frames: PreparedFrames) -> list[Noise]:
    """One for each channel."""
    still = replace(frames, motion=None)  # resampling would smooth the noise
    rows, columns = frames.shape[:2]
    tops = np.unique(np.linspace(0, rows - _BLOCK, _STRIPS).astype(int))
    strip = Region(0, 0, _BLOCK, min(columns, _WIDEST_STRIP) // _BLOCK * _BLOCK)
    along_row = np.full(_BLOCK, 1 / _BLOCK, np.float32)  # `mean` is slow across channels

    def block_means(values: np.ndarray) -> np.ndarray:
        """An array (block, channel)."""
        rows = values.reshape(len(tops), _BLOCK, -1)[:, 1:-1].mean(axis=1)
        return along_row @ rows.reshape(len(tops) * strip.right // _BLOCK, _BLOCK, -1)

    def measure(index: int) -> list[np.ndarray]:
        # One strip below the other; the filter mixes only their outer rows, which do not count.
        pair = [
            np.vstack([still.read(k, strip.shifted(top, 0)) for top in tops])
            for k in (index, index + 1)
        ]
        fine = [cv2.sepFilter2D(one, -1, _FINEST, _FINEST) for one in pair]
        maps = pair[0], (fine[0] - fine[1]) ** 2 / 2, fine[0] ** 2, fine[1] ** 2
        return [block_means(each) for each in maps]

    firsts = np.unique(np.linspace(0, len(frames) - 2, _PAIRS).astype(int)).tolist()
    channels = np.concatenate(all_in_parallel(measure, firsts), axis=1).transpose(2, 0, 1)
    return [_fit_poisson_gaussian(*channel) for channel in channels]


def is_only_rounding(noise: list[Noise], frames: PreparedFrames) -> bool:
    """Whether so little is left, as after JPEG, that rounding the result would undo any gain."""
    rounding = (frames.levels.white - frames.levels.black) ** -2 / 12
    at_mid_grey = max(channel.floor + channel.slope / 2 for channel in noise)
    return frames.stack.dtype.kind != "f" and at_mid_grey < _ROUNDING_RATIO * rounding


def _fit_poisson_gaussian(
    grey: np.ndarray, change: np.ndarray, first: np.ndarray, second: np.ndarray
) -> Noise:
    """From the mean of each block, and the variance of its change and of its finest details."""
    # Where one frame of the two is sharp, the other shows the noise better than their difference.
    blurred = np.minimum(first, second)
    variance = np.where(change > _SHARP_RATIO * blurred, blurred, change)
    usable = variance > 0  # not clipped
    if usable.mean() < _LEAST_USABLE_SHARE:
        return Noise(0, 0)
    grey, variance = grey[usable], variance[usable]
    noise = Noise(float(np.quantile(variance, _START_QUANTILE)), 0)
    for ratio in _INLIER_RATIO_SCHEDULE:
        expected = noise.variance(grey)
        inliers = (variance < ratio * expected) & (variance > _CLIPPED_RATIO * expected)
        if inliers.sum() < _FEWEST_INLIERS:
            break
        terms = np.column_stack([np.ones_like(grey), grey])[inliers] / expected[inliers, None]
        floor, slope = np.linalg.lstsq(terms, (variance / expected)[inliers], rcond=_RCOND)[0]
        if floor < 0:
            floor, slope = 0, np.mean(variance[inliers]) / np.mean(grey[inliers])
        elif slope < 0:
            floor, slope = np.mean(variance[inliers]), 0
        noise = Noise(float(floor), float(slope))
    return noise
