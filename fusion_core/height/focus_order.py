"""Which pictures show a new focus, and in what order they lie, where nothing records a Z.

A hand turns unevenly, and back and forth. Fusion needs each focus once, between its neighbours.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_measure import band_pass, rounding_energy
from fusion_core.imaging.morphology import square
from fusion_core.imaging.pixels import luminance

# The least change in the logarithm of the energy, by how often that is halved to pool it: over
# about 32 and 64 pixels. Among two million pixels, noise alone reaches up to 0.9 of it.
_LEAST_CHANGE = {3: 0.75, 4: 0.4}
_PATCH_PX, _DRIFT_PX = 64, 8  # at half size: what is compared, and how far it is looked for
_USUAL_DRIFT_PX = 3  # at half size, between two passes through one focus
_INVERTED = 0.15  # by this much a negative must fit better than the picture; noise gives half
_PATTERN_WEIGHT = 3  # so that the far side of focus lies further than the next few frames
_NEAR_PLACES = 2  # a second pass fills the gaps between the frames of the first


class _Seen(NamedTuple):
    detail: np.ndarray  # its strength in each part, in units of the least change
    slack: np.ndarray  # how much of a change in each part a drift would explain
    centre: np.ndarray  # the detail itself, in the middle of the picture


class FocusOrder:
    """It goes by the strength of detail, not by the pixels, which a hand on the stand shakes."""

    def __init__(self) -> None:
        self.places: list[int] = []  # of each new frame: the index at which it joined the order
        self.jumps: set[int] = set()  # the new frames that lie far from the one taken before
        self._order: list[_Seen] = []
        self._gaps: list[float] = []  # the distance from each in the order to the next
        self._at = 0  # the index of the focus that came by last
        self._is_going_on = False  # whether that one was new

    def offer(self, frame: np.ndarray) -> bool:
        """Take the frame into the order and return True, unless its focus is there already."""
        seen = _look_at(frame)
        if (known := self._find(seen)) is not None:
            self._is_going_on &= known == self._at
            self._at = known
            return False
        apart = [_distance(seen, other) for other in self._order]
        place = self._best_place(apart) if apart else 0
        before = max(place - 1, 0)
        self._gaps[before:place] = apart[before : place + 1]
        self._order.insert(place, seen)
        if self.places and abs(place - 0.5 - self.places[-1]) > _NEAR_PLACES:
            self.jumps.add(len(self.places))
        self.places.append(place)
        self._at, self._is_going_on = place, True
        return True

    def _find(self, seen: _Seen) -> int | None:
        """The nearest frame with this focus. The newest has had no time to drift."""
        for index in sorted(range(len(self._order)), key=lambda k: abs(k - self._at)):
            slack = 0 if self._is_going_on and index == self._at else seen.slack
            if _is_same_focus(seen, self._order[index], slack):
                return index
        return None

    def _best_place(self, apart: list[float]) -> int:
        """Where the frame lengthens the way through all frames least.

        The two sides of focus may look alike or unrelated, so where the knob came from counts more.
        """
        at, is_last = self._at, self._at == len(apart) - 1
        is_at_an_end = at == 0 or is_last
        if self._is_going_on and is_at_an_end:
            return at + is_last
        detours = [apart[0], *(np.add(apart[:-1], apart[1:]) - self._gaps), apart[-1]]
        if self._is_going_on or is_at_an_end:
            return at + int(detours[at + 1] < detours[at])
        return int(np.argmin(detours))


def _look_at(frame: np.ndarray) -> _Seen:
    band = band_pass(cv2.pyrDown(luminance(frame)))
    energy, details, slacks = cv2.multiply(band, band, dtype=cv2.CV_32F), [], []
    for halvings in range(1, max(_LEAST_CHANGE) + 1):
        energy = cv2.pyrDown(energy)
        if least := _LEAST_CHANGE.get(halvings):
            inner = energy[1:-1, 1:-1] if min(energy.shape) > 2 else energy  # the rim pools less
            detail = np.log(inner + rounding_energy(1)) / least
            across_two = cv2.morphologyEx(detail, cv2.MORPH_GRADIENT, square(1))
            details.append(detail.ravel())
            slacks.append(across_two.ravel() * _USUAL_DRIFT_PX / (2 * 2**halvings))
    side = _PATCH_PX + 2 * _DRIFT_PX
    top, left = (max(size - side, 0) // 2 for size in band.shape)
    centre = band[top:, left:][:side, :side].astype(np.float32)
    return _Seen(np.concatenate(details), np.concatenate(slacks), centre)


def _is_same_focus(one: _Seen, other: _Seen, slack: np.ndarray | float) -> bool:
    if (np.abs(one.detail - other.detail) >= 1 + slack).any():
        return False
    _, inversion = _compare(one, other)
    return not inversion


def _distance(one: _Seen, other: _Seen) -> float:
    by_strength = np.sqrt(np.mean(np.square(one.detail - other.detail)))
    likeness, inversion = _compare(one, other)
    return float(by_strength) + _PATTERN_WEIGHT * (1 - likeness + inversion)


def _compare(one: _Seen, other: _Seen) -> tuple[float, float]:
    """The correlation of the two patterns, and by how much one fits better as a negative.

    Bare metal has the same strength of detail on both sides of focus, but inverted.
    """
    drift = min(_DRIFT_PX, min(one.centre.shape) // 4)
    patch = other.centre[drift:-drift, drift:-drift]
    worst, best, *_ = cv2.minMaxLoc(cv2.matchTemplate(one.centre, patch, cv2.TM_CCORR_NORMED))
    return best, max(-worst - best - _INVERTED, 0)
