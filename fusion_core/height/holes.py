"""Holes so narrow that the sharp edge of their rim is the strongest detail in every cell.

Such a cell gets the rim's height. But the blur of the rim reaches the middle of the hole only out
of focus, so the middle's own curve is low at that height, and higher elsewhere.

A flat spot without any detail has the very same curves. If it is narrow it is taken for a hole,
since a missed pit is the worse error.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import from_nats, to_nats
from fusion_core.imaging.morphology import dilate, erode, nearest_known, square
from fusion_core.imaging.smoothing import blur

_WIDEST_CELLS = 6  # the radius; a wider hole has cells that do not feel its rim
_FEWEST_CELLS = 7  # a hole of 12 pixels; a smaller one is within the blur of the heights
_COMPACT = 0.5  # of the square around it. A disc has 0.79, and a scratch much less
_STEEP_SHARE = 0.4  # of the light around; bare metal is that dark only where it tilts far
_DARK_SHARE = 0.8  # of the light around; the rim's glow lifts a floor of half the light to 0.7
# By how much a cell's own curve must be higher at another focus, where its energy is all detail
# and where it is all noise. Each is about three standard deviations.
_RIVAL_NATS, _NOISY_RIVAL_NATS = 0.4, 1.0
_WIDEST_BLANK_CELLS = 9  # across; in a wider spot, a floor within the range would have shown
_OWN_DETAIL_SPREADS = 1.3  # from its peak, a flat spot's detail has faded but its rim's not come
# A tunnel's mouth has less detail than the cells around it. On rendered surfaces without one, such
# a cell's curve is up to 1.7 nats higher on one side of its peak than on the other.
_MOUTH_NATS, _MOUTH_SIGMA_CELLS, _LOPSIDED_NATS = 0.8, 3, 1.9
_FAINTEST_FLOOR_NATS = 1.5  # below the cell's peak; the glow of a far edge is fainter
_EVEN_CELLS, _EVEN_WIDTHS = 4, 3  # beside a cliff, the other level makes a second peak too


class Holes(NamedTuple):
    dark: np.ndarray  # the holes themselves
    borrowed: np.ndarray  # the cells whose peak is the rim's, in them and in spots that may be flat


def find_holes(curves: FocusCurves, position: np.ndarray, light: np.ndarray) -> Holes:
    """`position` is the focus found so far, and `light` each cell's brightness there."""
    surroundings = light_around(light, _WIDEST_CELLS)
    spots, very_dark = _dark_spots(light, surroundings), light < _STEEP_SHARE * surroundings
    tunnels = _tunnels(curves, position, very_dark)
    around = ~dilate(spots, 1)
    if not (spots.any() and around.any()):
        return Holes(tunnels, tunnels)
    cells = np.flatnonzero(spots)
    own = _smoothed_curves(curves, cells)
    has_rival = np.zeros_like(spots)
    has_rival[spots] = _has_rival(own, position[spots])
    rim = nearest_known(position, around)
    at_rim = np.abs(position - rim) < curves.shoulder / 2

    count, labels, stats, _ = cv2.connectedComponentsWithStats(spots.view(np.uint8), connectivity=4)
    steep_wall = very_dark & (curves.relief.share > 0.5)
    in_doubt = np.bincount(labels[spots & (has_rival | steep_wall) & at_rim], minlength=count) > 0
    is_hole = in_doubt & ~_shows_own_detail(curves, own, rim[spots], labels[spots], count)
    is_hole &= stats[:, 2:4].max(axis=1) <= _WIDEST_BLANK_CELLS
    # On bare metal a floor mirrors the lamp, and `floors` tells a pit by that.
    is_hole &= np.bincount(labels[spots], curves.relief.share[spots] - 0.5, minlength=count) < 0
    # A floor that shows its own peak, away from the rim's height, keeps it.
    return Holes(is_hole[labels] | tunnels, in_doubt[labels] & (at_rim | has_rival) | tunnels)


def light_around(light: np.ndarray, radius: int) -> np.ndarray:
    """The brightness with dark spots of up to this radius filled in."""
    even = cv2.medianBlur(cv2.medianBlur(light, 3), 5)
    return cv2.morphologyEx(even, cv2.MORPH_CLOSE, square(radius))


