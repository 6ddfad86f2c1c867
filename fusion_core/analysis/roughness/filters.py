"""From measured heights to the surface whose texture is evaluated: form, S filter, L filter."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander

from fusion_core.analysis.roughness.surface import Surface
from fusion_core.imaging.smoothing import SIGMA_PER_CUTOFF

SHORTEST_WAVE_POINTS = 2  # a grid holds no shorter wave, so a finer S filter has nothing to remove
_ALIASES = (-1, 0, 1)  # further ones are under a billionth at the shortest cut-off
_LEAST_PASSED = 1e-9  # of a wave; less is lost in 32 bits
_LONGEST_FOR_KERNEL = 40  # points; with a longer cut-off, the transform is quicker


class Filters(NamedTuple):
    form_degree: int  # 0 removes only the mean
    s_cutoff: float  # 0 is off
    l_cutoff: float


def without_form(surface: Surface, degree: int) -> Surface:
    """Less the least-squares polynomial of this total degree through the measured points."""
    measured = np.isfinite(surface.height)
    down, across = (
        legvander(np.linspace(-1, 1, count), min(degree, count - 1)) for count in measured.shape
    )
    # Each term is a product of one along the rows and one along the columns, so the normal
    # equations need no matrix with a row for every point.
    i, j = np.nonzero(np.add.outer(range(down.shape[1]), range(across.shape[1])) <= degree)
    pairs_down, pairs_across = (each[:, :, None] * each[:, None] for each in (down, across))
    sums = np.tensordot(pairs_down, np.tensordot(measured.astype(float), pairs_across, 1), (0, 0))
    moments = down.T @ np.where(measured, surface.height, 0) @ across
    terms = np.zeros_like(moments)
    terms[i, j] = np.linalg.lstsq(sums[i[:, None], i, j[:, None], j], moments[i, j])[0]
    form = down @ terms @ across.T
    return surface.with_height(np.subtract(surface.height, form, out=form).astype(np.float32))


def low_passed(surface: Surface, cutoff: float) -> Surface:
    """By the Gaussian that halves a wave of this length. Borders are mirrored, and gaps stay."""
    if cutoff < SHORTEST_WAVE_POINTS * min(surface.spacing):
        return surface
    down, across = (cutoff / spacing for spacing in surface.spacing)
    blurred = _by_kernel if max(down, across) <= _LONGEST_FOR_KERNEL else _by_transform
    gaps = np.isnan(surface.height)
    if not gaps.any():
        return surface.with_height(blurred(surface.height, down, across))
    weight = np.where(gaps, np.nan, blurred((~gaps).astype(np.float32), down, across))
    return surface.with_height(blurred(np.where(gaps, 0, surface.height), down, across) / weight)


def high_passed(surface: Surface, cutoff: float) -> Surface:
    if not cutoff:
        return surface
    return surface.with_height(surface.height - low_passed(surface, cutoff).height)


def _by_kernel(values: np.ndarray, down: float, across: float) -> np.ndarray:
    """The cut-offs are in points."""
    return cv2.sepFilter2D(
        values, -1, _kernel(across), _kernel(down), borderType=cv2.BORDER_REFLECT
    )


def _kernel(cutoff_points: float) -> np.ndarray:
    """It reaches over five sigmas each way."""
    reach = math.ceil(cutoff_points) if cutoff_points >= SHORTEST_WAVE_POINTS else 0
    return cv2.getGaussianKernel(2 * reach + 1, SIGMA_PER_CUTOFF * cutoff_points)


def _by_transform(values: np.ndarray, down: float, across: float) -> np.ndarray:
    """The same by the cosine transform, which mirrors the borders too."""
    from scipy import fft  # slow to load

    rows, columns = values.shape
    passed_down, passed_across = _transmission(rows, down), _transmission(columns, across)
    # Axis by axis, so that the terms which the filter stops are transformed no further.
    terms = fft.dct(values)[:, : len(passed_across)] * passed_across
    terms = fft.dct(terms, axis=0)[: len(passed_down)] * passed_down[:, None]
    return fft.idct(fft.idct(terms, n=rows, axis=0), n=columns, overwrite_x=True)


def _transmission(count: int, cutoff_points: float) -> np.ndarray:
    """Of a Gaussian that is sampled at the points, for each cosine term that it passes."""
    if cutoff_points < SHORTEST_WAVE_POINTS:
        return np.ones(count, np.float32)
    frequency = np.add.outer(_ALIASES, np.arange(count) / (2 * count))
    passed = np.exp(-2 * (np.pi * SIGMA_PER_CUTOFF * cutoff_points * frequency) ** 2).sum(axis=0)
    return (passed[passed > _LEAST_PASSED] / passed[0]).astype(np.float32)
