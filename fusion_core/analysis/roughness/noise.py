"""Lessening the raw heights' noise, which would count as roughness, and keeping their shape.

The focus window passes hardly any true shape in the finest waves, so those show the noise. The
noise is white but for that window, which gives its power in the longer waves too.
"""

from functools import cache
from itertools import pairwise

import numpy as np

from fusion_core.imaging.smoothing import blur, weighted_mean

POWER_CELLS = 6  # the sigma over which a power is taken as even
_BAND_CELLS = (
    0.6,
    1.2,
    2.4,
)  # sigmas that part the octaves; in longer waves noise has little power
# White noise under a Gaussian of this sigma has the spectrum of the difference between two stacks
# of one surface.
_NOISE_CELLS = 0.55


def excess_from_noise(raw: np.ndarray, smooth: np.ndarray, known: np.ndarray) -> np.ndarray:
    """What to take from `raw`: each octave is scaled to its local power less the noise's.

    These are maps of cells without gaps; `known` is 1 where `raw` was measured, and else 0. The
    finest octave stays, since the resolution counts on it, so about half of the noise's power does.
    """
    finest = raw - smooth - blur(raw - smooth, _BAND_CELLS[0])
    noise = weighted_mean(np.square(finest), known, POWER_CELLS)
    excess = np.zeros_like(raw)
    for band, ratio in zip(_octaves(raw)[1:], _noise_ratios(), strict=True):
        power = weighted_mean(np.square(band), known, POWER_CELLS) + np.float32(1e-12)
        excess += band * (1 - np.sqrt(np.maximum(1 - ratio * noise / power, 0)))
    return excess


def _octaves(cells: np.ndarray) -> list[np.ndarray]:
    """From fine to coarse."""
    blurred = [cells, *(blur(cells, sigma) for sigma in _BAND_CELLS)]
    return [finer - coarser for finer, coarser in pairwise(blurred)]


@cache
def _noise_ratios() -> list[float]:
    """The noise's power in each further octave, over that in the finest."""
    impulse = np.pad(np.ones((1, 1), np.float32), 16)  # it has the spectrum of white noise
    finest, *others = (np.square(band).sum() for band in _octaves(blur(impulse, _NOISE_CELLS)))
    return [float(power / finest) for power in others]