def _smoothed_curves(curves: FocusCurves, cells: np.ndarray) -> np.ndarray:
    """The own log energy of some cells, as (slice, cell)."""
    own = to_nats(np.array([plane.take(cells) for plane in curves.own]))
    along_z, border = curves.kernel[:, None], cv2.BORDER_CONSTANT
    weight = cv2.filter2D(np.ones_like(own[:, :1]), -1, along_z, borderType=border)
    return cv2.filter2D(own, -1, along_z, borderType=border) / weight


def _at(curves: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Each of the (slice, cell) curves at the slice nearest its `position`."""
    index = np.rint(position).astype(int).clip(0, len(curves) - 1)
    return curves[index, np.arange(curves.shape[1])]


def _has_rival(own: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Whether each curve has clearly more energy at another focus than at `position`."""
    there = np.max([_at(own, position + offset) for offset in (-1, 0, 1)], axis=0)
    noise_share = np.exp(own.min(axis=0) - there)
    margin = _RIVAL_NATS + (_NOISY_RIVAL_NATS - _RIVAL_NATS) * noise_share
    return own.max(axis=0) > there + margin


def _shows_own_detail(
    curves: FocusCurves, own: np.ndarray, rim: np.ndarray, labels: np.ndarray, count: int
) -> np.ndarray:
    """For each spot, whether even its blankest cells peak at the rim's height, as no hole's do."""
    reach, there = _OWN_DETAIL_SPREADS * curves.spread, _at(own, rim)
    rise = there - np.maximum(_at(own, rim - reach), _at(own, rim + reach))
    least = np.full(count, np.inf, np.float32)
    np.minimum.at(least, labels, there)
    blankest = there < least[labels] + 1
    return np.bincount(labels[blankest], rise[blankest], minlength=count) > 0


def _tunnels(curves: FocusCurves, position: np.ndarray, very_dark: np.ndarray) -> np.ndarray:
    """Holes that are hardly darker than their surroundings, but whose floor has a peak of its own.

    Blur spreads alike above and below a surface, so a curve that is far higher on one side than on
    the other has a second surface on that side. Relief makes lopsided curves by itself.
    """
    there = to_nats(curves.own.around(np.rint(position), (0,))[0])
    is_mouth = there == cv2.erode(there, square(1))
    is_mouth &= there < blur(there, _MOUTH_SIGMA_CELLS) - _MOUTH_NATS
    is_mouth &= (curves.relief.share == 0) & ~very_dark
    cells, tunnels = np.flatnonzero(is_mouth), np.zeros_like(is_mouth)
    if not cells.size:
        return tunnels
    pooled = np.array([plane.take(cells) for plane in curves.pooled])
    peak, last = np.rint(position.take(cells)).astype(int).clip(0, len(curves) - 1), len(curves) - 1
    faintest = _at(pooled, peak) - from_nats(np.array(_FAINTEST_FLOOR_NATS))
    floor, cell = np.nonzero(pooled > faintest)
    offset = floor - peak[cell]
    room_opposite = np.where(offset > 0, peak[cell], last - peak[cell])
    opposite = pooled[(peak[cell] - offset).clip(0, last), cell]
    is_floor = np.minimum(np.abs(offset), room_opposite) >= curves.shoulder
    is_floor &= to_nats(pooled[floor, cell]) > to_nats(opposite) + _LOPSIDED_NATS
    tunnels.ravel()[cells[cell[is_floor]]] = True
    if tunnels.any():
        rise = cv2.morphologyEx(position, cv2.MORPH_GRADIENT, square(_EVEN_CELLS))
        tunnels &= rise < _EVEN_WIDTHS * curves.tolerance
        if curves.visible:  # a margin's edge makes a peak in the slices where it passes
            tunnels &= erode(curves.visible.reduce(np.minimum) > 0, _EVEN_CELLS)
    return dilate(tunnels, 1)


def _dark_spots(light: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Small, compact areas with brighter ones all around."""
    dim = np.minimum(light, cv2.medianBlur(light, 3)) < _DARK_SHARE * around
    # A scratch that runs into a spot is seldom very dark.
    return _compact_parts(dim) | _compact_parts(light < _STEEP_SHARE * around)


def _compact_parts(dark: np.ndarray) -> np.ndarray:
    if not dark.any():
        return dark
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark.view(np.uint8), connectivity=4)
    extent = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    area = stats[:, cv2.CC_STAT_AREA]
    is_spot = (
        (area >= _FEWEST_CELLS) & (area >= _COMPACT * extent**2) & (extent <= 2 * _WIDEST_CELLS)
    )
    return dark & is_spot[labels]
