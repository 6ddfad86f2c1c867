"""How one thumbnail moved against the next, told apart from its change of focus.

This is Lucas-Kanade on a band-pass, with extra terms for what refocusing does to the picture.
Lengths are in the thumbnails' own pixels, here called cells.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fusion_core.imaging.statistics import SIGMA_PER_MAD

BORDER = 4  # cells; three deviations of the wider Gaussian
_VARIANCES = (0.8, 1.8)  # of the band's two Gaussians, in cells²; a narrower one would alias
_THUMBNAIL_VARIANCE = 0.31  # of two halvings, in cells²: (1 + 4) / 16
_BAND_CURVATURE = 1.3  # in the band, the Laplacian is about this times minus the value
_OVERLAP = 4  # neighbouring cells share their noise, so about this many count as one
FEWEST_CELLS = 30  # about four for each of the eight unknowns
_MOST_ROUNDS = 8  # each moves by about a cell, so anything further needs a first guess
_SETTLED_CELLS = 0.25  # a smaller change would not alter which whole cells are compared
_ROUGH_CELLS = 1500  # enough for a guess that is good to a cell
_SMALLEST_SIDE = 40  # of a thumbnail that can be halved and still leave cells inside the border
# Correlations between the two after the motion. Neighbouring frames usually reach 0.9.
_GOOD, _USABLE, _UNRELATED, _CLEARLY_BETTER = 0.7, 0.5, 0.15, 0.1
_CAUCHY_SIGMAS = 2.5  # a residual that counts half; 95 % efficient on Gaussian noise
_TELLING_CELLS = 300  # so many do not fall below `_UNRELATED` by chance


class Cells(NamedTuple):
    """Where to compare, and how the surface lies there."""

    rows: np.ndarray
    columns: np.ndarray
    defocus: np.ndarray  # in frames, from midway between the two
    slope: np.ndarray  # of `defocus`, along x and y
    parallax: np.ndarray  # how far a mirror with that slope may seem to move, along x and y


class Step(NamedTuple):
    """Shift in x and y, growth and turn, each as the cells that it moves the picture's corner."""

    motion: np.ndarray
    variance: np.ndarray
    defocus_bias: np.ndarray  # how far refocusing on a slope may have seemed to move the picture
    parallax_bias: np.ndarray  # and how much further, if the surface mirrors the lamp
    correlation: float  # of the two, after the motion


UNKNOWN = Step(np.zeros(4), np.full(4, np.inf), np.zeros(4), np.zeros(4), 0.0)
MISMATCH = UNKNOWN._replace(correlation=-1.0)  # there was plenty to compare, and it differs


class _Responses(NamedTuple):
    """The filter bank's output at each cell. Each field has two rows."""

    detail: np.ndarray  # the band, and its Laplacian: refocusing adds some of each
    gradient: np.ndarray  # of the band, along x and y
    x_moment: np.ndarray  # `detail` weighted by the offset along x, for a defocus that grows with x
    y_moment: np.ndarray


def _filter_bank() -> np.ndarray:
    """The kernels of `_Responses`, one a row.

    For a Gaussian g of variance v, and q = r² / v: the Laplacian is g (q - 2) / v, and the
    gradient g x / v. The moments are x g and the Laplacian of x g, with x scaled to allow for the
    blur that the thumbnail has already.
    """
    y, x = np.mgrid[-BORDER : BORDER + 1, -BORDER : BORDER + 1]
    bank = np.zeros((8, *x.shape))
    for sign, variance in zip((1, -1), _VARIANCES, strict=True):
        q = (x**2 + y**2) / variance
        gaussian = sign * np.exp(-q / 2) / variance
        scale = (variance + _THUMBNAIL_VARIANCE) / variance
        laplacian_scale = (2 + scale * (q - 4)) / variance
        detail = [np.ones_like(q), (q - 2) / variance]
        gradient = [x / variance, y / variance]
        moments = [x * scale, x * laplacian_scale, y * scale, y * laplacian_scale]
        bank += [factor * gaussian for factor in detail + gradient + moments]
    bank -= bank.mean(axis=(1, 2), keepdims=True)  # so that brightness does not count
    return bank.reshape(8, -1).astype(np.float32)


_FILTER_BANK = _filter_bank()


