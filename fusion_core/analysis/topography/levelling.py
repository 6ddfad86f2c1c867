"""Find the unpitted surface, from which depths are measured.

Corrosion only takes metal away, so the surface is the form with most points on it and few above
it. A robust fit that merely follows the majority would settle on the floor of a wide pit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.pits.settings import Choices, Point
from fusion_core.analysis.topography.filtering import BLUR_PX, Surface
from fusion_core.analysis.topography.form import CURVED, PLANE, SIGMA_PER_MAD, Form, terms_at
from fusion_core.errors import InputError
from fusion_core.imaging.cells import spread
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.region import Region

MIN_SUPPORT = 0.15  # share of the field that must lie on the form
MAX_RAISED = 0.15  # share that may lie above it: deposits, dust
MAX_RAISED_EDGE = 1 / 3  # more of the picture's edge above it makes it the floor of a pit
BAND_SIGMAS = 3  # a point this close to the form lies on it
FINEST_BAND_STEPS = 0.25  # heights are interpolated between frames, and no better than this
GRID = 128  # points along the side of a square field
TRIALS, TRIAL_POINTS = 3000, 1000


class NoFlatSurface(InputError):
    """The picture does not show where the unpitted surface is, so the user must say."""


class _Samples(NamedTuple):
    """A grid of points over the field."""

    terms: np.ndarray
    height: np.ndarray  # NaN where unmeasured
    over: np.ndarray  # the top of the captured range where the surface is higher still; else NaN
    step: float
    stride_px: int

    @classmethod
    def of(cls, surface: Surface) -> "_Samples":
        shape = surface.height.shape
        stride = max(round(math.sqrt(surface.height.size) / GRID), 1)
        grid = tuple(np.mgrid[stride // 2 : shape[0] : stride, stride // 2 : shape[1] : stride])
        over = np.where(surface.beyond[grid] > 0, surface.filled[grid], np.nan)
        terms = terms_at(grid[0], grid[1], shape)
        return cls(terms, surface.height[grid], over, surface.step, stride)

    def residuals(self, coefficients: np.ndarray) -> np.ndarray:
        return self.height - self.terms[..., : len(coefficients)] @ coefficients

    def band(self, roughness: float) -> float:
        return max(BAND_SIGMAS * roughness, FINEST_BAND_STEPS * self.step)

    def raised(self, coefficients: np.ndarray, roughness: float) -> np.ndarray:
        form = self.terms[..., : len(coefficients)] @ coefficients
        return np.fmax(self.height, self.over) - form > max(self.band(roughness), self.step)

    def form(self, coefficients: np.ndarray, roughness: float) -> Form:
        residuals = self.residuals(coefficients)
        on = np.abs(residuals) < self.band(roughness)
        peaks = np.quantile(np.append(residuals[on | (residuals > 0)], 0), 0.999)
        peaks = min(peaks, 5 * roughness)  # any higher are deposits
        raised = self.raised(coefficients, roughness).mean()
        return Form(coefficients, roughness, float(peaks), float(on.mean()), float(raised))


def find_form(surface: Surface, choices: Choices, progress: Progress = silent) -> Form:
    samples = _Samples.of(surface)
    if choices.form == "none":
        return Form(np.zeros(PLANE), roughness=0, peak_height=0, support=0, raised=0)
    if choices.form == "points":
        return samples.form(*_through_points(surface, choices.points))
    plane = curved = None
    if choices.form != "curved":
        plane = _search(samples, PLANE, part(progress, 0, 0.5))
    if choices.form != "plane":
        curved = _search(samples, CURVED, part(progress, 0.5, 1))
    if plane and curved:
        # More terms always fit a little better; a curve must earn its place.
        band = samples.band(min(plane.roughness, curved.roughness))
        fits = [_closeness(samples.residuals(f.coefficients), band).sum() for f in (plane, curved)]
        return curved if fits[1] > 1.15 * fits[0] else plane
    if found := plane or curved:
        return found
    raise NoFlatSurface("Too little flat, unpitted surface is in view to level automatically.")


def _search(samples: _Samples, terms: int, progress: Progress) -> Form | None:
    """Try forms through random points, in ever wider bands, until one is a credible surface."""
    measured = ~np.isnan(samples.height)
    if measured.mean() < MIN_SUPPORT or measured.sum() < 10 * terms:
        return None
    rng = np.random.default_rng(0)
    design, height = samples.terms[measured][:, :terms], samples.height[measured]
    picks = rng.integers(len(height), size=(TRIALS, terms + 1))
    trials = (np.linalg.pinv(design[picks]) @ height[picks][..., None])[..., 0]
    judges = rng.integers(len(height), size=TRIAL_POINTS)
    residuals = (height[judges] - trials @ design[judges].T).astype(np.float32)

    band = samples.band(0)
    while band <= max(np.ptp(height), samples.step):
        progress(0.5, "Levelling")
        above = np.mean(residuals > band, axis=1)
        score = _closeness(residuals, band).mean(axis=1) - above - (above > MAX_RAISED)
        form = _refined(samples, trials[score.argmax()], band)
        if form and _credible(samples, form):
            return form
        band *= 2
    return None


def _closeness(residuals: np.ndarray, band: float) -> np.ndarray:
    """1 on the form, falling to 0 at the edge of the band; 0 for NaN."""
    return np.fmax(1 - np.square(residuals / np.float32(band)), 0)


def _refined(samples: _Samples, coefficients: np.ndarray, band: float) -> Form | None:
    """Least squares on the points in the band, while the band settles to their roughness."""
    for turn in range(20):
        residuals = samples.residuals(coefficients)
        near = np.abs(residuals) < band
        clear = near & ~spread(residuals < -band, math.ceil(BLUR_PX / samples.stride_px))
        if clear.sum() > near.sum() / 3:  # the blurred rims of pits would pull the form down
            near = clear
        if near.sum() < 3 * len(coefficients):
            return None
        design = samples.terms[near][:, : len(coefficients)]
        coefficients = np.linalg.lstsq(design, samples.height[near])[0]
        roughness = _deviation(samples.height[near] - design @ coefficients)
        band, before = samples.band(roughness), band
        if abs(band - before) < 0.002 * band and turn > 2:
            break
    return samples.form(coefficients, roughness)


def _deviation(residuals: np.ndarray) -> float:
    return SIGMA_PER_MAD * float(np.median(np.abs(residuals)))


def _credible(samples: _Samples, form: Form) -> bool:
    raised = samples.raised(form.coefficients, form.roughness)
    edge = np.concatenate([raised[0], raised[-1], raised[:, 0], raised[:, -1]])
    return (
        form.support >= MIN_SUPPORT
        and form.raised <= MAX_RAISED
        and edge.mean() <= MAX_RAISED_EDGE
        and not _is_bowl(form, samples.step)
        and not _is_landscape(samples, form)
    )


def _is_bowl(form: Form, step: float) -> bool:
    """Hollow in every direction, like a pit that fills the field; a tube is straight one way."""
    if not form.curved:
        return False
    xx, xy, yy = form.coefficients[3:]
    least, most = np.linalg.eigvalsh([[xx, xy / 2], [xy / 2, yy]])
    return bool(least > max(step, 0.1 * most))


def _is_landscape(samples: _Samples, form: Form) -> bool:
    """Whether the band is wide because of hills and valleys, rather than fine roughness."""
    residuals = samples.residuals(form.coefficients)
    residuals[np.abs(residuals) > samples.band(form.roughness)] = np.nan
    lag = max(min(residuals.shape) // 16, 1)
    changes = [(each[lag:] - each[:-lag]).ravel() for each in (residuals, residuals.T)]
    change = np.concatenate(changes)
    # Unrelated neighbours would differ by 1.4 times the roughness.
    smooth = _deviation(change[~np.isnan(change)]) < 0.8 * form.roughness
    return smooth and form.roughness > samples.step / 2


def _through_points(surface: Surface, points: Sequence[Point]) -> tuple[np.ndarray, float]:
    """The plane through the median height about each point, and the roughness there."""
    shape = surface.height.shape
    rows, columns = np.transpose(points)
    if np.linalg.svd(terms_at(rows, columns, shape)[:, :PLANE])[1][-1] < 0.05:
        raise InputError("The three points lie almost on one line; spread them over the surface.")
    patches = []
    for number, (row, column) in enumerate(np.rint(points).astype(int), 1):
        if not (0 <= row < shape[0] and 0 <= column < shape[1]):
            raise InputError(f"Levelling point {number} lies outside the picture.")
        patch = Region(row, column, row + 1, column + 1).grown(max(max(shape) // 80, 4), shape)
        rows, columns = np.nonzero(~np.isnan(surface.height[patch.slices]))
        if len(rows) < math.prod(patch.shape) / 4:
            raise InputError(f"No height was measured at levelling point {number}; move it.")
        rows, columns = rows + patch.top, columns + patch.left
        patches.append((terms_at(rows, columns, shape)[:, :PLANE], surface.height[rows, columns]))

    plane, centres = np.zeros(PLANE), [design.mean(axis=0) for design, _ in patches]
    for _ in range(2):  # the second round takes its medians with the tilt removed
        plane += np.linalg.solve(centres, [np.median(z - design @ plane) for design, z in patches])
    return plane, _deviation(np.concatenate([z - design @ plane for design, z in patches]))
