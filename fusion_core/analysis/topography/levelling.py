"""Find the reference surface, from which heights and depths are measured.

Corrosion only takes metal away, so the reference is the form with most points on it and few above
it. A robust fit that merely follows the majority would settle on the floor of a wide pit.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.geometry import Point
from fusion_core.analysis.topography.filtering import RIM_BLUR_PX, FilteredHeights
from fusion_core.analysis.topography.form import (
    CURVED,
    PLANE,
    Form,
    LevelUncertainty,
    rounding_terms,
    terms_at,
)
from fusion_core.analysis.topography.level_uncertainty import level_uncertainty
from fusion_core.errors import InputError
from fusion_core.imaging.morphology import dilate
from fusion_core.imaging.statistics import SIGMA_PER_MAD
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.region import Region
from fusion_core.model.result import Result

# The search.
BAND_SIGMAS = 3  # a point this close to the form lies on it, as 99.7 % of normal scatter does
FINEST_BAND_STEPS = 0.25  # heights are interpolated between frames, and no better than this
GRID_POINTS = 128  # along a square field's side; MIN_SUPPORT of them is still 2,400 points
# With half of the field pitted, 23 of these trials draw all 7 points of a curve off the pits.
TRIALS = 3000
SCORING_POINTS = 1000  # they give a share of the field to within 0.016, one standard error
MIN_SEARCH_POINTS_PER_TERM, MIN_FIT_POINTS_PER_TERM = 10, 3  # guards against fitting the noise
MIN_ROUNDS, MAX_ROUNDS = 4, 20  # of refinement; the second only ends one that does not settle
BAND_TOLERANCE = 0.002  # a relative change far below the band's own sampling error
MIN_CLEAR_SHARE = 1 / 3  # with fewer points clear of rims, those near rims are fitted too
PEAK_QUANTILE = 0.999  # 3.1 sigma of normal scatter
MAX_PEAK_SIGMAS = 5  # normal scatter stays under this, so what is higher is a deposit

# What is accepted as a reference surface. These are judgements, held by test_levelling.py.
MIN_SUPPORT = 0.15  # share of the field that must lie on the form
MAX_RAISED = 0.15  # share that may lie above it: deposits, dust
MAX_RAISED_EDGE = 1 / 3  # more of the picture's edge above it makes it the floor of a pit
MIN_CURVED_GAIN = 1.15  # more terms always fit a little better, so a curve must beat a plane
MIN_ROUND_SAG_STEPS = 3  # a flatter arc is a parabola to well within a step
MIN_BOWL_ROUNDNESS = 0.1  # least over greatest curvature: 0 for a tube, 1 for a sphere
WAVINESS_LAGS_PER_SIDE = 16  # heights this fraction of the field apart are compared
# Unrelated heights differ by 1.41 sigma; by this much, they have a correlation of 0.68.
MAX_WAVY_DIFFERENCE_SIGMAS = 0.8

# Levelling by three points.
MIN_POINT_SPREAD = 0.05  # smallest singular value of their terms, in half fields; 0 on one line
PATCH_RADII_PER_SIDE = 80  # so a patch is 1/40 of the field wide
MIN_PATCH_RADIUS_PX = 4  # wider than the median's window, so that it shows some scatter
MIN_PATCH_MEASURED = 0.25  # with less, the patch's heights lie off to one side of the point


class NoFlatSurface(InputError):
    """The picture does not show where the reference surface is, so the user must say."""


class _Samples(NamedTuple):
    """A grid of points over the field."""

    terms: np.ndarray
    height: np.ndarray  # NaN where unmeasured
    above_range: np.ndarray  # the top of the captured range where the surface is higher; else NaN
    step: float
    stride_px: int
    shape: tuple[int, ...]

    @classmethod
    def of(cls, heights: FilteredHeights) -> _Samples:
        shape = heights.height.shape
        stride = max(round(math.sqrt(heights.height.size) / GRID_POINTS), 1)
        grid = tuple(np.mgrid[stride // 2 : shape[0] : stride, stride // 2 : shape[1] : stride])
        above_range = np.where(heights.beyond[grid] > 0, heights.filled[grid], np.nan)
        terms = terms_at(grid[0], grid[1], shape)
        return cls(terms, heights.height[grid], above_range, heights.step, stride, shape)

    def form_heights(self, coefficients: np.ndarray) -> np.ndarray:
        return self.terms[..., : len(coefficients)] @ coefficients

    def residuals(self, coefficients: np.ndarray) -> np.ndarray:
        return self.height - self.form_heights(coefficients)

    def rounded_by(self, parabola: np.ndarray) -> _Samples:
        extra = rounding_terms(parabola, self.terms[..., 1], self.terms[..., 2])
        return self._replace(terms=np.concatenate([self.terms, extra], axis=-1))

    def score(self, form: Form, band: float) -> float:
        samples = self if form.parabola is None else self.rounded_by(form.parabola)
        return float(_inlier_score(samples.residuals(form.coefficients), band).sum())

    def band(self, sigma: float) -> float:
        """How far from the form a point may be and still lie on it."""
        return max(BAND_SIGMAS * sigma, FINEST_BAND_STEPS * self.step)

    def raised_mask(self, coefficients: np.ndarray, sigma: float) -> np.ndarray:
        rise = np.fmax(self.height, self.above_range) - self.form_heights(coefficients)
        return rise > max(self.band(sigma), self.step)

    def form(self, coefficients: np.ndarray, sigma: float) -> Form:
        residuals = self.residuals(coefficients)
        inliers = np.abs(residuals) < self.band(sigma)
        unpitted = np.append(residuals[inliers | (residuals > 0)], 0)
        peak_height = min(np.quantile(unpitted, PEAK_QUANTILE), MAX_PEAK_SIGMAS * sigma)
        raised = self.raised_mask(coefficients, sigma).mean()
        terms = self.terms[..., : len(coefficients)]
        uncertainty = level_uncertainty(terms, residuals, inliers, sigma, self.stride_px)
        rows, columns = (
            np.minimum(np.arange(n) // self.stride_px, m - 1)
            for n, m in zip(self.shape, inliers.shape, strict=True)
        )
        return Form(
            coefficients,
            sigma,
            float(peak_height),
            float(inliers.mean()),
            float(raised),
            inliers[:, columns][rows],
            uncertainty,
        )


def find_form(
    result: Result, heights: FilteredHeights, settings: Settings, progress: Progress = silent
) -> Form:
    """The plane or second-order surface that stands for the undamaged specimen.

    Of forms through random points it takes the one that maximises the mean of
    max(0, 1 - (residual / band)²), less the share of points above the band, and refines that by
    least squares. This is RANSAC (Fischler and Bolles, 1981) with a truncated quadratic score,
    made one-sided. The draws are seeded, so the answer repeats.

    Parameters
    ----------
    settings
        The values of `LEVELLING`, in settings.py.

    Returns
    -------
    The form, in the unit of `heights`.

    Raises
    ------
    NoFlatSurface
        If no form is credible. A flat floor with no rim in view cannot be told from a surface.
    """
    level, points = settings["level"], settings["points"]
    if level == "none":
        exact = LevelUncertainty(np.zeros((PLANE, PLANE)), 0)
        return Form(np.zeros(PLANE), 0, 0, 0, 0, np.zeros(result.height.shape, bool), exact)
    samples = _Samples.of(heights)
    if level == "points":
        return samples.form(*_plane_through(heights, points))
    plane = curved = None
    if level != "curved":
        plane = _search(samples, PLANE, part(progress, 0, 0.5))
    if level != "plane":
        curved = _search(samples, CURVED, part(progress, 0.5, 1))
    if curved:
        curved = _rounded(samples, curved)
    if plane and curved:
        return _better_form(samples, plane, curved)
    if found := plane or curved:
        return found
    raise NoFlatSurface("Too little flat, unpitted surface is in view to level automatically.")


def _better_form(samples: _Samples, plane: Form, curved: Form) -> Form:
    band = samples.band(min(plane.residual_sigma, curved.residual_sigma))
    is_better = samples.score(curved, band) > MIN_CURVED_GAIN * samples.score(plane, band)
    return curved if is_better else plane


def _rounded(samples: _Samples, curved: Form) -> Form:
    """A wire's flanks fall away faster than a parabola, and would pass for pits."""
    parabola = curved.coefficients
    if np.abs(parabola[PLANE:]).max() < MIN_ROUND_SAG_STEPS * samples.step:
        return curved
    band = samples.band(curved.residual_sigma)
    circle = _refined(samples.rounded_by(parabola), np.pad(parabola, (0, 2)), band)
    if circle is None:
        return curved
    circle = replace(circle, parabola=parabola)
    is_better = samples.score(circle, band) > MIN_CURVED_GAIN * samples.score(curved, band)
    return circle if is_better else curved


