"""Holes so narrow that their rim has the strongest detail in every cell, and lends them its height.

A flat spot without any detail looks the same at the rim's focus, so neither keeps its height. But
a spot counts as a hole only if its floor shows, at another focus. The cells tell which spots are
worth a look, and the frames' own pixels decide.
"""

from typing import NamedTuple

import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import to_nats
from fusion_core.height.holes.close_up import CloseUp
from fusion_core.height.holes.dark import RIM_CELLS, find_dark_spots
from fusion_core.height.holes.floor_detail import (
    above_noise,
    excess_detail,
    floor_position,
    smoothed,
)
from fusion_core.height.holes.pale import find_pale_spots
from fusion_core.height.holes.smooth import find_smooth_spots
from fusion_core.height.holes.spots import Doubts, Rims, Spots, usual_excess

_MOST_SPOTS = 400  # the largest ones; each takes about a millisecond
_FOUND_SHARE = 0.75  # of a rim; inside a wide gap, the guessed positions look like a plane
_FLOOR_NATS = 0.3  # more detail than a flat spot may have; rendered ones reach 0.15


class Holes(NamedTuple):
    """Maps of cells."""

    cells: np.ndarray  # of the holes themselves
    borrowed: np.ndarray  # those whose peak is the rim's, in holes and in spots that may be flat
    floors: np.ndarray  # the position of each floor that has a clear peak; elsewhere NaN


def find_holes(
    curves: FocusCurves,
    position: np.ndarray,
    found: np.ndarray,
    light: np.ndarray,
    close_up: CloseUp,
) -> Holes:
    """`position` is the focus so far, a guess unless `found`, and `light` the brightness there."""
    rims = Rims(curves, position)
    suspect, borrowed = _find_doubts(curves, rims, position, light, close_up)
    spots, floors = Spots(suspect), np.full_like(position, np.nan)
    rings = rims.around(spots.middles, RIM_CELLS)
    has_rim = found.take(rings).mean(axis=1) >= _FOUND_SHARE
    chosen = np.flatnonzero(has_rim & rims.are_planes(rings))
    chosen = chosen[np.argsort(-spots.radii[chosen], kind="stable")[:_MOST_SPOTS]]
    if not chosen.size:
        return Holes(np.zeros_like(borrowed), borrowed, floors)

    levels = np.median(position.take(rings), axis=1)
    at_rim = np.abs(position.take(spots.cells) - levels[spots.of_cells]) < curves.shoulder / 2
    rim = levels[chosen]
    detail = smoothed(curves, close_up.detail(spots.centres[chosen], spots.radii[chosen]))
    excess = excess_detail(curves, detail, rim)
    excess[~above_noise(curves, detail, spots.radii[chosen])] = 0
    floor = floor_position(curves, detail, excess)
    is_hole = excess.max(axis=0) > usual_excess(curves, rings[chosen], rim) + _FLOOR_NATS
    # Without a position, nothing later could tell a hole from a grain that lies on the surface.
    is_hole &= np.isfinite(floor) | (spots.means(at_rim)[chosen] > 0.5)
    holes = spots.painted(np.isin(spots.of_cells, chosen[is_hole]))
    of_spots = np.full(len(levels), np.nan)
    of_spots[chosen[is_hole]] = floor[is_hole]
    floors.put(spots.cells, of_spots[spots.of_cells])
    # A floor that shows its own peak, away from the rim's height, keeps it.
    return Holes(holes, borrowed | holes & spots.painted(at_rim), floors)


def _find_doubts(
    curves: FocusCurves, rims: Rims, position: np.ndarray, light: np.ndarray, close_up: CloseUp
) -> Doubts:
    dark = find_dark_spots(curves, rims, position, light)
    if curves.relief.share.all():  # relief has two peaks by itself, and no detail in focus
        return dark
    detail = to_nats(curves.own.around(np.rint(rims.level), (0,))[0])
    pale = find_pale_spots(curves, rims, detail)
    smooth = find_smooth_spots(curves, rims, detail, light, close_up)
    return Doubts(dark.suspect | pale.suspect | smooth, dark.borrowed | pale.borrowed | smooth)
