"""Denoising by sparse-code shrinkage (Shang and Zheng 2005). See docs/denoising.md."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.features.basis import PATCH, load_basis, shipped_basis
from fusion_core.features.noise import estimate_sigma, from_planes, sigmas_to_remove, to_planes
from fusion_core.imaging import patches
from fusion_core.imaging.guided import box_mean
from fusion_core.imaging.pixels import Levels
from fusion_core.imaging.tiles import tiles_in_parallel
from fusion_core.model.progress import Progress, nth, part, silent
from fusion_core.model.region import Region

__all__ = ["denoise", "estimate_sigma", "load_basis"]

TILE_PX = 232  # with its margins, every stride fits it evenly
# A patch less a stride, so that as many patches cover a tile's edge as its middle.
MARGIN_PX = 12
# Of the first pass and the second, for brightness and for the colours, which hold less detail. Two
# passes on the same patches would repeat each other's errors.
BRIGHTNESS_STRIDES, COLOUR_STRIDES = (5, 4), (8, 6)
NEIGHBOURS = 2  # patches to each side, from which a component's density is fitted: 25 in all
MIN_RELATIVE_NOISE = 1e-6  # of the largest value; less is the rounding of float32
MIN_SIGNAL_VARIANCE = 1e-6  # makes the threshold finite, yet far above any noise
SPECK_SIGMAS = 4  # noise alone exceeds this at one pixel in 16,000
SPECK_NOISE_GAIN = 0.375  # of the 3 x 3 Gaussian: the root of the sum of its squared weights
SPECK_SURROUND_PX = 24  # radius; 2,401 pixels, among which a speck hardly counts


def denoise(
    image: np.ndarray,
    sigma: float | None = None,
    basis: np.ndarray | None = None,
    progress: Progress = silent,
    strength: float = 1.0,
    *,
    one_pass: bool = False,
    camera_sigma: float = 0.0,
) -> np.ndarray:
    """A cleaner copy of a grey or RGB picture, of the same shape and type.

    Sliding patches are turned into the components of a sparse basis, and each is shrunk to its most
    probable value under a Laplace density. A second pass, guided by the first, is a Wiener filter
    on the same components. It assumes white noise of one strength.

    Parameters
    ----------
    sigma
        The noise's standard deviation in the picture's own units. None estimates it, and leaves
        what may be the specimen's own: grain that is faint, or that is not white.
    basis
        From `load_basis`; None takes the shipped one.
    strength
        Multiplies a given `sigma`. Otherwise, each step above 1 adds all the grain that is found
        to the noise level, the doubtful too.
    one_pass
        Stop after the shrinkage, as the paper does.
    camera_sigma
        White grain up to this level is known to be noise, however faint.
    """
    if sigma is not None and not 0 <= sigma < math.inf:
        raise InputError(f"The noise level must be 0 or more, not {sigma:g}.")
    if not 0 <= strength < math.inf:
        raise InputError(f"The strength must be 0 or more, not {strength:g}.")
    if image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        raise InputError(f"An array of shape {image.shape} is not a grey or RGB picture.")
    if not np.isfinite(image).all():
        raise InputError("The picture has pixels that are not numbers, so it cannot be denoised.")
    matrix = shipped_basis() if basis is None else basis
    planes = to_planes(image)
    for index, noise in enumerate(sigmas_to_remove(image, sigma, strength, camera_sigma)):
        hook = nth(progress, index, len(planes))
        if noise > MIN_RELATIVE_NOISE * np.abs(planes[index]).max() > 0:
            level = planes[index].mean()  # a pedestal would cost float32 its precision
            scaled = (planes[index] - level) / noise
            strides = COLOUR_STRIDES if index else BRIGHTNESS_STRIDES
            clean = _shrunk(scaled, matrix, strides[0], hook if one_pass else part(hook, 0, 0.35))
            if not one_pass:
                clean = _refined(scaled, clean, matrix, strides[1], part(hook, 0.35, 1))
                clean = _with_specks(scaled, clean)
            planes[index] = level + noise * clean
    return Levels(0, 1).from_unit(from_planes(planes), image.dtype)


def _shrunk(noisy: np.ndarray, matrix: np.ndarray, stride: int, progress: Progress) -> np.ndarray:
    """The paper's shrinkage, for noise of variance 1."""

    def shrink(tile: np.ndarray) -> np.ndarray:
        codes = _transformed(patches.cut(tile, PATCH, stride), matrix.T)
        # A Laplace density of deviation d has b = √2 / d; the noise is taken out of d.
        threshold = np.sqrt(2 / np.maximum(_mean_nearby(codes * codes) - 1, MIN_SIGNAL_VARIANCE))
        removed = np.minimum(np.maximum(codes, -threshold), threshold)
        return tile - patches.average(_transformed(removed, matrix), tile.shape, stride)

    return _by_tiles(shrink, [noisy], progress)


