"""Lamp flicker: brightness that jumps from frame to frame."""

import numpy as np

_REACH = 15  # frames either side; their line averages the flicker down to a fifth
_FEWEST_FRAMES = 5  # in fewer, a trend cannot be told from flicker
_STEADY = 0.001  # of the brightness: a quarter of a grey level in 8 bits
_LONE_JUMP = 0.02  # of the brightness; one such jump shows, though all other frames are steady
_OUTLIER_DEVIATIONS = 5  # median deviations, or 3.4 standard ones: a flash or a drop-out
_LARGEST_GAIN = 4  # a frame that needs more holds mostly noise


def flicker_gains(brightness: np.ndarray) -> np.ndarray:
    """A factor for each frame. Slow changes stay: defocus itself causes those."""
    means = np.asarray(brightness)
    gains = np.ones(len(means), np.float32)
    if len(means) < _FEWEST_FRAMES or means.min() <= 0:
        return gains
    level = np.log(means)
    curvature = np.abs(np.diff(level, 2))
    if np.median(curvature) < _STEADY and curvature.max() < _LONE_JUMP:
        return gains
    for k in range(len(means)):
        near = np.arange(max(k - _REACH, 0), min(k + _REACH + 1, len(means)))
        deviation = np.abs(level[near] - np.median(level[near]))
        near = near[deviation <= _OUTLIER_DEVIATIONS * np.median(deviation) + _STEADY]
        gains[k] = np.exp(np.polyfit(near - k, level[near], 1)[1] - level[k])
    return gains.clip(1 / _LARGEST_GAIN, _LARGEST_GAIN)