def _search(samples: _Samples, terms: int, progress: Progress) -> Form | None:
    """Try forms through random points, in ever wider bands, until one is a credible surface."""
    measured = ~np.isnan(samples.height)
    design, height = samples.terms[measured][:, :terms], samples.height[measured]
    if measured.mean() < MIN_SUPPORT or len(height) < MIN_SEARCH_POINTS_PER_TERM * terms:
        return None
    rng = np.random.default_rng(0)
    drawn = rng.integers(len(height), size=(TRIALS, terms + 1))
    trials = (np.linalg.pinv(design[drawn]) @ height[drawn][..., None])[..., 0]
    scoring = rng.integers(len(height), size=SCORING_POINTS)
    residuals = (height[scoring] - trials @ design[scoring].T).astype(np.float32)

    band = samples.band(0)
    while band <= max(np.ptp(height), samples.step):
        progress(0.5, "Levelling")
        raised = np.mean(residuals > band, axis=1)
        score = _inlier_score(residuals, band).mean(axis=1) - raised
        score[raised > MAX_RAISED] -= 1  # the whole range of the inlier score
        form = _refined(samples, trials[score.argmax()], band)
        if form and _is_credible(samples, form):
            return form
        band *= 2
    return None


def _inlier_score(residuals: np.ndarray, band: float) -> np.ndarray:
    """1 on the form, falling to 0 at the edge of the band; 0 for NaN."""
    return np.fmax(1 - np.square(residuals / np.float32(band)), 0)


