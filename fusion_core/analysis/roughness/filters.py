"""From measured heights to the surface whose texture is evaluated: form, S filter, L filter."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from fusion_core.analysis.roughness.surface import Surface
from fusion_core.imaging.smoothing import SIGMA_PER_CUTOFF

SHORTEST_WAVE_POINTS = 2  # a grid holds no shorter wave, so a finer S filter has nothing to remove
_ALIASES = (-1, 0, 1)  # further ones are under a billionth at the shortest cut-off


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
    return surface.with_height((surface.height - down @ terms @ across.T).astype(np.float32))


def low_passed(surface: Surface, cutoff: float) -> Surface:
    """By the Gaussian that halves a wave of this length. Borders are mirrored, and gaps stay."""
    if cutoff < SHORTEST_WAVE_POINTS * min(surface.spacing):
        return surface
    from scipy import fft  # slow to load

    down, across = (
        _transmission(count, cutoff / spacing)
        for count, spacing in zip(surface.height.shape, surface.spacing, strict=True)
    )

    def blurred(values: np.ndarray) -> np.ndarray:
        # The cosine transform mirrors the borders, and its time does not grow with the cut-off.
        return fft.idctn(fft.dctn(values) * down[:, None] * across, overwrite_x=True)

    gaps = np.isnan(surface.height)
    if not gaps.any():
        return surface.with_height(blurred(surface.height))
    weight = np.where(gaps, np.nan, blurred((~gaps).astype(np.float32)))
    return surface.with_height(blurred(np.where(gaps, 0, surface.height)) / weight)


def high_passed(surface: Surface, cutoff: float) -> Surface:
    if not cutoff:
        return surface
    return surface.with_height(surface.height - low_passed(surface, cutoff).height)


def _transmission(count: int, cutoff_points: float) -> np.ndarray:
    """Of a Gaussian that is sampled at the points, for each term of their cosine transform."""
    if cutoff_points < SHORTEST_WAVE_POINTS:
        return np.ones(count, np.float32)
    frequency = np.add.outer(_ALIASES, np.arange(count) / (2 * count))
    passed = np.exp(-2 * (np.pi * SIGMA_PER_CUTOFF * cutoff_points * frequency) ** 2).sum(axis=0)
    # Numbers too small for full precision would slow the transform down many times.
    return np.where(passed > 1e-9, passed / passed[0], 0).astype(np.float32)
