"""How one thumbnail moved against the next, told apart from its change of focus."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

BORDER = 4  # cells; the reach of the filters
_FEWEST_CELLS = 30
_THUMBNAIL_BLUR = 0.31  # variance, in cells², of the filter that made the thumbnail
_BAND_CURVATURE = 1.3  # in the band, the Laplacian is about this times minus the value
_OVERLAP = 4  # neighbouring cells share their noise, so about this many count as one


def _filters() -> np.ndarray:
    """A band-pass, its gradient and its Laplacian, and what a slope adds to a change of focus."""
    y, x = np.mgrid[-BORDER : BORDER + 1, -BORDER : BORDER + 1]
    total = np.zeros((8, *x.shape))
    for sign, variance in ((1, 0.8), (-1, 1.8)):
        spread = (x**2 + y**2) / variance
        bell = sign * np.exp(-spread / 2) / variance
        wider = (variance + _THUMBNAIL_BLUR) / variance
        lean = (2 + wider * (spread - 4)) / variance
        factors = 1, (spread - 2) / variance, x / variance, y / variance
        total += [factor * bell for factor in (*factors, x * wider, x * lean, y * wider, y * lean)]
    total -= total.mean(axis=(1, 2), keepdims=True)
    return total.reshape(8, -1).astype(np.float32)


_FILTERS = _filters()


class Cells(NamedTuple):
    """Where to compare, and how the surface lies there."""

    rows: np.ndarray
    columns: np.ndarray
    defocus: np.ndarray  # in frames, from midway between the two
    slope: np.ndarray  # of `defocus`, along x and y


class Step(NamedTuple):
    """Shift in x and y, growth and turn, each as the cells that it moves the picture's corner."""

    motion: np.ndarray
    variance: np.ndarray
    illusion: np.ndarray  # how far refocusing on a slope may have seemed to move the picture
    likeness: float  # the correlation of the two after the motion


UNKNOWN = Step(np.zeros(4), np.full(4, np.inf), np.zeros(4), 0.0)
MISMATCH = UNKNOWN._replace(likeness=-1.0)  # there was plenty to compare, and it differs


def to_matrix(motion: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The 3 x 3 matrix that takes (x, y, 1) in the first picture to the second."""
    centre = (np.array(shape[::-1]) - 1) / 2
    grow, turn = motion[2:] / np.hypot(*centre)
    change = np.array([[grow, -turn], [turn, grow]])
    matrix = np.eye(3)
    matrix[:2] += np.column_stack([change, motion[:2] - change @ centre])
    return matrix


def measure_step(first: np.ndarray, second: np.ndarray, cells: Cells) -> Step:
    step = _refine(first, second, cells, np.zeros(4))
    if step.likeness < 0.7 and len(cells.rows) >= _FEWEST_CELLS:  # it may have jumped far
        for guess in (_rough_motion(first, second), _far_shift(first, second)):
            retry = _refine(first, second, cells, guess)
            step = retry if retry.likeness > max(step.likeness + 0.1, 0.5) else step
    if step.likeness > 0.5:
        return step
    return MISMATCH if len(cells.rows) > 10 * _FEWEST_CELLS and step.likeness < 0.15 else UNKNOWN


def _far_shift(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    shift, _ = cv2.phaseCorrelate(first - first.mean(), second - second.mean(), window)
    return np.nan_to_num([*shift, 0, 0])


def _rough_motion(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if min(first.shape) < 40:
        return np.zeros(4)
    first, second = cv2.pyrDown(first), cv2.pyrDown(second)
    stride = max(int(np.sqrt(first.size / 1500)), 1)
    inside = np.mgrid[tuple(slice(BORDER, side - BORDER, stride) for side in first.shape)]
    rows, columns = inside.reshape(2, -1)
    everywhere = Cells(rows, columns, np.zeros(rows.size), np.zeros((2, rows.size)))
    step = _refine(first, second, everywhere, _rough_motion(first, second))
    return 2 * step.motion if step.likeness > 0.5 else np.zeros(4)


def _refine(first: np.ndarray, second: np.ndarray, cells: Cells, motion: np.ndarray) -> Step:
    """Lucas-Kanade. Whole cells of motion are taken by indexing, so nothing is interpolated."""
    if len(cells.rows) < _FEWEST_CELLS:
        return UNKNOWN
    centre = (np.array(first.shape) - 1) / 2
    y, x = (np.array(cells[:2]) - centre[:, None]) / np.hypot(*centre)
    one, zero = np.ones_like(x), np.zeros_like(x)
    along_x, along_y = np.array([one, zero, x, -y]), np.array([zero, one, y, x])
    before = _filtered(first, cells.rows, cells.columns)
    for _ in range(8):
        moved = np.rint([motion @ along_y, motion @ along_x]).astype(int)
        at = moved + cells[:2]
        inside = at.clip(BORDER, np.array(first.shape)[:, None] - BORDER - 1)
        after = _filtered(second, *inside)
        usable = (inside == at).all(axis=0)
        if usable.sum() < _FEWEST_CELLS:
            return UNKNOWN
        mean = (before + after) / 2
        detail, (dx, dy) = mean[:2], mean[2:4]
        from_slope = (cells.slope[0] * mean[4:6] + cells.slope[1] * mean[6:]) * usable
        refocusing = cells.defocus * detail + from_slope
        terms = np.vstack([dx * along_x + dy * along_y, refocusing, detail]) * usable
        change = (before[0] - after[0] + dx * moved[1] + dy * moved[0]) * usable
        solution, inverse, weighted, scatter = _robust_fit(terms, change)
        settled = np.abs(solution[:4] - motion).sum() < 0.25
        motion = solution[:4]
        if settled:
            break
    # Blur that spreads from each point of a slope slides along it; blur of other kinds does not.
    blurring = solution[4] - solution[5] / _BAND_CURVATURE
    sliding = 2 * blurring * (cells.slope * mean[2:4]).sum(axis=0)
    illusion = (inverse @ (weighted @ sliding))[:4]
    a, b = before[0] * usable, after[0] * usable
    likeness = float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-30))
    return Step(motion, _OVERLAP * scatter**2 * np.diag(inverse)[:4] + 1e-7, illusion, likeness)


def _filtered(picture: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    windows = sliding_window_view(picture, (2 * BORDER + 1,) * 2)[rows - BORDER, columns - BORDER]
    return _FILTERS @ windows.reshape(len(rows), -1).T


def _robust_fit(
    terms: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Least squares that discounts dust, glints and cliffs, which do not move like the rest."""
    weighted = terms
    for _ in range(3):
        normal = weighted @ terms.T
        inverse = np.linalg.inv(normal + (1e-9 * normal.trace() + 1e-30) * np.eye(len(terms)))
        solution = inverse @ (weighted @ target)
        miss = np.abs(target - solution @ terms)
        scatter = 1.48 * float(np.partition(miss, len(miss) // 2)[len(miss) // 2]) + 1e-30
        weighted = terms / (1 + (miss / (2.5 * scatter)) ** 2)
    return solution, inverse, weighted, scatter
