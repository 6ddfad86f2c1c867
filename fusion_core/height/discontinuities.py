"""Cliffs and ledges in the map of best focus."""

import cv2
import numpy as np

from fusion_core.imaging.morphology import distance_to, square
from fusion_core.imaging.smoothing import rise_along

# In focus widths. Levels closer than the first merge into one peak. A rise beyond the second, over
# seven cells, is a steep wall or a cliff and no ledge.
_CLIFF_WIDTHS, HIGH_WIDTHS = 3, 7
_LEDGE_WIDTHS = 1.5  # over three cells; a slope that steep has hardly a peak left
_LEDGE_SHARE = 0.7  # of the rise over seven cells, where an even slope has a third
_BLEED_CELLS = 3  # how far a strong edge's peak can reach over a faint floor
_BLEED_NATS = 0.7  # a cell; the pooled energy of an edge falls faster, and a fading texture slower


def find_cliffs(position: np.ndarray, tolerance: float) -> np.ndarray:
    """The cells on both sides of each cliff."""
    cliff = np.zeros(position.shape, bool)
    for marks, values in ((cliff, position), (cliff.T, position.T)):
        jump = np.abs(np.diff(values, axis=0)) > _CLIFF_WIDTHS * tolerance
        marks[1:] |= jump
        marks[:-1] |= jump
    return cliff


def find_ledges(position: np.ndarray, tolerance: float) -> np.ndarray:
    """The cells on a low step, where the peaks of two levels merge into one between them."""
    near, far = (cv2.morphologyEx(position, cv2.MORPH_GRADIENT, square(n)) for n in (1, 3))
    is_step = near > np.maximum(_LEDGE_WIDTHS * tolerance, _LEDGE_SHARE * far)
    return is_step & (far < HIGH_WIDTHS * tolerance)


def borrowed_from_edge(cliffs: np.ndarray, log_energy: np.ndarray) -> np.ndarray:
    """The cells between a marked cliff and its true edge, which have only that edge's peak."""
    if not cliffs.any():
        return cliffs
    distance = distance_to(cliffs)
    rise = rise_along(log_energy, distance)
    return (distance <= _BLEED_CELLS) & (rise > _BLEED_NATS)
