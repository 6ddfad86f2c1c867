"""The uncertainty of a figure that is a weighted sum of a profile's heights.

Neighbouring heights share their error, so a mean of many is far less sure than their count says.
"""

import numpy as np

from fusion_core.analysis.topography.level_uncertainty import SHARED_ERROR_PX
from fusion_core.analysis.topography.profile import Profile

# A height's error is taken as the sum of two parts. Each has a share of the map's variance, and a
# length over which its correlation falls to 1/e. The long one is the bias of a slope or a texture.
# The shares exceed 1, since the map is too hopeful beside gaps. See tests/benchmarks/profiles.py.
ERROR_PARTS = ((0.9, SHARED_ERROR_PX), (0.3, 300))


def sum_variance(profile: Profile, weights: np.ndarray) -> float:
    """Of the sum of `weights` times the heights. Points in gaps must have no weight."""
    variance = shared_variance(profile, weights * np.nan_to_num(profile.gap_error))
    variance += profile.drift.sum_variance(weights, profile.points)
    if profile.pixel_uncertainty is not None:
        errors = weights * np.nan_to_num(profile.pixel_uncertainty)
        for share, length_px in ERROR_PARTS:
            averaged = errors * np.sqrt(_left_by_averaging(profile, length_px))
            variance += share * shared_variance(profile, averaged, length_px)
    return variance


def point_uncertainty(profile: Profile) -> np.ndarray:
    """The standard uncertainty of each of the profile's heights; NaN without a map of them."""
    if profile.pixel_uncertainty is None:
        return np.full_like(profile.height, np.nan)
    left = sum(share * _left_by_averaging(profile, length) for share, length in ERROR_PARTS)
    return np.sqrt(profile.pixel_uncertainty**2 * left + profile.gap_error**2)


def shared_variance(
    profile: Profile, errors: np.ndarray, length_px: float = SHARED_ERROR_PX
) -> float:
    """Of the sum of errors of these signed sizes, one a point, which are alike over a length."""
    count = len(errors)
    # Summed for each lag. The plain sum would take seconds along a mosaic.
    products = np.fft.irfft(np.abs(np.fft.rfft(errors, 2 * count)) ** 2)[:count]
    correlation = np.exp(-np.square(np.arange(count) * profile.spacing_px / length_px))
    return max(float(2 * products @ correlation - products[0]), 0)


def _left_by_averaging(profile: Profile, length_px: float) -> np.ndarray:
    """The share of the variance that is left in the mean across the band.

    It runs from 1 for a narrow band to √π length / width for a wide one, as the exact sum does.
    """
    width_px = profile.width_px * profile.measured_share
    return 1 / np.sqrt(1 + np.square(width_px / length_px) / np.pi)
