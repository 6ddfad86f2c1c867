"""Whether the scatter about a form may be pits that have run together."""

import numpy as np

from fusion_core.analysis.topography.doubts.layout import Layout
from fusion_core.analysis.topography.filtering import RIM_BLUR_PX
from fusion_core.analysis.topography.fitting import differences, robust_sigma
from fusion_core.imaging.morphology import erode

MIN_RELIEF_STEPS = 1 / 3  # with more scatter, the band would hide pits that are a step deep
DEEP_RELIEF_STEPS = 0.6  # with more, one point in twenty lies a step below the form
MIN_RELIEF_NOISES = 1.2  # less scatter is the heights' own error
WAVINESS_LAGS_PER_SIDE = 16  # hills and valleys are wider than this fraction of the field
# Unrelated heights differ by 1.41 sigma; by this much, they have a correlation of 0.68.
MAX_RELATED_DIFFERENCE_SIGMAS = 0.8
MIN_RIDGE_SKEWNESS = 0.5  # of the curvature: 0 for random roughness
# Of the heights within the band, where normal scatter has 0 and 2.83.
MAX_SKEWNESS, MIN_KURTOSIS = 0.2, 2.55


def is_uneven(layout: Layout, shape_is_given: bool) -> bool:
    """Whether the band is wide because of hollows that may be pits, rather than fine roughness."""
    fit, samples = layout.fit, layout.fit.samples
    if fit.sigma < max(MIN_RELIEF_STEPS * samples.step, MIN_RELIEF_NOISES * samples.noise):
        return False
    residuals = np.where(fit.reference, fit.residuals, np.nan)
    if _are_related(residuals, max(min(residuals.shape) // WAVINESS_LAGS_PER_SIDE, 1), fit.sigma):
        return True
    lag = samples.points_in(RIM_BLUR_PX / 2)
    if _ridge_skewness(residuals, lag) > MIN_RIDGE_SKEWNESS:
        return True
    if fit.sigma <= DEEP_RELIEF_STEPS * samples.step or layout.has_pits or shape_is_given:
        return False
    # Where the range cuts the surface short, so wide a band would hide a pit that leaves it.
    below_range = samples.beyond & np.isnan(samples.at_least)
    return bool(erode(below_range, lag).any()) or not _is_normal(fit.residuals[fit.reference])


def _is_normal(residuals: np.ndarray) -> bool:
    """As random roughness is. Small pits all over leave a tail of ridges, or two levels."""
    scores = (residuals - residuals.mean()) / residuals.std()
    return bool(abs(np.mean(scores**3)) < MAX_SKEWNESS and np.mean(scores**4) > MIN_KURTOSIS)


def _are_related(residuals: np.ndarray, lag: int, sigma: float) -> bool:
    """Whether points `lag` apart have much the same height."""
    scatter = robust_sigma(np.concatenate(differences(residuals, lag)))
    return scatter < MAX_RELATED_DIFFERENCE_SIGMAS * sigma


def _ridge_skewness(residuals: np.ndarray, lag: int) -> float:
    """Pits that run together have round floors and sharp ridges, which skew the curvature."""
    bulge = np.concatenate(
        [
            (2 * each[lag:-lag] - each[: -2 * lag] - each[2 * lag :]).ravel()
            for each in (residuals, residuals.T)
        ]
    )
    bulge = bulge[~np.isnan(bulge)]
    if not bulge.any():
        return 0.0
    return float(np.mean(bulge**3) / np.mean(bulge**2) ** 1.5)
