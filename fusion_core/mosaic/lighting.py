"""The shading that all tiles share, and each one's exposure.

Overlaps show how a tile's edges differ, whatever the specimen, but little of its middle. What
all tiles have in common shows the middle, if there are enough of them. One fit weighs the two.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander

from fusion_core.model.progress import Progress, counting, part
from fusion_core.model.region import Region
from fusion_core.mosaic.cache import StitchCache
from fusion_core.mosaic.network import Fit, fit_differences, scatter
from fusion_core.mosaic.seams import Seams, sample_seams, surface_of, terms_at
from fusion_core.mosaic.tile import Tile
from fusion_core.parallel import all_in_parallel

# Brightness is taken as its logarithm, so these are shares of it.
_LEAST_ERROR = 0.003  # of a cell: under one grey level
_USUAL_EXPOSURE = 0.07  # by which a tile differs from the others, where too few tiles show it
_STEADY_EXPOSURE = 0.01  # a lamp is no steadier
_USUAL_BY_DEGREE = {1: 0.045, 2: 0.1, 3: 0.015, 4: 0.015, 5: 0.005, 6: 0.005}  # shading's terms
_SPECIMEN_SLOPE = 0.005  # that all tiles may have in common, and that is no shading
_DARKEST = 0.05  # of a tile's mean; the logarithm of a black cell would outweigh all others

_DEGREE = max(_USUAL_BY_DEGREE)
_POWERS = np.array([(x, total - x) for total in _USUAL_BY_DEGREE for x in range(total + 1)])
_CELLS_ALIKE = 10  # neighbouring cells of a seam err together, and so count as one
_TILE_CELLS = (24, 24)
_FEWEST_TILES = 6  # fewer can have a feature of the specimen in common
_SIGMAS = 2.5


class Lighting(NamedTuple):
    """Factors that even the tiles out. For colour, both have a last axis of channels."""

    shading: np.ndarray  # for each pixel of a tile
    gains: np.ndarray  # for each tile


def find_lighting(
    tiles: Sequence[Tile], corners: np.ndarray, cache: StitchCache, progress: Progress
) -> Lighting:
    count, shape = len(tiles), tiles[0].kind.shape
    seams = sample_seams(tiles, corners, "image", _log_ratio, _terms, cache, part(progress, 0, 0.5))
    if seams is None:
        return Lighting(np.ones(shape, np.float32), np.ones(count, np.float32))
    own_terms = _own_terms(tiles, cache, part(progress, 0.5, 1))
    # In a single row, a coating or an edge lies at one height in every tile, just as shading does.
    is_spread = np.ptp(corners, axis=0)[::-1] > np.divide(shape[1::-1], 2)
    is_telling = (is_spread | (_POWERS == 0)).all(axis=1) & (count >= _FEWEST_TILES)
    coefficients, exposures = [], []
    for channel, differences in enumerate(seams.differences.T):
        expected, doubts = _expected_terms(own_terms[..., channel], is_telling)
        fit = _fit_seams(count, seams, differences - seams.terms @ expected, doubts)
        coefficients.append(expected + fit.coefficients)
        exposures.append(fit.values)
    shading = surface_of(_terms, np.column_stack(coefficients), tiles[0].result.shape)
    return Lighting(np.exp(shading), np.exp(np.column_stack(exposures), dtype=np.float32))


def _fit_seams(count: int, seams: Seams, differences: np.ndarray, doubts: np.ndarray) -> Fit:
    """A first fit shows how noisy the seams are, and how much the exposure varies."""

    def fit(noise: float, exposure_doubt: float) -> Fit:
        stiffness = _CELLS_ALIKE * (noise / np.r_[np.full(count, exposure_doubt), doubts]) ** 2
        return fit_differences(
            count, seams.pairs, differences, _LEAST_ERROR, seams.terms, stiffness
        )

    first = fit(_LEAST_ERROR, _USUAL_EXPOSURE)
    varies = float(first.values.std()) if count >= _FEWEST_TILES else _USUAL_EXPOSURE
    return fit(max(scatter(first.residuals), _LEAST_ERROR), max(varies, _STEADY_EXPOSURE))


def _terms(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Legendre's polynomials, whose coefficients do not depend on each other."""
    return legvander(x, _DEGREE)[..., _POWERS[:, 0]] * legvander(y, _DEGREE)[..., _POWERS[:, 1]]


def _log_ratio(
    first: np.ndarray, second: np.ndarray, means: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):  # a black cell says nothing
        return np.log(means(first)) - np.log(means(second))


def _own_terms(tiles: Sequence[Tile], cache: StitchCache, progress: Progress) -> np.ndarray:
    """The coefficients that would make each tile even by itself: (tiles, terms, channels)."""
    shape = tiles[0].result.shape
    terms = terms_at(_terms, Region.whole(shape), _TILE_CELLS, shape).reshape(-1, len(_POWERS))
    fitting = np.linalg.pinv(terms - terms.mean(axis=0))
    count = counting(progress, len(tiles), "Evening out the tiles")

    def fit(tile: Tile) -> np.ndarray:
        count()
        picture = tile.read("image")[::2, ::2].astype(np.float32)
        cells = cv2.resize(picture, _TILE_CELLS, interpolation=cv2.INTER_AREA)
        cells = np.nan_to_num(cells.reshape(len(terms), -1), posinf=0, neginf=0)
        return -fitting @ np.log(np.maximum(cells, _DARKEST * np.abs(cells).mean() or 1))

    return np.array(
        all_in_parallel(lambda tile: cache.get(("terms", tile), partial(fit, tile)), tiles)
    )


def _expected_terms(own: np.ndarray, is_telling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the tiles agree on, and how far the overlaps may move each term from it."""
    degrees = _POWERS.sum(axis=1)
    usual = np.array([_USUAL_BY_DEGREE[degree] for degree in degrees])
    common = np.median(own, axis=0)
    errors = np.array([scatter(term) for term in (own - common).T]) / math.sqrt(len(own))
    errors = np.maximum(_SIGMAS * errors, _LEAST_ERROR / 10)
    errors[degrees == 1] += _SPECIMEN_SLOPE
    # Where tiles differ by more than shading usually does, what they share is likely chance.
    trust = usual**2 / (usual**2 + errors**2)
    expected = np.where(is_telling & (np.abs(common) > errors), common * trust, 0)
    return expected, np.where(is_telling, np.minimum(errors, usual), usual)
