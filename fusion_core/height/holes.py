"""Holes so narrow that the sharp edge of their rim is the strongest detail in every cell.

Such a cell gets the rim's height. But the blur of the rim reaches the middle of the hole only out
of focus, so the middle's own curve is low at that height, and higher elsewhere.

A flat spot without any detail does that too, so neither keeps its height. But a spot counts as a
hole only if its floor shows: its detail as a whole then stops fading away from the rim's focus.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import from_nats, to_nats
from fusion_core.imaging.morphology import dilate, nearest_known, remove_small_objects, square
from fusion_core.imaging.smoothing import blur

_WIDEST_CELLS = 6  # the radius; a wider hole has cells that do not feel its rim
_FEWEST_CELLS = 7  # a hole of 12 pixels; a smaller one is within the blur of the heights
_COMPACT = 0.5  # of the square around it. A disc has 0.79, and a scratch much less
_STEEP_SHARE = 0.4  # of the light around; bare metal is that dark only where it tilts far
# Of the light around. The rim's glow lifts a floor of half the light to as much as 0.7, but a
# scratch that runs into a spot is seldom as dark as the spot.
_DARK_SHARES = (0.8, 0.65)
# By how much a cell's own curve must be higher at another focus, where its energy is all detail
# and where it is all noise. Each is about three standard deviations.
_RIVAL_NATS, _NOISY_RIVAL_NATS = 0.4, 1.0
# A rendered flat spot's detail fades by at least so many nats a spread, from so many spreads away.
_FADING_NATS, _FADING_FROM_SPREADS = 0.35, 1.5
_NOISE_NATS = 0.5  # this near to a curve's lowest value, noise has ended the fading
# This much more detail than that is a floor's. Flat spots reach 0.2 if they are blank, and 0.8 if
# they have detail of their own.
_FLOOR_NATS, _CLEAR_FLOOR_NATS = 0.3, 1.2
_RIM_DOUBT = 0.5  # of the tolerance; so much nearer to the rim's focus is surely nearer
# A tunnel's mouth has less detail than the cells around it. On rendered surfaces without one, such
# a cell's curve is up to 1.7 nats higher on one side of its peak than on the other.
_MOUTH_NATS, _MOUTH_SIGMA_CELLS, _LOPSIDED_NATS = 0.8, 3, 1.9
_FAINTEST_FLOOR_NATS = 1.5  # below the cell's peak; the glow of a far edge is fainter
# Beside a step, the other level makes a second peak too. Blurring takes a step's brink 0.4 of its
# height away, and leaves a slope as it is.
_STEP_REACH_CELLS, _STEP_SIGMA_CELLS = 10, 2.5
_SHORTEST_STEP_CELLS = 20  # fewer may be cells of the hole itself, which have its floor's focus
_STEP_WIDTHS = 0.8  # so a step counts from two focus widths


class Holes(NamedTuple):
    dark: np.ndarray  # the holes themselves
    borrowed: np.ndarray  # the cells whose peak is the rim's, in them and in spots that may be flat


def find_holes(curves: FocusCurves, position: np.ndarray, light: np.ndarray) -> Holes:
    """`position` is the focus found so far, and `light` each cell's brightness there."""
    surroundings = light_around(light, _WIDEST_CELLS)
    very_dark = light < _STEEP_SHARE * surroundings
    spots, even = _compact_parts(very_dark), np.minimum(light, cv2.medianBlur(light, 3))
    for share in _DARK_SHARES:
        spots |= _compact_parts(even < share * surroundings)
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

    count, labels = cv2.connectedComponents(spots.view(np.uint8), connectivity=4)
    steep_wall = very_dark & (curves.relief.share > 0.5)
    in_doubt = np.bincount(labels[spots & (has_rival | steep_wall) & at_rim], minlength=count) > 0
    borrowed = in_doubt[labels] & (at_rim | has_rival)

    of_cells = labels[spots]
    rim_level, relief = _spot_means(np.array([rim[spots], curves.relief.share[spots]]), of_cells)
    floor_detail = _floor_detail(curves, _spot_means(own, of_cells), rim_level)
    is_hole = floor_detail > np.where(in_doubt, _FLOOR_NATS, _CLEAR_FLOOR_NATS)
    is_hole &= relief < 0.5  # on bare metal a floor mirrors the lamp, and `floors` tells by that
    holes = _clear_of_steps(is_hole[labels], curves, rim)
    # A floor that shows its own peak, away from the rim's height, keeps it.
    return Holes(holes | tunnels, borrowed | holes & at_rim | tunnels)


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


def _spot_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """From (row, cell) to (row, label)."""
    return np.array([np.bincount(labels, row) for row in values]) / np.bincount(labels).clip(1)


def _floor_detail(curves: FocusCurves, detail: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """By how much each (slice, spot) curve exceeds the most that a flat spot's could have.

    That fades with the distance from the rim's focus, and alike on both sides of it.
    """
    distance = np.abs(np.arange(len(detail))[:, None] - rim)
    fading = _FADING_NATS * np.maximum(distance / curves.spread - _FADING_FROM_SPREADS, 0)
    unfaded, nearer = detail + fading, distance - _RIM_DOUBT * curves.tolerance
    least = np.array([np.where(distance < each, unfaded, np.inf).min(axis=0) for each in nearer])
    flat = np.maximum(least - fading, detail.min(axis=0) + _NOISE_NATS)
    return (detail - flat).max(axis=0)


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
    return dilate(_clear_of_steps(tunnels, curves, position), 1)


def _clear_of_steps(found: np.ndarray, curves: FocusCurves, position: np.ndarray) -> np.ndarray:
    """Those of the `found` cells that have no step and no margin near them."""
    if not found.any():
        return found
    brinks = np.abs(position - blur(position, _STEP_SIGMA_CELLS)) > _STEP_WIDTHS * curves.tolerance
    edges = remove_small_objects(brinks, _SHORTEST_STEP_CELLS)
    if curves.visible:  # a margin's edge makes a peak in the slices where it passes
        edges |= curves.visible.reduce(np.minimum) == 0
    return found & ~dilate(edges, _STEP_REACH_CELLS)


def _compact_parts(dark: np.ndarray) -> np.ndarray:
    """The small, roundish areas of `dark`."""
    if not dark.any():
        return dark
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark.view(np.uint8), connectivity=4)
    extent = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    area = stats[:, cv2.CC_STAT_AREA]
    is_spot = (
        (area >= _FEWEST_CELLS) & (area >= _COMPACT * extent**2) & (extent <= 2 * _WIDEST_CELLS)
    )
    return dark & is_spot[labels]
