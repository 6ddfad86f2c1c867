"""Denoising by sparse-code shrinkage (Shang and Zheng 2005). See docs/denoising.md."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.features.basis import PATCH, load_basis, shipped_basis
from fusion_core.features.noise import estimate_sigma, from_planes, plane_sigma, to_planes
from fusion_core.imaging import patches
from fusion_core.imaging.guided import box_mean
from fusion_core.imaging.pixels import Levels
from fusion_core.imaging.tiles import tiles_in_parallel
from fusion_core.model.progress import Progress, nth, part, silent
from fusion_core.model.region import Region

__all__ = ["denoise", "estimate_sigma", "load_basis"]

TILE_PX = 112  # with its margins, both strides fit it evenly
# A patch less a stride, so that as many patches cover a tile's edge as its middle.
MARGIN_PX = 12
SHRINK_STRIDE, REFINE_STRIDE = 4, 3  # each pixel gets 16, and then about 28, estimates to average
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
) -> np.ndarray:
    """A cleaner copy of a grey or RGB picture, of the same shape and type.

    Sliding patches are turned into the components of a sparse basis, and each is shrunk to its most
    probable value under a Laplace density. A second pass, guided by the first, is a Wiener filter
    on the same components. It assumes white noise of one strength, so it cleans demosaiced or
    compressed pictures only mildly.

    Parameters
    ----------
    sigma
        The noise's standard deviation in the picture's own units; None estimates it.
    basis
        From `load_basis`; None takes the shipped one.
    strength
        Multiplies the noise level. More smooths more, and takes faint detail with it.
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
    for index, noise in enumerate(strength * each for each in _plane_sigmas(planes, sigma)):
        hook = nth(progress, index, len(planes))
        if noise > MIN_RELATIVE_NOISE * np.abs(planes[index]).max() > 0:
            level = planes[index].mean()  # a pedestal would cost float32 its precision
            scaled = (planes[index] - level) / noise
            planes[index] = level + noise * _denoise_plane(scaled, matrix, hook)
    return Levels(0, 1).from_unit(from_planes(planes), image.dtype)


def _plane_sigmas(planes: np.ndarray, sigma: float | None) -> list[float]:
    """A given `sigma` is shared out as the noise is: grey saved as RGB has none in its colours."""
    estimates = [plane_sigma(plane) for plane in planes]
    if sigma is None:
        return estimates
    overall = math.sqrt(np.mean(np.square(estimates)))
    return [sigma * estimate / overall if overall else sigma for estimate in estimates]


def _denoise_plane(noisy: np.ndarray, matrix: np.ndarray, progress: Progress) -> np.ndarray:
    """For noise of variance 1: the paper's shrinkage, then a second pass that it guides."""

    def shrink(tile: np.ndarray) -> np.ndarray:
        cut = patches.cut(tile, PATCH, SHRINK_STRIDE)
        codes = _transformed(cut, matrix.T)
        # A Laplace density of deviation d has b = √2 / d; the noise is taken out of d.
        threshold = np.sqrt(2 / np.maximum(_mean_nearby(codes * codes) - 1, MIN_SIGNAL_VARIANCE))
        cut -= _transformed(np.clip(codes, -threshold, threshold), matrix)
        return patches.average(cut, tile.shape, SHRINK_STRIDE)

    def refine(tile: np.ndarray, pilot_tile: np.ndarray) -> np.ndarray:
        cut = patches.cut(tile, PATCH, REFINE_STRIDE)
        power = np.square(_transformed(patches.cut(pilot_tile, PATCH, REFINE_STRIDE), matrix.T))
        gain = power / (power + 1)
        cut -= _transformed(_transformed(cut, matrix.T) * (1 - gain), matrix)
        # A patch counts the more, the less noise it lets through.
        weight = np.broadcast_to(1 / (1 + np.vecdot(gain, gain))[..., None] ** 2, cut.shape)
        total, total_weight = (
            patches.average(values, tile.shape, REFINE_STRIDE) for values in (cut * weight, weight)
        )
        return total / total_weight

    pilot = _by_tiles(shrink, [noisy], part(progress, 0, 0.35))
    return _with_specks(noisy, _by_tiles(refine, [noisy, pilot], part(progress, 0.35, 1)))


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
