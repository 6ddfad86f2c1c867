"""The intercept and planimetric counts of a map of grains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.grains.regions import is_cut

STEPS = ((0, 1), (1, 1), (1, 0), (1, -1))  # of the test lines: at 0, 45, 90 and 135 degrees


@dataclass(frozen=True, eq=False)
class Intercepts:
    """Of test lines through every pixel. Angles are radians from x towards y."""

    per_px: np.ndarray  # the boundaries crossed, for each of the four directions

    @classmethod
    def of(cls, maps: Sequence[np.ndarray]) -> Intercepts:
        crossings, lengths = np.sum([_count_crossings(grains) for grains in maps], axis=0).T
        return cls(np.maximum(crossings, 1) / np.maximum(lengths, 1))

    @property
    def mean_px(self) -> float:
        return float(1 / self.per_px.mean())

    def along(self, angle: float) -> float:
        """The mean intercept in one direction, from the ellipse that fits all four."""
        squares = self.per_px**2
        swing = self._swing.real * math.cos(2 * angle) + self._swing.imag * math.sin(2 * angle)
        return 1 / math.sqrt(max(squares.mean() + swing, squares.min() / 4))

    @property
    def longest_way(self) -> float:
        return float(np.angle(-self._swing)) / 2

    @property
    def elongation(self) -> float:
        return self.along(self.longest_way) / self.along(self.longest_way + math.pi / 2)

    @property
    def _swing(self) -> complex:
        squares = self.per_px**2
        return complex(squares[0] - squares[2], squares[1] - squares[3]) / 2


@dataclass(frozen=True, eq=False)
class Areas:
    """Of the grains, in pixels."""

    whole: np.ndarray
    cut: np.ndarray  # as far as they are seen
    count: float  # Jeffries': a cut grain counts a half, and one in a corner a quarter

    @classmethod
    def of(cls, maps: Sequence[np.ndarray]) -> Areas:
        areas = np.concatenate([np.bincount(grains.ravel())[1:] for grains in maps])
        on_rim = np.concatenate([is_cut(grains)[1:] for grains in maps])
        whole, cut = areas[~on_rim & (areas > 0)], areas[on_rim]
        return cls(whole, cut, len(whole) + len(cut) / 2 - len(maps))

    @property
    def total(self) -> int:
        return int(self.whole.sum() + self.cut.sum())

    @property
    def effective_count(self) -> float:
        """As many grains of one size would sample the specimen as well."""
        return self.total**2 / max(float(np.sum(np.r_[self.whole, self.cut] ** 2.0)), 1)


def _count_crossings(grains: np.ndarray) -> list[tuple[float, float]]:
    """For each direction, the boundaries crossed and the length of the lines."""
    counts = []
    rows, columns = grains.shape
    for down, right in STEPS:
        here = grains[: rows - down, max(-right, 0) : columns - max(right, 0)]
        there = grains[down:, max(right, 0) : columns - max(-right, 0)]
        is_seen = (here > 0) & (there > 0)
        length = np.count_nonzero(is_seen) * math.hypot(down, right)
        counts.append((float(np.count_nonzero(is_seen & (here != there))), length))
    return counts
