"""A filter over Z and space, fitted to each stack without knowing the truth or the optics.

The picture interpolated at best focus is right but for noise. The filter adds to it a mix of
bands, from that picture and from two averages over Z. Stein's unbiased risk estimate gives the
expected error of any mix from the noise alone, and the least error is one linear solve. Plain
areas get a mix of their own, so that a lone scratch is not smoothed along with them.
"""

import cv2
import numpy as np

from fusion_core.methods.surface.noise import Noise
from fusion_core.prepare.frames import INTERPOLATION

_BLURS = ((5, 0.7), (7, 1.2), (15, 2.4))  # size and sigma, one after another
MARGIN = 13  # their reach
_PLAIN = 0.3  # detail with this share of the noise's variance counts as half plain
_MOST_SIGMAS = 4  # a larger change would not be the removal of noise


def _band_matrix() -> np.ndarray:
    """From the layers of `_scale_space` to bands. None has a mean, so brightness is kept."""
    depth = len(_BLURS) + 1
    bands = np.kron(np.eye(3), np.eye(depth) - np.eye(depth, k=1))
    bands[depth - 1 :: depth, depth - 1] -= 1
    return np.delete(bands, depth - 1, axis=0)


_BANDS = _band_matrix()


def fit_mix(
    pictures: np.ndarray, shared: np.ndarray, where: np.ndarray, noise: Noise, resampled: bool
) -> np.ndarray:
    """The weights of the layers: one row for everywhere, and one more for plain areas.

    `shared[s]` is the share of one frame's noise variance that picture s has in common with
    picture 0, for each pixel `where` the fit looks.
    """
    layers = _scale_space(pictures)
    variance = noise.variance(layers[-1])
    plain, variance = _plainness(layers, variance)[where], variance[where]
    bands = _BANDS @ layers.reshape(len(layers), -1).take(np.flatnonzero(where), axis=1)
    bands = np.vstack([bands, bands * plain])
    passed = _noise_passed(resampled)
    in_bands = [_BANDS @ np.kron(shared @ (variance * gate), passed) for gate in (1, plain)]
    normal = bands @ bands.T + 1e-3 * variance.sum() * np.eye(len(bands))
    mix = np.linalg.solve(normal, -np.concatenate(in_bands))
    # No filter can take out more than there is. One that claims to has been told too much noise.
    taken, there = mix @ normal @ mix, shared[0] @ variance * passed[0]
    mix *= min(there / max(taken, 1e-30), 1)
    return (mix.reshape(2, -1) @ _BANDS).astype(np.float32)


def correction(pictures: np.ndarray, mix: np.ndarray, noise: Noise) -> np.ndarray:
    """What to add to `pictures[0]`."""
    layers = _scale_space(pictures)
    variance = noise.variance(layers[-1])
    change, in_plain = np.tensordot(mix, layers, 1)
    change += in_plain * _plainness(layers, variance)
    most = _MOST_SIGMAS * np.sqrt(variance)
    return np.maximum(np.minimum(change, most), -most)


def _scale_space(pictures: np.ndarray) -> np.ndarray:
    """Each picture, followed by ever more blurred copies of it."""
    layers = np.empty((len(pictures), len(_BLURS) + 1, *pictures.shape[1:]), np.float32)
    layers[:, 0] = pictures
    for own in layers:
        for level, (size, sigma) in enumerate(_BLURS):
            cv2.GaussianBlur(own[level], (size, size), sigma, own[level + 1])
    return layers.reshape(-1, *pictures.shape[1:])


def _plainness(layers: np.ndarray, variance: np.ndarray) -> np.ndarray:
    narrow = layers[len(_BLURS) + 1 :]
    detail = cv2.GaussianBlur(np.square(narrow[1] - narrow[2]), (9, 9), 1.8)
    level = np.float32(_PLAIN) * variance
    return level / (level + detail)


def _noise_passed(resampled: bool) -> np.ndarray:
    """How much of a pixel's noise each level of blur keeps."""
    speck = np.zeros((4 * MARGIN + 1,) * 2, np.float32)
    speck[2 * MARGIN, 2 * MARGIN] = 1
    if resampled:  # which smooths noise; a shift near half a pixel does so most
        shift = np.array([[1, 0, 0.4], [0, 1, 0.4]])
        speck = cv2.warpAffine(speck, shift, speck.shape, flags=INTERPOLATION)
    return (_scale_space(speck[None]) * speck).sum(axis=(1, 2))
