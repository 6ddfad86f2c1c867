"""How much white noise a picture holds."""

import numpy as np

from fusion_core.imaging import patches

PATCH = 7  # 49 directions, of which texture fills few
SAMPLES = 40_000  # by chance, the 49 variances then scatter by 2 √(49 / 40,000) = 7 % at most
# Brightness and two colour differences. Orthonormal, so white noise stays white and as strong.
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(
    np.float32
)


def to_planes(image: np.ndarray) -> np.ndarray:
    """A float32 (planes, rows, columns) array: the grey picture, or the opponent colours."""
    pixels = image.astype(np.float32)
    return pixels[None] if image.ndim == 2 else np.tensordot(OPPONENT, pixels, (1, 2))


def from_planes(planes: np.ndarray) -> np.ndarray:
    return planes[0] if len(planes) == 1 else np.tensordot(planes, OPPONENT, (0, 0))


def estimate_sigma(image: np.ndarray) -> float:
    """The noise's standard deviation in the picture's own units; for colour, the channels' RMS."""
    return float(np.sqrt(np.mean([plane_sigma(plane) ** 2 for plane in to_planes(image)])))


def plane_sigma(plane: np.ndarray) -> float:
    """The standard deviation of white noise, in the plane's units; 0 if it is too small to tell.

    Texture fills few of the patches' principal directions, and noise fills all alike (Chen, Zhu and
    Heng 2015). Noise that is smeared over neighbouring pixels reads low.
    """
    if min(plane.shape) < 2 * PATCH:
        return 0.0
    count = min(SAMPLES, 2 * plane.size)
    sample = patches.sample(plane, PATCH, count, np.random.default_rng(0)).astype(np.float64)
    sample = sample[np.ptp(sample, axis=1) > 0]  # glare and blank borders show no noise
    if len(sample) < 2 * PATCH**2:
        return 0.0
    variances = np.linalg.eigvalsh(np.cov(sample, rowvar=False))
    # Drop the largest until the rest lie evenly about their mean, as those of noise do.
    while variances.mean() > np.median(variances) and len(variances) > 2:
        variances = variances[:-1]
    return float(np.sqrt(max(variances.mean(), 0)))
