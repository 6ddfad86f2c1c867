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

_BLURS = ((5, 0.7), (7, 1.2), (15, 2.4))  # size and sigma, applied in turn: an octave each
MARGIN = 13  # their reach
_PLAIN = 0.3  # detail with this share of the noise's variance counts as half plain
_MOST_SIGMAS = 4  # a larger change would not be the removal of noise
_PICTURES = 3  # as `blend_weights` makes them
_DETAIL_WINDOW = (9, 9), 1.8  # about 40 pixels, which tells detail from noise and keeps a scratch
_RIDGE = 1e-3  # of the noise's variance; bands may be nearly the same, or empty
_RESAMPLING_SHIFT_PX = 0.4  # resampling smooths noise, most of all near half a pixel


def _band_matrix() -> np.ndarray:
    """From the layers of `_scale_space` to bands. None has a mean, so brightness is kept."""
    depth = len(_BLURS) + 1
    bands = np.kron(np.eye(_PICTURES), np.eye(depth) - np.eye(depth, k=1))
    bands[depth - 1 :: depth, depth - 1] -= 1
    return np.delete(bands, depth - 1, axis=0)


_BANDS = _band_matrix()


def fit_mix(
    pictures: np.ndarray, covariance: np.ndarray, where: np.ndarray, noise: Noise, resampled: bool
) -> np.ndarray:
    """The weights of the layers: one row for everywhere, and one more for plain areas.

    `covariance[s]` is the share of one frame's noise variance that picture s has in common with
    picture 0, for each pixel `where` the fit looks.
    """
    layers = _scale_space(pictures)
    variance = noise.variance(layers[-1])
    plain, variance = _plainness(layers, variance)[where], variance[where]
    bands = _BANDS @ layers.reshape(len(layers), -1).take(np.flatnonzero(where), axis=1)
    bands = np.vstack([bands, bands * plain])
    passed = _noise_passed(resampled)
    in_bands = [_BANDS @ np.kron(covariance @ (variance * gate), passed) for gate in (1, plain)]
    normal = bands @ bands.T + _RIDGE * variance.sum() * np.eye(len(bands))
    mix = np.linalg.solve(normal, -np.concatenate(in_bands))
    # No filter can take out more than there is. One that claims to has been told too much noise.
    removed_energy, noise_energy = mix @ normal @ mix, covariance[0] @ variance * passed[0]
    if removed_energy > noise_energy:
        mix *= noise_energy / removed_energy
    return (mix.reshape(2, -1) @ _BANDS).astype(np.float32)


def correction(pictures: np.ndarray, mix: np.ndarray, noise: Noise) -> np.ndarray:
    """What to add to `pictures[0]`."""
    layers = _scale_space(pictures)
    variance = noise.variance(layers[-1])
    change, in_plain = np.tensordot(mix, layers, 1)
    change += in_plain * _plainness(layers, variance)
    limit = _MOST_SIGMAS * np.sqrt(variance)
    return np.maximum(np.minimum(change, limit), -limit)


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
    detail = cv2.GaussianBlur(np.square(narrow[1] - narrow[2]), *_DETAIL_WINDOW)
    level = np.float32(_PLAIN) * variance
    return level / (level + detail)


def _noise_passed(resampled: bool) -> np.ndarray:
    """How much of a pixel's noise each level of blur keeps."""
    impulse = np.zeros((4 * MARGIN + 1,) * 2, np.float32)
    impulse[2 * MARGIN, 2 * MARGIN] = 1
    if resampled:
        shift = np.array([[1, 0, _RESAMPLING_SHIFT_PX], [0, 1, _RESAMPLING_SHIFT_PX]])
        impulse = cv2.warpAffine(impulse, shift, impulse.shape, flags=INTERPOLATION)
    return (_scale_space(impulse[None]) * impulse).sum(axis=(1, 2))
