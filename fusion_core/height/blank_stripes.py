"""Blank stripes in a texture. Each may be flat or a groove: its cells have only its rims' peak."""

import cv2
import numpy as np

from fusion_core.imaging.morphology import dilate, erode, square
from fusion_core.imaging.smoothing import weighted_mean

_LINE_CELLS = 2  # a radius; detail any narrower is a line, as between grains, and no texture
_WIDEST_CELLS = 5  # a radius; a wider stripe is a gap that nothing bridges
_SHORTEST_CELLS = 12  # chance makes shorter ones, and round spots are for `holes`
# Less detail than the texture on both sides. The middle of a stripe 14 pixels wide lacks 2.5 nats.
_BLANK_NATS, _INSIDE_NATS, _EDGE_NATS = 1.8, 1, 0.3
_BORROWED_CELLS = 2  # how far a rim's peak reaches into the stripe
_OWN_TEXTURE = 0.5  # cells with a height beyond that reach, for each cell of the stripe's length
_RIM_SIGMA_CELLS = 3  # reaches both rims from the middle


def find_blank_stripes(
    position: np.ndarray, found: np.ndarray, log_energy: np.ndarray, tolerance: float
) -> np.ndarray:
    """The cells in them that have the rims' height. `log_energy` is that of each cell's peak."""
    texture = cv2.morphologyEx(log_energy, cv2.MORPH_OPEN, square(_LINE_CELLS))
    lack = cv2.morphologyEx(texture, cv2.MORPH_CLOSE, square(_WIDEST_CELLS)) - log_energy
    blank = lack > _BLANK_NATS
    if not blank.any():
        return blank
    count, labels, stats, _ = cv2.connectedComponentsWithStats(blank.view(np.uint8))
    length = stats[:, 2:4].max(axis=1)
    textured = erode(lack > _INSIDE_NATS, _BORROWED_CELLS) & found
    is_stripe = length >= _SHORTEST_CELLS
    is_stripe &= np.bincount(labels[textured], minlength=count) < _OWN_TEXTURE * length
    is_stripe[0] = False
    if not is_stripe.any():
        return np.zeros_like(blank)
    stripes = dilate(is_stripe[labels], _BORROWED_CELLS) & (lack > _EDGE_NATS)
    # A floor that shows its own peak, away from the rims' height, keeps it.
    rim = weighted_mean(position, (found & ~stripes).astype(np.float32), _RIM_SIGMA_CELLS)
    return stripes & (~found | (np.abs(position - rim) < tolerance))
