"""How well the reference points fix the level, there and away from them."""

import numpy as np

from fusion_core.analysis.topography.form import LevelUncertainty

SHARED_ERROR_PX = 20  # neighbouring heights share their error over this length (docs/heights.md)
BLOCKS = 36  # the mean residuals of about so many parts of the reference surface are its waviness
TINY = 1e-30  # keeps a perfect fit from dividing by zero


def level_uncertainty(
    terms: np.ndarray,
    count: int,
    residuals: np.ndarray,
    reference: np.ndarray,
    noise: float,
    stride_px: int,
) -> LevelUncertainty:
    """Least squares' own covariance, and the bend that the form has left in the residuals.

    `terms`, `residuals` and the mask `reference` are maps of points `stride_px` apart. The first
    `count` terms are those that the points had to fix.
    `noise` is the standard uncertainty of one height.
    """
    design = terms[reference]
    moments = design.T @ design / len(design)
    independent = max(len(design) * min(stride_px / SHARED_ERROR_PX, 1) ** 2, count)
    noise_variance = noise**2 / independent
    waviness = waviness_of(np.argwhere(reference), residuals[reference], BLOCKS)
    # The longest waves pass for tilt and leave no residual. So a residual that is all waviness
    # counts as a single value, which random surfaces of every grain size bear out.
    wavy_share = waviness**2 / max(np.mean(residuals[reference] ** 2), TINY)
    covariance = np.zeros_like(moments)
    inverse = np.linalg.pinv(moments[:count, :count], hermitian=True)
    covariance[:count, :count] = (noise_variance + waviness**2 * wavy_share) * inverse

    # A bend too slight to be taken as the form still grows with the distance from the reference.
    bend = np.linalg.pinv(moments, hermitian=True) @ (residuals[reference] @ design / len(design))
    by_chance = len(bend) * noise_variance / max(bend @ moments @ bend, TINY)
    covariance += max(1 - by_chance, 0) * np.outer(bend, bend)
    return LevelUncertainty(covariance, waviness)


def waviness_of(points: np.ndarray, residuals: np.ndarray, blocks: int) -> float:
    """The RMS of the mean residuals in about so many `blocks`. `points` are (row, column).

    It says how much a height depends on where it is taken, so it is not averaged down.
    """
    side = max(round(np.sqrt(len(points) / blocks)), 1)
    rows, columns = (points // side).T
    block = rows * (columns.max() + 1) + columns
    means = np.bincount(block, residuals)[block] / np.bincount(block)[block]
    return float(np.sqrt(np.mean(means**2)))
