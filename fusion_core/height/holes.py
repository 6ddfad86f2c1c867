"""Holes so narrow that the sharp edge of their rim is the strongest detail in every cell.

Such a cell gets the rim's height. But the blur of the rim reaches the middle of the hole only out
of focus, so the middle's own curve is low at that height, and higher elsewhere.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import to_nats
from fusion_core.height.slices import smooth_along_z
from fusion_core.imaging.morphology import dilate, nearest_known, square

_WIDEST_CELLS = 6  # the radius; a wider hole has cells that do not feel its rim
_FEWEST_CELLS = 7  # a hole of 12 pixels; a smaller one is within the blur of the heights
_COMPACT = 0.5  # of the square around it. A disc has 0.79, and a scratch much less
_STEEP_SHARE = 0.4  # of the light around; bare metal is that dark only where it tilts far
_DARK_SHARE = 0.8  # of the light around; the rim's glow lifts a floor of half the light to 0.7
# By how much a cell's own curve must be higher at another focus, where its energy is all detail
# and where it is all noise. Each is about three standard deviations.
_RIVAL_NATS, _NOISY_RIVAL_NATS = 0.4, 1.0


class Holes(NamedTuple):
    dark: np.ndarray
    borrowed: np.ndarray  # the cells in them whose peak is the rim's


def find_holes(curves: FocusCurves, position: np.ndarray, light: np.ndarray) -> Holes:
    """`position` is the focus found so far, and `light` each cell's brightness there."""
    spots, very_dark = _dark_spots(light)
    around = ~dilate(spots, 1)
    if not (spots.any() and around.any()):
        return Holes(np.zeros_like(spots), np.zeros_like(spots))
    has_rival = np.zeros_like(spots)
    has_rival[spots] = _has_rival(curves, np.flatnonzero(spots), position[spots])
    rim = nearest_known(position, around)
    at_rim = np.abs(position - rim) < curves.shoulder / 2

    count, labels = cv2.connectedComponents(spots.view(np.uint8), connectivity=4)
    steep_wall = very_dark & (curves.relief.share > 0.5)
    is_hole = np.bincount(labels[spots & (has_rival | steep_wall) & at_rim], minlength=count) > 0
    # A floor that shows its own peak, away from the rim's height, keeps it.
    return Holes(is_hole[labels], is_hole[labels] & (at_rim | has_rival))


def _has_rival(curves: FocusCurves, cells: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Whether each of the `cells` has clearly more energy at another focus than at `position`."""
    smoothed = smooth_along_z(
        lambda index: to_nats(curves.own[index].take(cells)[None]), len(curves), curves.kernel
    )
    there = smoothed.around(np.rint(position[None]), (-1, 0, 1)).max(axis=0)
    noise_share = np.exp(smoothed.reduce(np.minimum) - there)
    margin = _RIVAL_NATS + (_NOISY_RIVAL_NATS - _RIVAL_NATS) * noise_share
    return (smoothed.reduce(np.maximum) > there + margin)[0]


def _dark_spots(light: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Small, compact areas with brighter ones all around; and the very dark cells."""
    even = cv2.medianBlur(light, 3)
    around = cv2.morphologyEx(cv2.medianBlur(even, 5), cv2.MORPH_CLOSE, square(_WIDEST_CELLS))
    dark = np.minimum(light, even) < _DARK_SHARE * around
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark.view(np.uint8), connectivity=4)
    extent = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    area = stats[:, cv2.CC_STAT_AREA]
    is_spot = (
        (area >= _FEWEST_CELLS) & (area >= _COMPACT * extent**2) & (extent <= 2 * _WIDEST_CELLS)
    )
    return dark & is_spot[labels], light < _STEEP_SHARE * around
