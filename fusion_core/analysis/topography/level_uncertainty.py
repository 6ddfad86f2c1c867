"""How well the reference points fix the level, there and away from them."""

import numpy as np

from fusion_core.analysis.topography.form import LevelUncertainty

SHARED_ERROR_PX = 20  # neighbouring heights share their error over this length (docs/heights.md)
BLOCKS = 36  # the mean residuals of about so many parts of the reference surface are its waviness


def level_uncertainty(
    terms: np.ndarray, residuals: np.ndarray, reference: np.ndarray, noise: float, stride_px: int
) -> LevelUncertainty:
    """Least squares' own covariance, with the number of points that are truly independent.

    `terms`, `residuals` and the mask `reference` are maps of points `stride_px` apart. `noise` is
    the standard uncertainty of one height.
    """
    design = terms[reference]
    count = len(design)
    independent = max(count * min(stride_px / SHARED_ERROR_PX, 1) ** 2, design.shape[1])
    waviness = _waviness(residuals, reference)
    # The longest waves pass for tilt and leave no residual. So a residual that is all waviness
    # counts as a single value, which random surfaces of every grain size bear out.
    wavy_share = waviness**2 / max(np.mean(residuals[reference] ** 2), np.finfo(float).tiny)
    variance_of_mean = noise**2 / independent + waviness**2 * wavy_share
    covariance = variance_of_mean * np.linalg.pinv(design.T @ design / count, hermitian=True)
    return LevelUncertainty(covariance, waviness)


def _waviness(residuals: np.ndarray, reference: np.ndarray) -> float:
    rows, columns = np.nonzero(reference)
    side = max(round(np.sqrt(len(rows) / BLOCKS)), 1)
    block = rows // side * reference.shape[1] + columns // side
    means = np.bincount(block, residuals[reference])[block] / np.bincount(block)[block]
    return float(np.sqrt(np.mean(means**2)))
