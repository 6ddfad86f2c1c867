"""A form fitted to the samples, and which of them lie on it, above it and below it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fusion_core.analysis.topography.filtering import RIM_BLUR_PX
from fusion_core.analysis.topography.form import CURVED, NEXT_ORDER, PLANE, WARPED, Form, terms_at
from fusion_core.analysis.topography.level_uncertainty import level_uncertainty
from fusion_core.analysis.topography.samples import Samples
from fusion_core.imaging.morphology import dilate
from fusion_core.imaging.statistics import SIGMA_PER_MAD

BAND_SIGMAS = 3  # a point this close to the form lies on it, as 99.7 % of normal scatter does
FINEST_BAND_STEPS = 0.25  # heights are interpolated between frames, and no better than this
MIN_POINTS_PER_TERM = 3  # a guard against fitting the noise
MIN_ROUNDS, MAX_ROUNDS = 3, 10  # of refinement; the second only ends one that does not settle
SETTLED_SHARE = 0.005  # a fit has settled once it gains or loses so few of its points
MIN_CLEAR_SHARE = 1 / 3  # with fewer points clear of rims, those near rims are fitted too
PEAK_QUANTILE = 0.999  # 3.1 sigma of normal scatter
MAX_PEAK_SIGMAS = 5  # normal scatter stays under this, so what is higher is a deposit
MIN_ROUNDNESS = 0.1  # lesser over greater curvature: 0 for a tube, 1 for a sphere
RIDGE = 1e-9  # keeps the equations solvable when the points lie on one line


@dataclass(frozen=True, eq=False)
class Fit:
    samples: Samples
    coefficients: np.ndarray
    level: np.ndarray  # the form's height at each sample
    sigma: float  # the scatter about it
    reference: np.ndarray  # the samples that it was fitted to
    parabola: np.ndarray | None = None  # as a `Form`'s

    @property
    def band(self) -> float:
        return band_of(self.sigma, self.samples.step)

    @property
    def pit_depth(self) -> float:
        """About the least depth that the pit detector counts by default."""
        return max(2 * self.peak_height, self.samples.step)

    @cached_property
    def peak_height(self) -> float:
        unpitted = np.append(self.residuals[self.residuals > -self.band], 0)
        # The lower limit stands in for peaks that the captured range has cut off.
        limits = BAND_SIGMAS * self.sigma, MAX_PEAK_SIGMAS * self.sigma
        return float(np.clip(np.quantile(unpitted, PEAK_QUANTILE), *limits))

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.samples.height - self.level

    @cached_property
    def rise(self) -> np.ndarray:
        return self.samples.at_least - self.level

    @cached_property
    def depth(self) -> np.ndarray:
        return self.level - self.samples.at_most

    @cached_property
    def inliers(self) -> np.ndarray:
        return np.abs(self.residuals) < self.band

    @property
    def support(self) -> float:
        return float(self.inliers.mean())

    @property
    def raised(self) -> np.ndarray:
        return self.rise > max(self.band, self.samples.step)

    @property
    def curvatures(self) -> np.ndarray:
        """The least and the greatest sag over half the field's length; a hollow's is positive."""
        if len(self.coefficients) == PLANE:
            return np.zeros(2)
        xx, xy, yy = self.coefficients[PLANE:CURVED]
        return np.linalg.eigvalsh([[xx, xy / 2], [xy / 2, yy]])

    @property
    def is_bowl(self) -> bool:
        """Hollow every way, like a pit that fills the field; a tube is straight one way."""
        least, greatest = self.curvatures
        return bool(least > max(self.samples.step, MIN_ROUNDNESS * greatest))

    @property
    def is_dome(self) -> bool:
        """Bulging, like a ball or a wire."""
        least, greatest = self.curvatures
        return bool(-least > max(self.pit_depth, greatest / MIN_ROUNDNESS))

    def form(self, shape_is_given: bool) -> Form:
        """Unless the user has given the shape, the specimen may have that of the next order."""
        samples, residuals, count = self.samples, self.residuals, len(self.coefficients)
        unsure = count if shape_is_given else NEXT_ORDER[count]
        terms = _terms(samples, max(unsure, WARPED), self.parabola)
        noise = max(self.sigma, samples.noise)
        return Form(
            coefficients=self.coefficients,
            residual_sigma=self.sigma,
            band=self.band,
            peak_height=self.peak_height,
            support=self.support,
            raised=float(self.raised.mean()),
            reference=self.reference if samples.is_large else samples.in_pixels(self.reference),
            field_shape=samples.field_shape,
            uncertainty=level_uncertainty(
                terms, unsure, residuals, self.reference, noise, samples.stride_px
            ),
            parabola=self.parabola,
        )


def refined(
    samples: Samples, start: np.ndarray, band: float, parabola: np.ndarray | None = None
) -> Fit | None:
    """Least squares on the points in the band, while the band settles to their scatter.

    The form has as many terms as `start` has coefficients. None if too few points lie on it.
    """
    terms = _terms(samples, len(start), parabola).reshape(-1, len(start))
    height, shape = samples.height.ravel(), samples.height.shape
    level, count = terms @ start, 0
    for rounds in range(1, MAX_ROUNDS + 1):
        reference = _clear_of_rims((height - level).reshape(shape), band, samples)
        chosen = np.flatnonzero(reference)
        if len(chosen) < MIN_POINTS_PER_TERM * len(start):
            return None
        coefficients = least_squares(terms.take(chosen, axis=0), height[chosen])
        level = terms @ coefficients
        sigma = robust_sigma((height - level)[chosen])
        band = band_of(sigma, samples.step)
        if rounds >= MIN_ROUNDS and abs(len(chosen) - count) < SETTLED_SHARE * count:
            break
        count = len(chosen)
    return Fit(samples, coefficients, level.reshape(shape), sigma, reference, parabola)


def least_squares(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """By the normal equations, which are quick, and solve a whole stack of problems at once."""
    transposed = design.swapaxes(-1, -2)
    normal = transposed @ design + RIDGE * np.eye(design.shape[-1])
    projected = transposed @ values[..., None]
    return np.linalg.solve(normal, projected)[..., 0]


def band_of(sigma: float, step: float) -> float:
    """How far from a form a point may be and still lie on it."""
    return max(BAND_SIGMAS * sigma, FINEST_BAND_STEPS * step)


def closeness(residuals: np.ndarray, band: float) -> np.ndarray:
    """1 on the form, falling to 0 at the edge of the band; 0 for NaN."""
    return np.fmax(1 - np.square(residuals / np.float32(band)), 0)


def robust_sigma(residuals: np.ndarray) -> float:
    return SIGMA_PER_MAD * float(np.median(np.abs(residuals))) if residuals.size else 0.0


def differences(values: np.ndarray, lag: int) -> list[np.ndarray]:
    """Between known points `lag` apart: those down the columns, and those along the rows."""
    both = (each[lag:] - each[:-lag] for each in (values, values.T))
    return [each[~np.isnan(each)] for each in both]


def _clear_of_rims(residuals: np.ndarray, band: float, samples: Samples) -> np.ndarray:
    """The points in the band, without those that would pull the form aside.

    They are the blurred rims of pits, and the places where the captured range cuts off the scatter.
    """
    inliers = np.abs(residuals) < band
    clear = inliers & ~dilate((residuals < -band) | samples.beyond, samples.points_in(RIM_BLUR_PX))
    is_enough = np.count_nonzero(clear) > MIN_CLEAR_SHARE * np.count_nonzero(inliers)
    return clear if is_enough else inliers


def _terms(samples: Samples, count: int, parabola: np.ndarray | None) -> np.ndarray:
    terms = samples.terms
    if parabola is not None:
        terms = terms_at(terms[..., 1], terms[..., 2], parabola)
    return np.ascontiguousarray(terms[..., :count])
