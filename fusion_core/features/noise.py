"""How much grain, in a photographer's sense, a picture holds, and how much is surely noise."""

import math
from typing import NamedTuple

import numpy as np

from fusion_core.imaging import patches
from fusion_core.imaging.pixels import Levels

PATCH = 7  # 49 directions, of which texture fills few
SAMPLES = 40_000  # by chance, the 49 variances then scatter by 2 √(49 / 40,000) = 7 % at most
# From the weakest direction to this one, white noise stays level and texture rises. Texture is
# taken to hold this many times its rise even in the weakest.
SHOULDER, TEXTURE_PER_RISE = 18, 1.5
# By chance, white noise rises too. That hides this share of it, over the root of the pixels' count.
CHANCE_RISE, MOST_HIDDEN = 27, 0.7
# Faint white grain may be the specimen's own, and no one picture can tell. These bound it.
OWN_GRAIN_OF_SCALE, OWN_GRAIN_OF_BRIGHTEST = 1 / 60, 1 / 30
OWN_COLOUR_SHARE = 1 / 8  # of that; a specimen's grain has little colour, and rounding adds as much
MIN_GAIN = 2 / 12  # twice the variance of rounding to whole grey levels
# Brightness and two colour differences. Orthonormal, so white noise stays white and as strong.
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(
    np.float32
)


class Grain(NamedTuple):
    """Standard deviations, in a plane's own units."""

    total: float  # of all that looks like noise, fine texture included
    white: float  # of the part that is equally strong at all fine scales, as texture is not


def to_planes(image: np.ndarray) -> np.ndarray:
    """A float32 (planes, rows, columns) array: the grey picture, or the opponent colours."""
    pixels = image.astype(np.float32)
    return pixels[None] if image.ndim == 2 else np.tensordot(OPPONENT, pixels, (1, 2))


def from_planes(planes: np.ndarray) -> np.ndarray:
    return planes[0] if len(planes) == 1 else np.tensordot(planes, OPPONENT, (0, 0))


def estimate_sigma(image: np.ndarray) -> float:
    """The grain's standard deviation in the picture's own units; for colour, the channels' RMS."""
    return overall([plane_grain(plane).total for plane in to_planes(image)])


def overall(plane_sigmas: list[float]) -> float:
    return math.sqrt(np.mean(np.square(plane_sigmas)))


def sigmas_to_remove(
    image: np.ndarray, sigma: float | None, strength: float, camera_sigma: float = 0.0
) -> list[float]:
    """The noise level to denoise each plane for. The arguments are those of `denoise`."""
    grains = [plane_grain(plane) for plane in to_planes(image)]
    if sigma is not None:
        sigmas = [strength * share for share in _shared_out(sigma, grains)]
    else:
        sigmas = [
            min(strength, 1) * safe + max(strength - 1, 0) * grain.total
            for safe, grain in zip(_safe_sigmas(image, grains, camera_sigma), grains, strict=True)
        ]
    # Under dense texture, a filter gains only sigma⁴ / total², which rounding may undo.
    least_gain = 0 if image.dtype.kind == "f" else MIN_GAIN
    return [
        each if each**4 >= least_gain * grain.total**2 else 0.0
        for each, grain in zip(sigmas, grains, strict=True)
    ]


def _safe_sigmas(image: np.ndarray, grains: list[Grain], camera_sigma: float) -> list[float]:
    most_own = _most_own_grain(image)
    colours = [
        _safe_sigma(grain, OWN_COLOUR_SHARE * most_own, camera_sigma) for grain in grains[1:]
    ]
    # Noise in the colours is the camera's, so brightness has as much. Grey grain adds up there.
    known = max(camera_sigma, min(colours, default=0))
    return [_safe_sigma(grains[0], math.sqrt(len(grains)) * most_own, known), *colours]


def _shared_out(sigma: float, grains: list[Grain]) -> list[float]:
    """Brightness gets what the colours lack: grey saved as RGB has no noise in its colours."""
    found = overall([grain.total for grain in grains])
    if not found:
        return [sigma] * len(grains)
    colours = [min(grain.total * max(sigma / found, 1), sigma) for grain in grains[1:]]
    return [math.sqrt(len(grains) * sigma**2 - sum(each**2 for each in colours)), *colours]


def _most_own_grain(image: np.ndarray) -> float:
    black, white, _ = Levels.of(image)
    brightest = float(image.max())
    return min(OWN_GRAIN_OF_SCALE * (white - black), OWN_GRAIN_OF_BRIGHTEST * (brightest - black))


def _safe_sigma(grain: Grain, most_own: float, camera_sigma: float) -> float:
    """The most that can be removed with no loss, even if all the doubtful grain is the specimen's.

    Taking a share s from grain of variance noise + own leaves the error (1 - s)² noise + s² own.
    That is no more than before while s (noise + own) is at most twice the noise.
    """
    beyond_own = 2 * (grain.white**2 - most_own**2)
    known = min(2 * grain.white**2, camera_sigma**2)
    return min(math.sqrt(max(beyond_own, known)), grain.total)


def plane_grain(plane: np.ndarray) -> Grain:
    """Zero if the plane is too small to tell.

    Texture fills few of the patches' principal directions, and noise fills all alike (Chen, Zhu and
    Heng 2015). Noise that is smeared over neighbouring pixels reads low, and is not white.
    """
    if min(plane.shape) < 2 * PATCH:
        return Grain(0, 0)
    count = min(SAMPLES, 2 * plane.size)
    sample = patches.sample(plane, PATCH, count, np.random.default_rng(0)).astype(np.float64)
    sample = sample[np.ptp(sample, axis=1) > 0]  # glare and blank borders show no noise
    if len(sample) < 2 * PATCH**2:
        return Grain(0, 0)
    variances = np.linalg.eigvalsh(np.cov(sample, rowvar=False))
    white = variances[0] - TEXTURE_PER_RISE * (variances[SHOULDER] - variances[0])
    white /= 1 - min(CHANCE_RISE / math.sqrt(min(plane.size, SAMPLES)), MOST_HIDDEN)
    # Drop the largest until the rest lie evenly about their mean, as those of noise do.
    while variances.mean() > np.median(variances) and len(variances) > 2:
        variances = variances[:-1]
    total = max(variances.mean(), 0)
    return Grain(math.sqrt(total), math.sqrt(np.clip(white, 0, total)))