def _refined(
    noisy: np.ndarray, pilot: np.ndarray, matrix: np.ndarray, stride: int, progress: Progress
) -> np.ndarray:
    """A Wiener filter for noise of variance 1, which takes each component's power from `pilot`."""

    def refine(tile: np.ndarray, pilot_tile: np.ndarray) -> np.ndarray:
        codes = _transformed(patches.cut(tile, PATCH, stride), matrix.T)
        power = np.square(_transformed(patches.cut(pilot_tile, PATCH, stride), matrix.T))
        loss = 1 / (power + 1)
        gain = 1 - loss
        # A patch counts the more, the less noise it lets through.
        weights = 1 / (1 + np.vecdot(gain, gain)) ** 2
        removed = _transformed(codes * loss * weights[..., None], matrix)
        down, across = (_covering(length, stride) for length in tile.shape)
        return tile - patches.add_up(removed, tile.shape, stride) / (down @ weights @ across.T)

    return _by_tiles(refine, [noisy, pilot], progress)


def _covering(length: int, stride: int) -> np.ndarray:
    """Along one axis, a (pixel, patch) matrix that is 1 where the patch covers the pixel."""
    offsets = np.arange(length)[:, None] - patches.starts(length, PATCH, stride)
    return ((offsets >= 0) & (offsets < PATCH)).astype(np.float32)


def _with_specks(noisy: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """Put back spots that lost more than noise explains: shrinkage fades tiny inclusions."""
    removed_power = np.square(cv2.GaussianBlur(noisy - clean, (3, 3), 0) / SPECK_NOISE_GAIN)
    # Bright areas hold more noise than dark ones.
    noise_power = np.maximum(box_mean(removed_power, SPECK_SURROUND_PX), 1)
    specks = removed_power > SPECK_SIGMAS**2 * noise_power
    return np.where(cv2.dilate(specks.view(np.uint8), np.ones((3, 3), np.uint8)), noisy, clean)


def _transformed(grid: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`grid @ matrix` as one large product, which is faster than one for each row of the grid."""
    return np.tensordot(grid, matrix, 1)


def _mean_nearby(grid: np.ndarray) -> np.ndarray:
    """The mean over the neighbouring patches of a (rows, columns, components) grid."""

    def averaging_matrix(length: int) -> np.ndarray:
        near = np.abs(np.arange(length)[:, None] - np.arange(length)) <= NEIGHBOURS
        weights = near.astype(np.float32)
        return weights / weights.sum(axis=1, keepdims=True)

    return averaging_matrix(grid.shape[1]) @ np.tensordot(averaging_matrix(grid.shape[0]), grid, 1)


def _by_tiles(
    work: Callable[..., np.ndarray], planes: list[np.ndarray], progress: Progress
) -> np.ndarray:
    """Apply `work` to the same tile of every plane, mirrored beyond the picture's edges."""
    padded = [np.pad(plane, MARGIN_PX, "symmetric") for plane in planes]
    tiles = list(Region.whole(planes[0].shape).shifted(MARGIN_PX, MARGIN_PX).tiles(TILE_PX))

    def work_on(box: Region) -> np.ndarray:
        return work(*(plane[box.slices] for plane in padded))

    return tiles_in_parallel(work_on, tiles, padded[0].shape, MARGIN_PX, progress, "Denoising")
