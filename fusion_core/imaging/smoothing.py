"""Gaussian windows over float32 maps: plain means, weighted means and fitted planes."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.parallel import all_in_parallel

SIGMA_PER_CUTOFF = 0.18739  # √(ln 2 / 2) / π: the Gaussian then passes half of that wavelength
_RIDGE = 0.01  # added to the variance of the positions, so that points on one line still fit
_WIDEST_SIGMA = 3.0  # a wider blur is done at half the size, which is faster and hardly differs


class LocalPlanes(NamedTuple):
    value: np.ndarray  # of each point's own plane, at that point
    residual: np.ndarray  # RMS of the values around it, from that plane


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    if sigma > _WIDEST_SIGMA and min(plane.shape) > 4:
        # Halving and doubling each add a variance of 1.
        coarse = blur(cv2.pyrDown(plane), np.sqrt(sigma**2 - 2) / 2)
        return cv2.pyrUp(coarse, dstsize=plane.shape[::-1])
    size = 2 * max(round(2.5 * sigma), 1) + 1
    return cv2.GaussianBlur(plane, (size, size), sigma)


def extended(plane: np.ndarray, margin: int) -> np.ndarray:
    """`plane` with a margin that continues its slopes, which a filter's mirror would fold back."""
    return np.pad(plane, margin, mode="reflect", reflect_type="odd")


def laplacian(plane: np.ndarray) -> np.ndarray:
    """Zero for any plane, at the border too."""
    return cv2.Laplacian(extended(plane, 1), -1)[1:-1, 1:-1]


def rise_along(plane: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """How fast `plane` rises in the direction in which a map of `distance` grows."""
    (down, across), (away_down, away_across) = all_in_parallel(np.gradient, (plane, distance))
    return down * away_down + across * away_across


def sharpening(plane: np.ndarray, variance: float, limit: float) -> np.ndarray:
    """What to add to undo a blur of this `variance`, to first order.

    It stays within `limit`, since at a kink it would overshoot.
    """
    return np.clip(np.float32(-variance / 2) * laplacian(plane), -limit, limit)


def weighted_mean(values: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """Zero where no weight is near."""
    return blur(values * weight, sigma) / (blur(weight, sigma) + np.float32(1e-20))


def local_planes(values: np.ndarray, weight: np.ndarray, sigma: float) -> LocalPlanes:
    """Weighted least-squares planes, one around each point."""
    offsets = np.arange(-int(3 * sigma), int(3 * sigma) + 1) / sigma
    kernels = [np.exp(-(offsets**2) / 2) * offsets**power for power in range(3)]

    def moment(plane: np.ndarray, x_power: int, y_power: int) -> np.ndarray:
        along_x, along_y = kernels[x_power], kernels[y_power]
        return cv2.sepFilter2D(plane, -1, along_x, along_y, borderType=cv2.BORDER_CONSTANT)

    # The residual is a small difference of large moments, so only those need double precision.
    exact = weight.astype(float) * values
    exact_total, sum_z, sum_zz = all_in_parallel(
        lambda plane: moment(plane, 0, 0), (weight.astype(float), exact, exact * values)
    )
    exact_total += 1e-12
    exact_mean = sum_z / exact_total
    exact_variance = sum_zz / exact_total - exact_mean**2
    weight, weighted, total, mean_z, cov_zz = (
        each.astype(np.float32) for each in (weight, exact, exact_total, exact_mean, exact_variance)
    )

    def means(plane: np.ndarray, *powers: tuple[int, int]) -> list[np.ndarray]:
        return all_in_parallel(lambda x_and_y: moment(plane, *x_and_y) / total, powers)

    mean_x, mean_y, xx, yy, xy = means(weight, (1, 0), (0, 1), (2, 0), (0, 2), (1, 1))
    xz, yz = means(weighted, (1, 0), (0, 1))
    cov_xx = xx - mean_x**2 + _RIDGE
    cov_yy = yy - mean_y**2 + _RIDGE
    cov_xy = xy - mean_x * mean_y
    cov_xz = xz - mean_x * mean_z
    cov_yz = yz - mean_y * mean_z
    determinant = cov_xx * cov_yy - cov_xy**2
    slope_x = (cov_xz * cov_yy - cov_yz * cov_xy) / determinant
    slope_y = (cov_yz * cov_xx - cov_xz * cov_xy) / determinant
    value = mean_z - slope_x * mean_x - slope_y * mean_y
    variance = np.maximum(cov_zz - slope_x * cov_xz - slope_y * cov_yz, 0)
    return LocalPlanes(value, np.sqrt(variance))
