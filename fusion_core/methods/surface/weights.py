"""How much each frame near best focus counts."""

import numpy as np

PHASES = 8  # best focus is rounded to this fraction of a frame; finer steps need more tables
_REACH_WIDTHS = 2.6  # of the focus peak; further frames hold none of the fine detail
_AVERAGE_SIGMAS = (0.25, 0.55)  # of the reach: about the depth of field, and all the frames
_SHORTEST_CROSSOVER = 0.4  # frames; a hard switch would show as a seam
_BEYOND_REACH = 0.6  # frames, so that a phase halfway between two frames reaches alike both ways


def phase_of(sharpest: np.ndarray, count: int) -> np.ndarray:
    phase = sharpest * np.float32(PHASES)
    phase += 0.5
    return phase.clip(0, (count - 1) * PHASES, out=phase).astype(np.uint16)


def nearest_weights(count: int) -> np.ndarray:
    """One picture: the sharpest frame alone."""
    offsets, present = _offsets(count, 0)
    is_nearest = (offsets >= -0.5) & (offsets < 0.5) & present
    return _normalised(is_nearest.astype(float))[None]


def blend_weights(count: int, width: float, most_frames: int) -> np.ndarray:
    """Three pictures: interpolated at best focus, averaged narrowly, and averaged widely.

    `weights[s, p, d]` is what frame `p // PHASES + d - reach` adds to picture s at pixels of
    phase p. The last axis is `2 * reach + 2` long.
    """
    reach = int(np.clip(round(_REACH_WIDTHS * width), 1, most_frames))
    offsets, present = _offsets(count, reach)
    away = np.abs(offsets)
    if width >= 1:  # Catmull-Rom
        near, far = 1.5 * away**3 - 2.5 * away**2 + 1, -0.5 * (away - 1) * (away - 2) ** 2
        focused = np.select([away < 1, away < 2], [near, far])
    else:  # focus changes too fast to interpolate, so cross over only around halfway
        focused = np.clip(0.5 + (0.5 - away) / max(width, _SHORTEST_CROSSOVER), 0, 1)
    averages = [np.exp(-0.5 * (away / (share * reach)) ** 2) for share in _AVERAGE_SIGMAS]
    used = present & (away < reach + _BEYOND_REACH)
    return _normalised(np.where(used, [focused, *averages], 0))


def _offsets(count: int, reach: int) -> tuple[np.ndarray, np.ndarray]:
    phases = np.arange((count - 1) * PHASES + 1)[:, None]
    frames = phases // PHASES + np.arange(-reach, reach + 2)
    return frames - phases / PHASES, (frames >= 0) & (frames < count)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)
