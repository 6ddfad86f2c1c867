"""The plane through three points that the user has chosen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.geometry import Point
from fusion_core.analysis.topography.fitting import Fit, least_squares, robust_sigma
from fusion_core.analysis.topography.form import PLANE, scaled, terms_at
from fusion_core.analysis.topography.samples import Samples
from fusion_core.errors import InputError
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region

MIN_POINT_SPREAD = 0.05  # smallest singular value of their terms, in half fields; 0 on one line
PATCH_RADII_PER_SIDE = 80  # so a patch is 1/40 of the field wide
MIN_PATCH_RADIUS_PX = 4  # wider than the median's window, so that it shows some scatter
MAX_PATCH_RADIUS_PX = 400  # for memory; it still holds a point of the largest mosaic's grid
MIN_PATCH_MEASURED = 0.25  # with less, the patch's heights lie off to one side of the point


class _Patch(NamedTuple):
    """The measured pixels about a levelling point."""

    region: Region
    terms: np.ndarray
    height: np.ndarray


def plane_through(points: Sequence[Point], height: Raster, samples: Samples) -> Fit:
    """The plane through the median height about each point, and the scatter there."""
    if len(points) != PLANE:
        raise InputError(f"Levelling by points takes three, not {len(points)}.")
    rows, columns = np.transpose(points)
    if np.linalg.svdvals(_plane_terms(rows, columns, height.shape))[-1] < MIN_POINT_SPREAD:
        raise InputError("The three points lie almost on one line; spread them over the surface.")
    patches = [_patch(height, point, number) for number, point in enumerate(points, 1)]
    centres = np.array([patch.terms.mean(axis=0) for patch in patches])
    plane = np.zeros(PLANE)
    for _ in range(2):  # the second round takes its medians with the tilt removed
        medians = [np.median(patch.height - patch.terms @ plane) for patch in patches]
        plane += least_squares(centres, np.array(medians))
    sigma = robust_sigma(np.concatenate([patch.height - patch.terms @ plane for patch in patches]))
    down, across = np.mgrid[samples.grid]
    chosen = np.zeros(down.shape, bool)
    for top, left, bottom, right in (patch.region for patch in patches):
        chosen |= (top <= down) & (down < bottom) & (left <= across) & (across < right)
    reference = chosen & samples.measured
    return Fit(samples, plane, samples.terms[..., :PLANE] @ plane, sigma, reference)


def _patch(height: Raster, point: Point, number: int) -> _Patch:
    shape = height.shape
    row, column = round(point[0]), round(point[1])
    if not (0 <= row < shape[0] and 0 <= column < shape[1]):
        raise InputError(f"Levelling point {number} lies outside the picture.")
    radius = max(max(shape) // PATCH_RADII_PER_SIDE, MIN_PATCH_RADIUS_PX)
    radius = min(radius, MAX_PATCH_RADIUS_PX)
    patch = Region(row, column, row + 1, column + 1).grown(radius, shape)
    values = height.read(patch)
    rows, columns = np.nonzero(~np.isnan(values))
    if len(rows) < MIN_PATCH_MEASURED * math.prod(patch.shape):
        raise InputError(f"No height was measured at levelling point {number}; move it.")
    rows, columns = rows + patch.top, columns + patch.left
    return _Patch(patch, _plane_terms(rows, columns, shape), values[~np.isnan(values)])


def _plane_terms(rows: np.ndarray, columns: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    y, x = scaled(rows, columns, shape)
    return terms_at(x, y)[:, :PLANE]
