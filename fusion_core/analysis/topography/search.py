"""The surfaces in a field that might be its level.

This is RANSAC (Fischler and Bolles, 1981) with a truncated quadratic score, run again on the points
that each surface leaves over. The draws are seeded, so the answer repeats.
"""

from collections.abc import Iterator

import numpy as np

from fusion_core.analysis.topography.fitting import Fit, closeness, least_squares, refined
from fusion_core.analysis.topography.form import CURVED, PLANE, ROUNDED, WARPED
from fusion_core.analysis.topography.samples import Samples

# With half of the field pitted, 23 of these trials draw all 7 points of a curve off the pits.
TRIALS = 3000
SCORING_POINTS = 600  # they give a share of the field to within 0.02, one standard error
MOST_SURFACES = 4  # the largest ones; a fifth could hardly hold enough of the field
MIN_LEFT_OVER = 0.1  # share of the field; less holds no surface that could be the level
MIN_POINTS_PER_TERM = 10  # a guard against fitting the noise
MIN_ROUND_SAG_STEPS = 3  # a flatter arc is a parabola to well within a step


def surfaces(samples: Samples, count: int, band: float) -> Iterator[Fit]:
    """Forms of `count` terms that many points lie on, the largest first."""
    left = samples.measured
    rng = np.random.default_rng(0)
    for _ in range(MOST_SURFACES):
        if left.mean() < MIN_LEFT_OVER or left.sum() < MIN_POINTS_PER_TERM * count:
            return
        terms, height = samples.terms[left][:, :count], samples.height[left]
        start = _best_trial(terms, height, band, rng)
        left[left] = np.abs(height - terms @ start) > band
        if fit := refined(samples, start, band):
            left &= ~fit.inliers
            yield fit


def refinements(curved: Fit) -> Iterator[Fit]:
    """A second-order form with more terms, lest what it misses pass for pits.

    A wire's flanks fall away faster than a parabola, and a sheet may be warped.
    """
    samples, start = curved.samples, curved.coefficients
    if warped := refined(samples, np.pad(start, (0, WARPED - CURVED)), curved.band):
        yield warped
    is_steep = np.abs(curved.curvatures).max() > MIN_ROUND_SAG_STEPS * samples.step
    rounded = np.pad(start, (0, ROUNDED - CURVED))
    if is_steep and (circle := refined(samples, rounded, curved.band, parabola=start)):
        yield circle


def _best_trial(
    terms: np.ndarray, height: np.ndarray, band: float, rng: np.random.Generator
) -> np.ndarray:
    """Of forms through random points, the one that most points are close to."""
    count = terms.shape[1]
    trials = TRIALS // 4 if count == PLANE else TRIALS  # three points agree far more often
    drawn = rng.integers(len(height), size=(trials, count if count == PLANE else count + 1))
    forms = least_squares(terms[drawn], height[drawn])
    scoring = rng.integers(len(height), size=SCORING_POINTS)
    levels = forms.astype(np.float32) @ terms[scoring].T.astype(np.float32)
    levels -= height[scoring].astype(np.float32)
    return forms[closeness(levels, band).sum(axis=1).argmax()]
