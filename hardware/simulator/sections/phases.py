"""Sections of several phases. A map of labels is the truth, and `pictured` makes its picture."""

from collections.abc import Sequence

import cv2
import numpy as np

PHASE_SHARES, PORE_SHARE = (0.25,), 0.02  # of the demonstration's section
REFLECTANCES = (0.08, 0.42, 0.75)  # of its pores, second phase and matrix


def islands(
    shape: tuple[int, int], shares: Sequence[float], size_px: float, seed: int = 0
) -> np.ndarray:
    """Labels from 0 for phases with these shares; the last label is the matrix, with the rest.

    The islands are about `size_px` wide, and every phase borders on every other.
    """
    random = np.random.default_rng(seed)
    labels = np.full(shape, len(shares), np.uint8)
    for label, share in enumerate(shares):
        free = labels == len(shares)
        waves = _waves(shape, size_px / 3, random)
        labels[free & (waves < np.quantile(waves[free], share / free.mean()))] = label
    return labels


def pores(shape: tuple[int, int], share: float, radius_px: float, seed: int = 0) -> np.ndarray:
    """A mask of discs, from half to one and a half times this radius, over about this share."""
    random = np.random.default_rng(seed)
    mask = np.zeros(shape, np.uint8)
    for _ in range(max(round(share * mask.size / (np.pi * radius_px**2)), 1)):
        row, column = random.integers(shape).tolist()
        cv2.circle(mask, (column, row), round(radius_px * random.uniform(0.5, 1.5)), 1, cv2.FILLED)
    return mask.view(bool)


def textured(labels: np.ndarray, grains_px: Sequence[float], seed: int = 0) -> np.ndarray:
    """Reflectances of phases that differ only in how fine their texture is."""
    random = np.random.default_rng(seed)
    textures = [_waves(labels.shape, size, random) for size in grains_px]
    return 0.5 + 0.1 * np.choose(labels, textures)


def pictured(
    reflectance: np.ndarray,
    blur_px: float = 1.0,
    shading: float = 0.3,
    noise: float = 0.02,
    seed: int = 0,
) -> np.ndarray:
    """8 bits, grey or RGB. The lamp is off centre, and the darkest corner lacks `shading` of it."""
    random = np.random.default_rng(seed)
    picture = np.atleast_3d(cv2.GaussianBlur(reflectance.astype(np.float32), None, blur_px))
    y, x = (np.linspace(-1, 1, size) - random.uniform(-0.7, 0.7) for size in picture.shape[:2])
    distance = y[:, None, None] ** 2 + x[None, :, None] ** 2
    lit = picture * (1 - shading * distance / distance.max())
    noisy = lit + noise * random.standard_normal(lit.shape, np.float32)
    return np.rint(255 * noisy.clip(0, 1)).astype(np.uint8).reshape(reflectance.shape)


def porous_alloy(shape: tuple[int, int], seed: int = 0) -> np.ndarray:
    """The reflectance of pores and a grey phase in a bright matrix."""
    labels = islands(shape, PHASE_SHARES, min(shape) / 16, seed) + 1
    labels[pores(shape, PORE_SHARE, min(shape) / 70, seed)] = 0
    return np.float32(REFLECTANCES)[labels]


def _waves(shape: Sequence[int], sigma_px: float, random: np.random.Generator) -> np.ndarray:
    """Smooth noise with a standard deviation of 1."""
    step = max(int(sigma_px / 2), 1)  # coarse waves are made small and enlarged, which is quicker
    small = random.standard_normal([size // step + 1 for size in shape], np.float32)
    smooth = cv2.GaussianBlur(small, None, sigma_px / step)
    waves = cv2.resize(smooth, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return (waves - waves.mean()) / waves.std()
