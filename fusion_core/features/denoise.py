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
from fusion_core.model.progress import Progress, nth, part, silent
from fusion_core.model.region import Region
from fusion_core.parallel import in_parallel

__all__ = ["denoise", "estimate_sigma", "load_basis"]

TILE_PX = 112  # with its margins, both strides fit it evenly
MARGIN_PX = 12
SHRINK_STRIDE = 4
REFINE_STRIDE = 3
SPECK_SIGMAS = 4
NEIGHBOURS = 2  # patches to each side, from which a component's density is fitted


def denoise(
    image: np.ndarray,
    sigma: float | None = None,
    basis: np.ndarray | None = None,
    progress: Progress = silent,
) -> np.ndarray:
    """A cleaner copy of a grey or RGB picture, of the same shape and type.

    `sigma` is the noise's standard deviation in the picture's own units; None estimates it.
    """
    if sigma is not None and not 0 <= sigma < math.inf:
        raise InputError(f"The noise level must be 0 or more, not {sigma:g}.")
    if image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        raise InputError(f"An array of shape {image.shape} is not a grey or RGB picture.")
    if not np.isfinite(image).all():
        raise InputError("The picture has pixels that are not numbers, so it cannot be denoised.")
    matrix = shipped_basis() if basis is None else basis
    planes = to_planes(image)
    for index, noise in enumerate(_plane_sigmas(planes, sigma)):
        hook = nth(progress, index, len(planes))
        if noise > 1e-6 * np.abs(planes[index]).max() > 0:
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
        codes = _times(cut, matrix.T)
        # A Laplace density of deviation d has b = √2 / d; the noise is taken out of d.
        threshold = np.sqrt(2 / np.maximum(_mean_nearby(codes * codes) - 1, 1e-6))
        cut -= _times(np.clip(codes, -threshold, threshold), matrix)
        return patches.average(cut, tile.shape, SHRINK_STRIDE)

    def refine(tile: np.ndarray, pilot_tile: np.ndarray) -> np.ndarray:
        cut = patches.cut(tile, PATCH, REFINE_STRIDE)
        power = np.square(_times(patches.cut(pilot_tile, PATCH, REFINE_STRIDE), matrix.T))
        gain = power / (power + 1)
        cut -= _times(_times(cut, matrix.T) * (1 - gain), matrix)
        # A patch counts the more, the less noise it lets through.
        weight = np.broadcast_to(1 / (1 + np.vecdot(gain, gain))[..., None] ** 2, cut.shape)
        total, cover = (
            patches.average(values, tile.shape, REFINE_STRIDE) for values in (cut * weight, weight)
        )
        return total / cover

    pilot = _by_tiles(shrink, [noisy], part(progress, 0, 0.35))
    return _with_specks(noisy, _by_tiles(refine, [noisy, pilot], part(progress, 0.35, 1)))


def _with_specks(noisy: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """Put back spots that lost more than noise explains: shrinkage fades tiny inclusions."""
    lost = cv2.GaussianBlur(noisy - clean, (3, 3), 0) / 0.375  # 0.375: what it leaves of noise
    lost *= lost
    usual = np.maximum(box_mean(lost, 24), 1)  # bright areas hold more noise than dark ones
    specks = cv2.dilate((lost > SPECK_SIGMAS**2 * usual).view(np.uint8), np.ones((3, 3), np.uint8))
    return np.where(specks, noisy, clean)


def _times(grid: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`grid @ matrix` as one large product, which is faster than one for each row of the grid."""
    return np.tensordot(grid, matrix, 1)


def _mean_nearby(grid: np.ndarray) -> np.ndarray:
    """The mean over the neighbouring patches of a (rows, columns, components) grid."""

    def band(length: int) -> np.ndarray:
        near = np.abs(np.arange(length)[:, None] - np.arange(length)) <= NEIGHBOURS
        return (near / near.sum(axis=1, keepdims=True)).astype(np.float32)

    return band(grid.shape[1]) @ np.tensordot(band(grid.shape[0]), grid, 1)


def _by_tiles(
    work: Callable[..., np.ndarray], planes: list[np.ndarray], progress: Progress
) -> np.ndarray:
    """Apply `work` to the same tile of every plane, with a margin that is then dropped."""
    padded = [np.pad(plane, MARGIN_PX, "symmetric") for plane in planes]
    tiles = list(Region.whole(planes[0].shape).tiles(TILE_PX))
    inner = slice(MARGIN_PX, -MARGIN_PX)

    def one(tile: Region) -> np.ndarray:
        view = tile.shifted(MARGIN_PX, MARGIN_PX).grown(MARGIN_PX, padded[0].shape).slices
        return work(*(plane[view] for plane in padded))[inner, inner]

    result = np.empty_like(planes[0])
    for done, pixels in enumerate(in_parallel(one, tiles)):
        result[tiles[done].slices] = pixels
        progress(done / len(tiles), "Denoising")
    return result
