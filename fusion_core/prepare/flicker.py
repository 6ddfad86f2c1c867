"""Lamp flicker: brightness that jumps from frame to frame."""

import numpy as np

_REACH = 15  # frames either side that define the steady brightness
_STEADY = 0.001


def flicker_gains(brightness: np.ndarray) -> np.ndarray:
    """A factor for each frame. Slow changes stay: defocus itself causes those."""
    means = np.asarray(brightness)
    gains = np.ones(len(means), np.float32)
    if len(means) < 5 or means.min() <= 0:
        return gains
    level = np.log(means)
    bend = np.abs(np.diff(level, 2))
    if np.median(bend) < _STEADY and bend.max() < 20 * _STEADY:
        return gains
    for k in range(len(means)):
        near = np.arange(max(k - _REACH, 0), min(k + _REACH + 1, len(means)))
        off = np.abs(level[near] - np.median(level[near]))
        near = near[off <= 5 * np.median(off) + _STEADY]  # a flash or a drop-out is no evidence
        gains[k] = np.exp(np.polyfit(near - k, level[near], 1)[1] - level[k])
    return gains.clip(0.25, 4)