def _refined(samples: _Samples, coefficients: np.ndarray, band: float) -> Form | None:
    """Least squares on the points in the band, while the band settles to their scatter."""
    rim_points = math.ceil(RIM_BLUR_PX / samples.stride_px)
    for rounds in range(1, MAX_ROUNDS + 1):
        residuals = samples.residuals(coefficients)
        inliers = np.abs(residuals) < band
        # The blurred rims of pits would pull the form down.
        clear_of_rims = inliers & ~dilate(residuals < -band, rim_points)
        if np.count_nonzero(clear_of_rims) > MIN_CLEAR_SHARE * np.count_nonzero(inliers):
            inliers = clear_of_rims
        if np.count_nonzero(inliers) < MIN_FIT_POINTS_PER_TERM * len(coefficients):
            return None
        design = samples.terms[inliers][:, : len(coefficients)]
        coefficients = np.linalg.lstsq(design, samples.height[inliers])[0]
        sigma = _robust_sigma(samples.height[inliers] - design @ coefficients)
        previous_band, band = band, samples.band(sigma)
        if rounds >= MIN_ROUNDS and abs(band - previous_band) < BAND_TOLERANCE * band:
            break
    return samples.form(coefficients, sigma)


def _robust_sigma(residuals: np.ndarray) -> float:
    return SIGMA_PER_MAD * float(np.median(np.abs(residuals)))


def _is_credible(samples: _Samples, form: Form) -> bool:
    raised = samples.raised_mask(form.coefficients, form.residual_sigma)
    raised_edge = np.concatenate([raised[0], raised[-1], raised[:, 0], raised[:, -1]])
    return (
        form.support >= MIN_SUPPORT
        and form.raised <= MAX_RAISED
        and raised_edge.mean() <= MAX_RAISED_EDGE
        and not _is_bowl(form, samples.step)
        and not _is_wavy(samples, form)
    )


def _is_bowl(form: Form, step: float) -> bool:
    """Hollow in every direction, like a pit that fills the field; a tube is straight one way."""
    if not form.curved:
        return False
    xx, xy, yy = form.coefficients[PLANE:]
    least, greatest = np.linalg.eigvalsh([[xx, xy / 2], [xy / 2, yy]])
    return bool(least > max(step, MIN_BOWL_ROUNDNESS * greatest))


def _is_wavy(samples: _Samples, form: Form) -> bool:
    """Whether the band is wide because of hills and valleys, rather than fine roughness."""
    sigma = form.residual_sigma
    residuals = samples.residuals(form.coefficients)
    residuals[np.abs(residuals) > samples.band(sigma)] = np.nan
    lag = max(min(residuals.shape) // WAVINESS_LAGS_PER_SIDE, 1)
    differences = np.concatenate(
        [(each[lag:] - each[:-lag]).ravel() for each in (residuals, residuals.T)]
    )
    difference_sigma = _robust_sigma(differences[~np.isnan(differences)])
    return difference_sigma < MAX_WAVY_DIFFERENCE_SIGMAS * sigma and sigma > samples.step / 2


def _plane_through(heights: FilteredHeights, points: Sequence[Point]) -> tuple[np.ndarray, float]:
    """The plane through the median height about each point, and the scatter there."""
    if len(points) != PLANE:
        raise InputError(f"Levelling by points takes three, not {len(points)}.")
    rows, columns = np.transpose(points)
    terms = terms_at(rows, columns, heights.height.shape)[:, :PLANE]
    if np.linalg.svdvals(terms)[-1] < MIN_POINT_SPREAD:
        raise InputError("The three points lie almost on one line; spread them over the surface.")
    patches = [_patch(heights.height, point, number) for number, point in enumerate(points, 1)]
    centres = [design.mean(axis=0) for design, _ in patches]
    plane = np.zeros(PLANE)
    for _ in range(2):  # the second round takes its medians with the tilt removed
        plane += np.linalg.solve(centres, [np.median(z - design @ plane) for design, z in patches])
    return plane, _robust_sigma(np.concatenate([z - design @ plane for design, z in patches]))


def _patch(height: np.ndarray, point: Point, number: int) -> tuple[np.ndarray, np.ndarray]:
    """A plane's terms and the height, for each measured pixel about a levelling point."""
    shape = height.shape
    row, column = round(point[0]), round(point[1])
    if not (0 <= row < shape[0] and 0 <= column < shape[1]):
        raise InputError(f"Levelling point {number} lies outside the picture.")
    radius = max(max(shape) // PATCH_RADII_PER_SIDE, MIN_PATCH_RADIUS_PX)
    patch = Region(row, column, row + 1, column + 1).grown(radius, shape)
    rows, columns = np.nonzero(~np.isnan(height[patch.slices]))
    if len(rows) < MIN_PATCH_MEASURED * math.prod(patch.shape):
        raise InputError(f"No height was measured at levelling point {number}; move it.")
    rows, columns = rows + patch.top, columns + patch.left
    return terms_at(rows, columns, shape)[:, :PLANE], height[rows, columns]
