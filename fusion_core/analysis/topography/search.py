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
# Points to score on, and trials to keep. A few points weed out most trials, and a thousand give a
# share of the field to within 0.016, one standard error.
ROUNDS = ((60, 150), (1000, 1))
MOST_SURFACES = 4  # the largest ones; a fifth could hardly hold enough of the field
MIN_SHARE = 0.1  # of the field; a smaller surface cannot be the level, even with more terms
MIN_POINTS_PER_TERM = 10  # a guard against fitting the noise
MIN_ROUND_SAG_STEPS = 3  # a flatter arc is a parabola to well within a step


def surfaces(samples: Samples, count: int, band: float) -> Iterator[Fit]:
    """Forms of `count` terms that many points lie on, the largest first."""
    left = samples.measured
    rng = np.random.default_rng(0)
    for _ in range(MOST_SURFACES):
        if left.mean() < MIN_SHARE or left.sum() < MIN_POINTS_PER_TERM * count:
            return
        terms, height = samples.terms[left][:, :count], samples.height[left]
        start = best_trial(terms, height, band, rng)
        left[left] = np.abs(height - terms @ start) > band
        fit = refined(samples, start, band)
        if fit is None or fit.support < MIN_SHARE:
            return  # the next would be smaller still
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


def best_trial(
    terms: np.ndarray, height: np.ndarray, band: float, rng: np.random.Generator
) -> np.ndarray:
    """Of forms through random points, the one that most points are close to."""
    count = terms.shape[1]
    trials = TRIALS // 4 if count == PLANE else TRIALS  # three points agree far more often
    drawn = rng.integers(len(height), size=(trials, count if count == PLANE else count + 1))
    forms = least_squares(terms[drawn], height[drawn])
    for points, kept in ROUNDS:
        scoring = rng.integers(len(height), size=points)
        residuals = (height[scoring] - forms @ terms[scoring].T).astype(np.float32)
        forms = forms[np.argsort(-closeness(residuals, band).sum(axis=1))[:kept]]
    return forms[0]
