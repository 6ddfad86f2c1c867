"""Unmeasured points. They are left out of the filters and the figures, but for a few pinholes."""

import math
from itertools import product

import numpy as np

from fusion_core.analysis.roughness.surface import Surface
from fusion_core.imaging.morphology import opening

# Pinholes lie on the steepest places, so leaving them out lowers the slopes. Filling them raises
# the slopes by about half of their share, which this keeps small.
MOST_FILLED_SHARE = 0.01
_PINHOLE_RADIUS = 3  # points; a gap that holds a square of 7 is no pinhole


def with_pinholes_filled(surface: Surface) -> Surface:
    """Each point of a narrow gap gets the nearest measured height, if such points are few."""
    gaps = np.isnan(surface.height)
    pinholes = gaps & ~opening(gaps, _PINHOLE_RADIUS)
    if not 0 < pinholes.mean() <= MOST_FILLED_SHARE:
        return surface
    height = surface.height.copy()
    height[pinholes] = _nearest(surface.height, *np.nonzero(pinholes))
    return surface.with_height(height)


def _nearest(height: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For pinholes, which have a height close by; a search of the whole map is far slower."""
    reach, found = _PINHOLE_RADIUS, np.full(len(rows), np.nan, height.dtype)
    padded = np.pad(height, reach, constant_values=np.nan)
    offsets = product(range(-reach, reach + 1), repeat=2)
    for down, across in sorted(offsets, key=lambda offset: math.hypot(*offset)):
        left = np.isnan(found)
        found[left] = padded[rows[left] + reach + down, columns[left] + reach + across]
    return found