def to_matrix(motion: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The 3 x 3 matrix that takes (x, y, 1) in the first picture to the second."""
    centre = (np.array(shape[::-1]) - 1) / 2
    grow, turn = motion[2:] / np.hypot(*centre)
    change = np.array([[grow, -turn], [turn, grow]])
    matrix = np.eye(3)
    matrix[:2] += np.column_stack([change, motion[:2] - change @ centre])
    return matrix


def measure_step(first: np.ndarray, second: np.ndarray, cells: Cells) -> Step:
    step = _lucas_kanade(first, second, cells, np.zeros(4))
    if step.correlation < _GOOD and len(cells.rows) >= FEWEST_CELLS:  # it may have jumped far
        for guess in (_rough_motion(first, second), _far_shift(first, second)):
            retry = _lucas_kanade(first, second, cells, guess)
            if retry.correlation > max(step.correlation + _CLEARLY_BETTER, _USABLE):
                step = retry
    if step.correlation > _USABLE:
        return step
    # Relief reverses its contrast at focus, so a negative correlation is no mismatch.
    is_unrelated = abs(step.correlation) < _UNRELATED
    return MISMATCH if is_unrelated and len(cells.rows) > _TELLING_CELLS else UNKNOWN


def _far_shift(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(first - first.mean(), second - second.mean(), window)
    return np.nan_to_num([*shift, 0, 0])


def _rough_motion(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From ever smaller copies, compared everywhere."""
    if min(first.shape) < _SMALLEST_SIDE:
        return np.zeros(4)
    first, second = cv2.pyrDown(first), cv2.pyrDown(second)
    stride = max(int(np.sqrt(first.size / _ROUGH_CELLS)), 1)
    inside = np.mgrid[tuple(slice(BORDER, side - BORDER, stride) for side in first.shape)]
    rows, columns = inside.reshape(2, -1)
    level = np.zeros((2, rows.size))
    everywhere = Cells(rows, columns, level[0], level, level)
    step = _lucas_kanade(first, second, everywhere, _rough_motion(first, second))
    return 2 * step.motion if step.correlation > _USABLE else np.zeros(4)


def _lucas_kanade(first: np.ndarray, second: np.ndarray, cells: Cells, motion: np.ndarray) -> Step:
    """Whole cells of motion are taken by indexing, so nothing is interpolated."""
    if len(cells.rows) < FEWEST_CELLS:
        return UNKNOWN
    places = np.array([cells.rows, cells.columns])
    centre = (np.array(first.shape) - 1) / 2
    y, x = (places - centre[:, None]) / np.hypot(*centre)
    one, zero = np.ones_like(x), np.zeros_like(x)
    along_x, along_y = np.array([one, zero, x, -y]), np.array([zero, one, y, x])
    before = _filtered(first, *places)
    for _ in range(_MOST_ROUNDS):
        moved = np.rint([motion @ along_y, motion @ along_x]).astype(int)
        inside = (places + moved).clip(BORDER, np.array(first.shape)[:, None] - BORDER - 1)
        usable = (inside == places + moved).all(axis=0)
        if usable.sum() < FEWEST_CELLS:
            return UNKNOWN
        after = _filtered(second, *inside)
        mean = _Responses(*((before + after) / 2).reshape(4, 2, -1))
        dx, dy = mean.gradient
        refocusing = cells.defocus * mean.detail
        refocusing += cells.slope[0] * mean.x_moment + cells.slope[1] * mean.y_moment
        terms = np.vstack([dx * along_x + dy * along_y, refocusing, mean.detail])
        change = before[0] - after[0] + dx * moved[1] + dy * moved[0]
        terms[:, ~usable], change[~usable] = 0, 0
        solution, inverse, weighted_terms, scatter = _robust_fit(terms, change)
        is_settled = np.abs(solution[:4] - motion).sum() < _SETTLED_CELLS
        motion = solution[:4]
        if is_settled:
            break

    def bias(shift: np.ndarray) -> np.ndarray:
        """What the fit makes of a shift (x, y) that differs from cell to cell."""
        return (inverse @ (weighted_terms @ (shift * mean.gradient).sum(axis=0)))[:4]

    # Blur that spreads from each point of a slope slides along it; blur of other kinds does not.
    blur_growth = solution[4] - solution[5] / _BAND_CURVATURE
    first_band, second_band = before[0][usable], after[0][usable]
    norms = np.linalg.norm(first_band) * np.linalg.norm(second_band)
    return Step(
        motion=motion,
        variance=_OVERLAP * scatter**2 * np.diag(inverse)[:4] + 1e-7,
        defocus_bias=bias(2 * blur_growth * cells.slope),
        parallax_bias=bias(cells.parallax),
        correlation=float(first_band @ second_band / (norms + 1e-30)),
    )


def _filtered(picture: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    windows = sliding_window_view(picture, (2 * BORDER + 1,) * 2)[rows - BORDER, columns - BORDER]
    return _FILTER_BANK @ windows.reshape(len(rows), -1).T


def _robust_fit(
    terms: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Least squares that discounts dust, glints and cliffs, which do not move like the rest.

    It returns the solution, the inverse of the normal matrix, the weighted terms, and the
    residuals' standard deviation.
    """
    weighted = terms
    for _ in range(3):
        normal = weighted @ terms.T
        inverse = np.linalg.inv(normal + (1e-9 * normal.trace() + 1e-30) * np.eye(len(terms)))
        solution = inverse @ (weighted @ target)
        residual = np.abs(target - solution @ terms)
        middle = len(residual) // 2
        scatter = SIGMA_PER_MAD * float(np.partition(residual, middle)[middle]) + 1e-30
        weighted = terms / (1 + (residual / (_CAUCHY_SIGMAS * scatter)) ** 2)
    return solution, inverse, weighted, scatter
