"""Which of the fitted forms the heights bear out: no more terms than there is evidence for."""

import math
from collections.abc import Sequence

import numpy as np

from fusion_core.analysis.topography.fitting import Fit, closeness, differences, robust_sigma
from fusion_core.analysis.topography.form import CURVED, PLANE, ROUNDED, WARPED

# The share of the field that must lie on a form. More terms could bend to whatever a part showed.
MIN_SUPPORT = {PLANE: 0.15, CURVED: 0.25, ROUNDED: 0.25, WARPED: 0.5}
SLOPE_LAGS_PER_SIDE = 8  # slopes are taken over this fraction of the field
MAX_SLOPE_SCATTER = 0.97  # about a true curve, as a share of that about a plane
MIN_SHARED = 0.5  # two forms stand for one surface if they share this much of the smaller
MIN_GAIN = 1.05  # more terms always fit a little better, so they must fit this much better
MIN_KEPT = 0.9  # and nearly as well where the simpler form fits


def has_support(fit: Fit) -> bool:
    return fit.support >= MIN_SUPPORT[len(fit.coefficients)]


def follows_slopes(fit: Fit) -> bool:
    """A curve may pass through flat terraces, but only on a true curve do the slopes follow it."""
    if len(fit.coefficients) == PLANE:
        return True
    lag = max(round(fit.samples.side / SLOPE_LAGS_PER_SIDE), 1)

    def slope_scatter(values: np.ndarray) -> float:
        slopes = differences(np.where(fit.inliers, values, np.nan), lag)
        return math.hypot(*(robust_sigma(each - np.median(each)) for each in slopes if each.size))

    return slope_scatter(fit.residuals) < MAX_SLOPE_SCATTER * slope_scatter(fit.samples.height)


def best_for_each_surface(fits: Sequence[Fit]) -> list[Fit]:
    """Those that no other form of the same surface outdoes."""
    return [fit for fit in fits if not any(_outdoes(other, fit) for other in fits)]


def _is_same_surface(first: Fit, second: Fit) -> bool:
    shared = np.count_nonzero(first.inliers & second.inliers) / first.inliers.size
    return bool(shared > MIN_SHARED * min(first.support, second.support))


def _outdoes(first: Fit, second: Fit) -> bool:
    if first is second or not _is_same_surface(first, second):
        return False
    band = min(first.band, second.band)  # or the form with the wider one would hold more points
    ours, theirs = closeness(first.residuals, band), closeness(second.residuals, band)
    extra_terms = len(first.coefficients) - len(second.coefficients)
    if extra_terms == 0:
        return bool(ours.sum() > theirs.sum())
    # A ball or a wire is round, and its parabola errs only at the flanks: any gain will do.
    is_rounding = {len(first.coefficients), len(second.coefficients)} == {CURVED, ROUNDED}
    gain = 1 if is_rounding else MIN_GAIN
    if extra_terms < 0:
        return bool(gain * ours.sum() >= theirs.sum())
    keeps_points = ours[second.inliers].sum() > MIN_KEPT * theirs.sum()
    return bool(keeps_points and ours.sum() > gain * theirs.sum())
