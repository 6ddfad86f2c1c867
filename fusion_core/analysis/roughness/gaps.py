"""Unmeasured points. They are left out of the filters and the figures, but for a few pinholes."""

import numpy as np

from fusion_core.analysis.roughness.surface import Surface
from fusion_core.imaging.morphology import nearest_known, opening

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
    nearest = nearest_known(surface.height, ~gaps)
    return surface.with_height(np.where(pinholes, nearest, surface.height))
