"""Spots so narrow that their edge has detail in every cell, but that are smooth inside.

A random texture has patches that are nearly as smooth. So the cells only propose spots, and a spot
counts if they and the frame's own pixels together are far beyond the chance of that texture.
"""

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.holes.close_up import CloseUp
from fusion_core.height.holes.spots import Rims
from fusion_core.imaging.grid import CELL_PX
from fusion_core.imaging.morphology import dilate, square
from fusion_core.imaging.smoothing import blur
from fusion_core.imaging.statistics import SIGMA_PER_MAD

_AROUND_SIGMA_CELLS, _TEXTURE_SIGMA_CELLS = 3, 12  # the surroundings, and what shows their chance
_SPOT_SIGMA_CELLS = 0.7  # pools about the cells of the narrowest hole
_RIM_CELLS = 5  # a radius that is clear of such a spot
_PROPOSED_SIGMAS = 3.7  # rendered holes of 14 pixels reach 4.4, as do a few patches of each field
_MOST_PROPOSED = 100  # each takes half a millisecond
_SMOOTH_SIGMAS = 10  # of cells and pixels, added; whole fields of random texture reach 9
_DISC_PX = 11  # a diameter that keeps clear of the blurred edge of a 14 pixel hole
_NOISE_SIGMA_PX = 0.7  # of a blur that leaves a sixth of the noise, and most of any texture
_LEAST_VARIANCE = 1e-6  # rounding to 8 bits leaves about that
_LEAST_SIGMA_NATS = 0.45  # of a random texture's roughness; one square may show less by chance
_DARKNESS_WEIGHT = 0.5  # less than the signs of smoothness: any texture has dark and bright spots
_LEAST_RANGE = 0.01  # of the light around: about the noise
_TINY = 1e-12  # keeps a blank field from dividing by zero
_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def find_smooth_spots(
    curves: FocusCurves, rims: Rims, detail: np.ndarray, light: np.ndarray, close_up: CloseUp
) -> np.ndarray:
    """A map of cells. `detail` is the log energy of each at the level's focus, in nats."""
    unlike = _DARKNESS_WEIGHT * abs(_darkness(light))
    evidence = _in_sigmas(_below_around(detail) + _evenness(light) + unlike)
    is_proposed = (evidence == cv2.dilate(evidence, square(2))) & (evidence > _PROPOSED_SIGMAS)
    middles = np.flatnonzero(is_proposed & (curves.relief.share == 0))
    middles = middles[rims.are_planes(rims.around(middles, _RIM_CELLS))]
    middles = middles[np.argsort(-evidence.take(middles), kind="stable")[:_MOST_PROPOSED]]
    spots = np.zeros(detail.shape, bool)
    if middles.size:
        centres = np.transpose(np.unravel_index(middles, detail.shape))
        squares = close_up.at_focus(centres, rims.level.take(middles))
        sigmas = evidence.take(middles) + _smoothness(squares)
        spots.put(middles[sigmas > _SMOOTH_SIGMAS], True)
    return dilate(spots, 1)


def _evenness(light: np.ndarray) -> np.ndarray:
    """By how many nats the light varies less among a cell's neighbours than around them."""
    span = cv2.morphologyEx(light, cv2.MORPH_GRADIENT, _NEIGHBOURS)
    return _below_around(np.log(span + _LEAST_RANGE * abs(light) + _TINY))


def _darkness(light: np.ndarray) -> np.ndarray:
    """A spot of another brightness has a strong edge, which hides its lack of detail."""
    return _in_sigmas(blur(light, _AROUND_SIGMA_CELLS) - blur(light, _SPOT_SIGMA_CELLS))


def _below_around(values: np.ndarray) -> np.ndarray:
    return blur(values, _AROUND_SIGMA_CELLS) - values


def _in_sigmas(values: np.ndarray) -> np.ndarray:
    centred = values - blur(values, _TEXTURE_SIGMA_CELLS)
    return centred / np.sqrt(blur(centred**2, _TEXTURE_SIGMA_CELLS) + _TINY)


def _smoothness(squares: np.ndarray) -> np.ndarray:
    """By how many standard deviations the middle of each square is smoother than the rest."""
    side = squares.shape[-1]
    roughness = _log_roughness(squares.reshape(-1, side)).reshape(squares.shape)
    middle = slice(side // 2 - CELL_PX, side // 2 + CELL_PX + 1)  # it is known to a cell
    whole_discs = slice(_DISC_PX // 2, -(_DISC_PX // 2), 3)  # neighbours add little
    sample = roughness[:, whole_discs, whole_discs]
    low, usual, high = np.quantile(sample, (0.25, 0.5, 0.75), axis=(1, 2))
    sigma = np.maximum((high - low) / 2 * SIGMA_PER_MAD, _LEAST_SIGMA_NATS)
    return (usual - roughness[:, middle, middle].min(axis=(1, 2))) / sigma


def _log_roughness(grey: np.ndarray) -> np.ndarray:
    """The variance in a disc around each pixel, less the glow that a hole's rim casts into it."""
    grey = blur(grey - grey.mean(), _NOISE_SIGMA_PX)
    y, x = np.mgrid[:_DISC_PX, :_DISC_PX] - _DISC_PX // 2
    squared = x**2 + y**2
    disc = np.float32(np.sqrt(squared) < (_DISC_PX - 0.5) / 2)
    glows = disc * np.array([disc, x, y, x * x, x * y, y * y, squared**2])
    basis = np.linalg.qr(glows.reshape(len(glows), -1).T).Q.T.reshape(glows.shape)
    explained = sum(cv2.filter2D(grey, -1, each) ** 2 for each in basis)
    residual = cv2.filter2D(grey**2, -1, disc) - explained
    return np.log(residual.clip(0) / disc.sum() + _LEAST_VARIANCE)
