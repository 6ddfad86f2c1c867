"""Spots that lack detail where their surroundings are sharp, and need not be dark."""

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.holes.floor_detail import excess_detail
from fusion_core.height.holes.spots import (
    Doubts,
    Rims,
    between_opposites,
    mean_curves,
    usual_excess,
)
from fusion_core.imaging.morphology import dilate, opening, square
from fusion_core.imaging.smoothing import blur

_MOUTH_NATS = 0.6  # less detail than the cells around it; a mouth of 15 pixels has 0.75 less
_BLANK_NATS = 2  # less than its rim on every side; chance reaches 1.7 in an even texture
_MOUTH_SIGMA_CELLS, _AROUND_SIGMA_CELLS = 0.7, 3
_MOUTH_CELLS, _RIM_CELLS = 4, 6  # radii: of the widest mouth, and clear of it
_EDGE_CELLS, _CELLS_PER_NAT = 1.3, 0.65  # a mouth's radius, from the detail that its middle lacks
# The blur of a flat spot's edge gathers in its middle and makes a peak, but not with that edge.
_WITH_EDGE_NATS = 0.3
_PEAK_NATS = 0.7  # of more detail than a flat spot's; noise alone seldom peaks so high


def find_pale_spots(curves: FocusCurves, rims: Rims, detail: np.ndarray) -> Doubts:
    """`detail` is the log energy of each cell at the level's focus, in nats."""
    detail = blur(detail, _MOUTH_SIGMA_CELLS)
    is_lowest = detail == cv2.erode(detail, square(2))
    is_lowest &= detail < blur(detail, _AROUND_SIGMA_CELLS) - _MOUTH_NATS
    middles = np.flatnonzero(is_lowest & (curves.relief.share == 0))
    rings = rims.around(middles, _RIM_CELLS)
    is_plane = rims.are_planes(rings)
    middles, rings = middles[is_plane], rings[is_plane]
    # Along a blank stripe, the ring lacks detail too.
    around = between_opposites(cv2.blur(detail, (3, 3)).take(rings)).min(axis=1)
    lack = around - detail.take(middles)

    def mouths(chosen: np.ndarray) -> np.ndarray:
        """The cells that lack at least half as much detail as their middle."""
        limit = np.full_like(detail, -np.inf)
        limit.put(middles[chosen], (detail.take(middles) + lack / 2)[chosen])
        lacking = detail < cv2.dilate(limit, square(_MOUTH_CELLS))
        return dilate(limit > -np.inf, 1) | opening(lacking, 1)

    edges = rims.around(middles, _EDGE_CELLS + _CELLS_PER_NAT * lack[:, None])
    suspect = _with_second_peak(curves, middles, edges, rings, rims.level.take(middles))
    return Doubts(mouths(suspect), mouths(lack > _BLANK_NATS))


def _with_second_peak(
    curves: FocusCurves, middles: np.ndarray, edges: np.ndarray, rings: np.ndarray, rim: np.ndarray
) -> np.ndarray:
    """The numbers of those `middles` whose curve peaks away from the focus of their `rim`."""
    detail = mean_curves(curves, middles[:, None])
    inner = detail[1:-1]
    is_peak = (
        (inner > detail[:-2]) & (inner >= detail[2:]) & (inner > detail.min(axis=0) + _PEAK_NATS)
    )
    is_far = np.abs(np.arange(1, len(detail) - 1)[:, None] - rim) > curves.tolerance
    chosen = np.flatnonzero((is_peak & is_far).any(axis=0))  # few, so the slower test is quick
    detail, rim = detail[:, chosen], rim[chosen]
    usual = usual_excess(curves, rings[chosen], rim)
    edge = mean_curves(curves, edges[chosen])
    alone, with_edge = (
        excess_detail(curves, each, rim).max(axis=0) - usual
        for each in (detail, (detail + edge) / 2)
    )
    return chosen[(alone > _PEAK_NATS) & (with_edge > _WITH_EDGE_NATS)]
