"""Each tile's Z offset and the objective's field curvature, from the heights in the overlaps."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.model.progress import Progress
from fusion_core.mosaic.cache import StitchCache
from fusion_core.mosaic.network import fit_differences, groups_of, in_largest, scatter
from fusion_core.mosaic.seams import Seams, sample_seams, surface_of
from fusion_core.mosaic.tile import Tile

_LEAST_ERROR_STEPS = 0.01
_LEAST_MEASURED = 0.25  # of a cell, in both tiles
_SIGMAS = 3  # curvature that is not this sure is left alone: a false one would bow the whole mosaic
_FEWEST_LOOPS = 3  # of tiles; with fewer, they may close by chance
_SEAM_SHARE = 0.5  # of its cells' scatter, by which a seam errs; simulated ones have 0.1 to 0.7


class Levels(NamedTuple):
    """What is added to the tiles' heights, in their unit."""

    offsets: np.ndarray  # for each tile; NaN where nothing joins it to the others
    flattening: np.ndarray  # for each pixel of a tile
    uncertainty: float  # the standard uncertainty that joining adds to a height
    drift: float  # that of the offset across one seam; such errors add up from tile to tile


def find_levels(
    tiles: Sequence[Tile], corners: np.ndarray, cache: StitchCache, progress: Progress
) -> Levels:
    """The first tile that is joined keeps its level."""
    count, shape = len(tiles), tiles[0].result.shape
    seams = sample_seams(tiles, corners, "height", _height_difference, _terms, cache, progress)
    seams = seams or Seams(np.empty((0, 2), int), np.empty((0, 1)), np.empty((0, 3)))
    differences = seams.differences[:, 0]
    least_error = _LEAST_ERROR_STEPS * abs(tiles[0].calibration.rise_per_step)
    fit = fit_differences(count, seams.pairs, differences, least_error, seams.terms)
    is_sure = np.abs(fit.coefficients) > _SIGMAS * _errors(seams, fit.residuals)
    fit = fit_differences(count, seams.pairs, differences, least_error, seams.terms * is_sure)
    groups = groups_of(count, seams.pairs)
    offsets = _joined(fit.values, groups, tiles)
    flattening = surface_of(_terms, fit.coefficients, shape)
    drift = _drift(seams.pairs, fit.residuals, groups)
    return Levels(offsets, flattening, scatter(fit.residuals) / math.sqrt(2), drift)


def _drift(pairs: np.ndarray, residuals: np.ndarray, groups: np.ndarray) -> float:
    """From how far the offsets fail to add up to zero around loops of tiles."""
    starts = np.sort(np.unique(pairs, axis=0, return_index=True)[1])  # of each overlap's cells
    loops = len(starts) - len(groups) + len(np.unique(groups))
    if loops < _FEWEST_LOOPS:
        return _SEAM_SHARE * scatter(residuals)
    misses = np.array([np.median(cells) for cells in np.split(residuals, starts[1:])])
    return scatter(misses) * math.sqrt(len(starts) / loops)


def _terms(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """No slope: overlaps cannot tell a tilted camera from a tilted specimen."""
    return np.dstack([x * x, x * y, y * y])


def _height_difference(
    first: np.ndarray, second: np.ndarray, means: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    difference = first - second
    is_known = np.isfinite(difference)
    share = means(is_known.astype(np.float32))
    return means(np.where(is_known, difference, 0)) / np.where(
        share < _LEAST_MEASURED, np.nan, share
    )


def _errors(seams: Seams, residuals: np.ndarray) -> np.ndarray:
    """Of the curvature's terms, by cells or by whole overlaps, whichever is worse."""
    _, overlaps, sizes = np.unique(seams.pairs, axis=0, return_inverse=True, return_counts=True)

    def sums(values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(overlaps, column) for column in values.T])

    # An offset takes up each overlap's mean, so only the slopes within it show curvature.
    slopes = seams.terms - (sums(seams.terms) / sizes[:, None])[overlaps]
    inverse = np.linalg.inv(slopes.T @ slopes + 1e-12 * np.eye(slopes.shape[1]))
    sigma = scatter(residuals)
    pulls = sums(slopes * residuals.clip(-_SIGMAS * sigma, _SIGMAS * sigma)[:, None]) @ inverse
    return np.sqrt(np.maximum(np.diag(inverse) * sigma**2, (pulls**2).sum(axis=0)))


def _joined(offsets: np.ndarray, groups: np.ndarray, tiles: Sequence[Tile]) -> np.ndarray:
    """Groups that share no heights with the largest go by the stage's Z, or else have no level."""
    is_main = in_largest(groups)
    stage_z = np.array([tile.z_um if tile.calibration.step_um else None for tile in tiles], float)
    to_stage = np.full(len(tiles), np.nan)
    for group in np.unique(groups[np.isfinite(stage_z)]):
        to_stage[groups == group] = np.nanmedian((stage_z - offsets)[groups == group])
    offsets = np.where(is_main, offsets, offsets + to_stage - to_stage[is_main][0])
    return offsets - offsets[np.isfinite(offsets)][0]
