"""The heights of a fused stack, as roughness needs them, and how far they may be wrong.

These are maps of cells, since the pixels between those are only interpolated.
"""

import numpy as np

from fusion_core.analysis.roughness.noise import POWER_CELLS, excess_from_noise
from fusion_core.imaging.grid import CELL_PX
from fusion_core.imaging.inpaint import inpaint
from fusion_core.imaging.smoothing import blur, weighted_mean
from fusion_core.model.result import Result

CELLS = np.s_[::CELL_PX, ::CELL_PX]
# The factors were fitted to rendered scenes; docs/roughness.md has the outcome.
RESOLUTION_PX = 18  # the focus window blurs the heights like a Gaussian filter of this cut-off
_LOST_SHAPE = 2.2  # how much true shape smoothing may have taken, in uncertainties
_ERROR = 1.3  # of the heights with their detail, in uncertainties of the smoothed ones
_ERROR_CELLS = (0.75, 2.5, 8)  # sigmas: equal parts of its variance are shared over these


def with_detail(result: Result) -> np.ndarray:
    """The heights, with as much of what smoothing took away as can be true shape.

    Smoothed heights have the least error but too little roughness. Raw ones have too much, by their
    noise. Grooves make noise in longer waves too, which shows as smoothing having taken more than
    the uncertainty allows for.
    """
    height = result.height[CELLS]
    if result.raw_height is None or result.uncertainty is None:
        return height
    taken, allowed = result.raw_height[CELLS] - height, _LOST_SHAPE * result.uncertainty[CELLS]
    known = np.isfinite(taken + allowed).astype(np.float32)
    taken_power, allowed_power = (
        weighted_mean(np.square(np.nan_to_num(each)), known, POWER_CELLS)
        for each in (taken, allowed)
    )
    share = np.minimum(allowed_power / (taken_power + np.float32(1e-12)), 1)
    smooth, taken = inpaint(height, np.isfinite(height)), np.nan_to_num(taken)
    return height + share * known * (taken - excess_from_noise(smooth + taken, smooth, known))


def likely_errors(uncertainty: np.ndarray, count: int) -> list[np.ndarray]:
    """Random maps like the heights' error. They are the same every time."""
    random, cells = np.random.default_rng(0), _ERROR * uncertainty[CELLS]

    def noise(sigma: float) -> np.ndarray:
        smooth = blur(np.asarray(random.normal(size=cells.shape), np.float32), sigma)
        return smooth / np.sqrt(len(_ERROR_CELLS) * np.square(smooth).mean())

    return [cells * sum(map(noise, _ERROR_CELLS)) for _ in range(count)]
