"""The form of an area that the user has painted as undamaged."""

from dataclasses import replace

import numpy as np

from fusion_core.analysis.topography.doubts import NoFlatSurface
from fusion_core.analysis.topography.fitting import RIDGE, Fit, band_of, refined, robust_sigma
from fusion_core.analysis.topography.form import CURVED, PLANE, ROUNDED
from fusion_core.analysis.topography.samples import Samples
from fusion_core.analysis.topography.search import best_trial, refinements

# More terms must cut the scatter to this share. A few dabs of paint hold too few independent
# heights for the finer tests of evidence.py.
MAX_SCATTER_LEFT = 0.5
# How many times an error in the painted heights may grow across the field. One round dab that is
# a fifth of the field wide just passes.
MAX_MAGNIFICATION = 30
MIN_ON_FORM = 2 / 3  # share of the paint; the brush may have strayed into pits with the rest


def painted_surface(painted: np.ndarray, samples: Samples) -> Fit:
    """A plane, or a curve if the paint clearly lies on one. `painted` is a mask of the grid."""
    height = np.where(painted, samples.height, np.nan)
    chosen = replace(samples, height=height)
    fit = _fitted(chosen, PLANE)
    if fit is None:
        raise NoFlatSurface("Too little of the painted area has heights.")
    if curved := _fitted(chosen, CURVED):
        finer = [each for each in refinements(curved) if _magnification(each) < MAX_MAGNIFICATION]
        for other in (curved, *finer):
            is_rounding = fit is curved and len(other.coefficients) == ROUNDED
            if _scatter(other) < _scatter(fit) * (1 if is_rounding else MAX_SCATTER_LEFT):
                fit = other
    if fit.inliers[chosen.measured].mean() < MIN_ON_FORM:
        raise NoFlatSurface("The painted area lies on more than one surface.")
    if _magnification(fit) > MAX_MAGNIFICATION:
        raise NoFlatSurface("The painted area is too small or narrow to level the whole field.")
    return replace(fit, samples=samples)


def _fitted(chosen: Samples, count: int) -> Fit | None:
    measured, band = chosen.measured, band_of(0, chosen.step)
    if not measured.any():
        return None
    terms, height = chosen.terms[measured][:, :count], chosen.height[measured]
    return refined(chosen, best_trial(terms, height, band, np.random.default_rng(0)), band)


def _scatter(fit: Fit) -> float:
    """Of all the paint, though never less than the heights' own noise."""
    residuals = fit.residuals[fit.samples.measured]
    return max(robust_sigma(residuals), fit.samples.noise)


def _magnification(fit: Fit) -> float:
    """The root of the greatest leverage in the field. The rounding terms are left out."""
    terms = fit.samples.terms[..., : len(fit.coefficients) if fit.parabola is None else CURVED]
    design = terms[fit.reference]
    moments = design.T @ design / len(design) + RIDGE * np.eye(design.shape[1])
    return float(np.sqrt(((terms @ np.linalg.inv(moments)) * terms).sum(axis=-1).max()))
