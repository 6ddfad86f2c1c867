"""Small spots that are darker than their surroundings.

The blur of such a spot's edge reaches its middle only out of focus. So unless the spot has detail
of its own, the middle's curve is low at the rim's height, and higher elsewhere.
"""

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import to_nats
from fusion_core.height.holes.floor_detail import at, excess_detail, smoothed
from fusion_core.height.holes.spots import Doubts, Rims, Spots
from fusion_core.imaging.morphology import dilate, nearest_known, square

_WIDEST_CELLS = 6  # the radius; a wider hole has cells that do not feel its rim
RIM_CELLS = _WIDEST_CELLS + 2  # clear of the blur of its edge
_FEWEST_CELLS = 7  # a hole of 12 pixels; a smaller one is within the blur of the heights
_COMPACT = 0.5  # of the square around it. A disc has 0.79, and a scratch much less
_STEEP_SHARE = 0.4  # of the light around; bare metal is that dark only where it tilts far
# Of the light around. The rim's glow lifts a floor of half the light to as much as 0.7, but a
# scratch that runs into a spot is seldom as dark as the spot.
_DARK_SHARES = (0.8, 0.65)
_ALL_EDGE_CELLS = 28  # a spot of 24 pixels; none of its cells could show that it is flat
# Unless it is so many deviations darker than the square around it, it is the surface's own texture.
_MOTTLE_SIGMAS, _MOTTLE_CELLS = 4, 49
# By how much a cell's own curve must be higher at another focus, where its energy is all detail
# and where it is all noise. Each is about three standard deviations.
_RIVAL_NATS, _NOISY_RIVAL_NATS = 0.4, 1.0
_SUSPECT_NATS = 0.8  # of excess detail; flat spots with detail of their own stay below it


def find_dark_spots(
    curves: FocusCurves, rims: Rims, position: np.ndarray, light: np.ndarray
) -> Doubts:
    surroundings = light_around(light, _WIDEST_CELLS)
    even = np.minimum(light, cv2.medianBlur(light, 3))
    very_dark = light < _STEEP_SHARE * surroundings
    mask = _compact_parts(very_dark)
    for share in _DARK_SHARES:
        mask |= _compact_parts(even < share * surroundings)
    around = ~dilate(mask, 1)
    if not (mask.any() and around.any()):
        return Doubts(np.zeros_like(mask), np.zeros_like(mask))
    spots = Spots(mask)
    own = smoothed(curves, to_nats(np.array([plane.take(spots.cells) for plane in curves.own])))
    has_rival, relief = _has_rival(own, position[mask]), curves.relief.share[mask]
    rim = nearest_known(position, around)[mask]
    at_rim = np.abs(position[mask] - rim) < curves.shoulder / 2
    steep_wall = very_dark[mask] & (relief > 0.5)
    in_doubt = spots.means((has_rival | steep_wall) & at_rim) > 0

    # On bare metal a floor mirrors the lamp, and `floors` tells by that.
    is_paint = spots.means(relief) < 0.5
    stands_out = spots.means(_below_mottle(light)[mask]) > 0
    stands_out &= rims.are_planes(rims.around(spots.middles, RIM_CELLS))
    in_doubt |= is_paint & stands_out & (spots.areas <= _ALL_EDGE_CELLS)
    detail = np.array([spots.means(each) for each in own])
    has_excess = excess_detail(curves, detail, spots.means(rim)).max(axis=0) > _SUSPECT_NATS
    return Doubts(
        suspect=spots.painted((is_paint & (in_doubt | has_excess))[spots.of_cells]),
        borrowed=spots.painted(in_doubt[spots.of_cells] & (at_rim | has_rival)),
    )


def light_around(light: np.ndarray, radius: int) -> np.ndarray:
    """The brightness with dark spots of up to this radius filled in."""
    even = cv2.medianBlur(cv2.medianBlur(light, 3), 5)
    return cv2.morphologyEx(even, cv2.MORPH_CLOSE, square(radius))


def _below_mottle(light: np.ndarray) -> np.ndarray:
    window = (_MOTTLE_CELLS,) * 2
    darkness = cv2.blur(light, window) - light
    return darkness > _MOTTLE_SIGMAS * np.sqrt(cv2.blur(darkness**2, window).clip(0))


def _has_rival(own: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Whether each curve has clearly more energy at another focus than at `position`."""
    there = np.max([at(own, position + offset) for offset in (-1, 0, 1)], axis=0)
    noise_share = np.exp(own.min(axis=0) - there)
    margin = _RIVAL_NATS + (_NOISY_RIVAL_NATS - _RIVAL_NATS) * noise_share
    return own.max(axis=0) > there + margin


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
