"""Measured pits, matched with the true ones."""

from typing import NamedTuple

import cv2
import numpy as np

from tests.benchmarks.make_stack import PIXEL_UM


class Match(NamedTuple):
    """Errors are measured less true."""

    true_depth: float
    true_diameter: float
    depth_error: float
    half_width: float
    diameter_error: float
    volume_error: float  # as a share
    volume_half_width: float  # likewise
    flags: tuple

    @property
    def is_covered(self):
        """The truth lies within the stated interval, or beyond a lower bound."""
        return self.depth_error <= 0 if self.flags else abs(self.depth_error) <= self.half_width

    @property
    def is_volume_covered(self):
        error = self.volume_error
        return error <= 0 if self.flags else abs(error) <= self.volume_half_width


class Score(NamedTuple):
    matches: list
    false: int  # pits that are none, or a second piece of one
    warned: int  # true pits that are only listed as dark spots, or counted as blind ones
    missed: int  # true pits of which nothing is said


def score(pitting, depth):
    """`depth` is the true one, and 0 outside the pits."""
    count, labels = cv2.connectedComponents(np.uint8(depth > 0))
    matches, false = {}, 0
    for pit in pitting.pits:
        label = _label_under(pit.outline, labels)
        if not label or label in matches:
            false += 1
            continue
        truth = depth[labels == label]
        diameter = 2 * np.sqrt(truth.size / np.pi) * PIXEL_UM
        volume = float(truth.sum()) * PIXEL_UM**2
        matches[label] = Match(
            float(truth.max()),
            diameter,
            pit.depth - float(truth.max()),
            pit.depth_half_width,
            pit.diameter - diameter,
            pit.volume / volume - 1,
            pit.volume_half_width / volume,
            pit.flags,
        )
    doubted = (spot.outline for spot in pitting.dark_spots if not spot.is_flat)
    listed = {_label_under(outline, labels) for outline in doubted} - {0} - matches.keys()
    unfound = count - 1 - len(matches)
    warned = min(len(listed) + pitting.blind_spots, unfound)
    return Score(list(matches.values()), false, warned, unfound - warned)


def _label_under(outline, labels):
    under = labels[outline.region.slices][outline.mask]
    return int(np.bincount(under[under > 0], minlength=1).argmax())
