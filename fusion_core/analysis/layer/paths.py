"""The most continuous edge through a strip, by dynamic programming.

An edge counts by how steadily it runs on, hardly by its contrast. So a faint interface beats a
chain of black pores.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging.morphology import dilate
from fusion_core.imaging.statistics import SIGMA_PER_MAD

SEGMENT = 8  # columns; a path is made of straight pieces of this length
_RISES = np.arange(-12, 13)  # the rows that a piece may climb
_BEND_COST = 0.3  # of a change of slope by 1, where a piece of a perfect edge gains 1
_CHANCE = 0.25  # a path gains nothing from less evidence, so it is not drawn to where it is longest
_PLAIN_CONTINUITY = 0.72  # chains of pores and cracks stay below 0.6
_NOISE_FACTOR = 1.5  # an edge with so many times the usual gradient counts half
_LEAST_NOISE = 2e-4  # of white, per sample: the steps of an 8-bit ramp are no edges
_EDGE_ROWS = 11  # a wider rise is shading
_RIVAL_ROWS = 5  # within these, the halo of a stronger edge counts for little


class Path(NamedTuple):
    rows: np.ndarray  # one a column
    gain: float  # the evidence beyond chance, summed over its pieces
    continuity: float  # its mean evidence: 1 for an edge that is plain all along

    @property
    def is_plain(self) -> bool:
        return self.continuity > _PLAIN_CONTINUITY


@dataclass(frozen=True, eq=False)
class Evidence:
    """For an edge that gets brighter downwards, along each piece: (piece, rise, last row)."""

    strength: np.ndarray  # 0..1
    shown: np.ndarray  # (piece, 1, row); elsewhere a path neither gains nor loses
    columns: int

    @classmethod
    def both_ways(cls, plane: np.ndarray, shown: np.ndarray) -> list[Evidence]:
        """For edges that get brighter, and for those that get darker."""
        shown = ~dilate(~shown, 2)
        down, right = (_piece_means(each * shown) for each in _edge_normals(plane, shown))
        slopes = np.float32(_RISES / SEGMENT)[:, None]
        agreement = (down - slopes * right) / np.hypot(1, slopes)
        ends = shown[:, SEGMENT - 1 :: SEGMENT].T[:, None]
        return [cls(np.maximum(way * agreement, 0) ** 2, ends, shown.shape[1]) for way in (1, -1)]

    def erase(self, first: np.ndarray, last: np.ndarray) -> None:
        """Between two rows of each column."""
        pieces, _, count = self.strength.shape
        middles = np.arange(pieces) * SEGMENT + SEGMENT // 2
        rows = np.arange(count) - _RISES[:, None] / 2
        between = (rows >= first[middles, None, None]) & (rows <= last[middles, None, None])
        self.strength[between] = 0

    def best_path(self) -> Path:
        gains = (self.strength - np.float32(_CHANCE)) * self.shown
        pieces, rises, count = gains.shape
        starts = (np.arange(count) - _RISES[:, None]).clip(0, count - 1)
        flat_starts = starts + count * np.arange(rises)[:, None]
        bend = _BEND_COST / SEGMENT
        totals = np.zeros((pieces + 1, rises, count), np.float32)
        for piece in range(pieces):
            totals[piece + 1] = best_within_reach(totals[piece], bend).take(flat_starts)
            totals[piece + 1] += gains[piece]
        rise, row = np.unravel_index(totals[-1].argmax(), totals[-1].shape)
        knots, met = [row], []
        for piece in reversed(range(pieces)):
            if self.shown[piece, 0, row]:
                met.append(self.strength[piece, rise, row])
            row = starts[rise, row]
            rise = (totals[piece, :, row] - bend * np.abs(_RISES - _RISES[rise])).argmax()
            knots.append(row)
        rows = np.interp(
            np.arange(self.columns) + 0.5, np.arange(pieces + 1) * SEGMENT, knots[::-1]
        )
        return Path(rows, float(totals[-1].max()), float(np.mean(met or 0)))


def best_within_reach(totals: np.ndarray, cost: float) -> np.ndarray:
    """For each index of the first axis, the best total less `cost` for each step to it."""
    ramp = (cost * np.arange(len(totals), dtype=np.float32)).reshape(-1, *[1] * (totals.ndim - 1))
    from_before = np.maximum.accumulate(totals + ramp) - ramp
    return np.maximum.accumulate((from_before - ramp)[::-1])[::-1] + ramp


def _edge_normals(plane: np.ndarray, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradient, scaled to about 1 on the crest of a clear edge, and to 0 away from edges."""
    down, right = np.gradient(cv2.GaussianBlur(plane, (0, 0), 1))
    size = np.hypot(down, right)
    usual = SIGMA_PER_MAD * float(np.median(np.abs(down[shown]))) if shown.any() else 0
    crest = cv2.morphologyEx(size, cv2.MORPH_TOPHAT, np.ones((_EDGE_ROWS, 1), np.uint8))
    rival = cv2.dilate(size, np.ones((_RIVAL_ROWS, 1), np.uint8))
    scale = crest / (np.hypot(rival, _NOISE_FACTOR * usual + _LEAST_NOISE) * (size + 1e-12))
    return down * scale, right * scale


def _piece_means(values: np.ndarray) -> np.ndarray:
    count, pieces = len(values), values.shape[1] // SEGMENT
    margin = int(_RISES[-1])
    padded = np.pad(values[:, : pieces * SEGMENT], ((margin, margin), (0, 0)))
    columns = np.ascontiguousarray(padded.T).reshape(pieces, SEGMENT, -1)
    sums = np.zeros((pieces, len(_RISES), count), np.float32)
    for index, rise in enumerate(_RISES):
        for column in range(SEGMENT):
            first = margin - round(rise * (1 - (column + 0.5) / SEGMENT))
            sums[:, index] += columns[:, column, first : first + count]
    return sums / SEGMENT
