"""The intercept and planimetric counts of a map of grains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
        straight, diagonal = (squares[:2] - squares[2:]) / 2
        swing = straight * math.cos(2 * angle) + diagonal * math.sin(2 * angle)
        return 1 / math.sqrt(max(squares.mean() + swing, squares.min() / 4))


class Elongation(NamedTuple):
    """From the grains' second moments. Intercepts read low, since blur blunts the grains' tips."""

    ratio: float  # of the mean grain's long axis to its short one
    angle: float  # of the long one, in radians from x towards y

    @classmethod
    def of(cls, maps: Sequence[np.ndarray]) -> Elongation:
        (short, long), axes = np.linalg.eigh(sum(map(_second_moments, maps), np.eye(2)))
        return cls(math.sqrt(long / short), math.atan2(axes[0, 1], axes[1, 1]))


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


def _second_moments(grains: np.ndarray) -> np.ndarray:
    """Of the grains about their own middles, as a matrix of (row, column)."""
    places = np.nonzero(grains)
    numbers = grains[places]
    areas = np.maximum(np.bincount(numbers), 1)
    offsets = np.array([each - (np.bincount(numbers, each) / areas)[numbers] for each in places])
    return offsets / areas[numbers] @ offsets.T  # so that a grain weighs only as its area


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
