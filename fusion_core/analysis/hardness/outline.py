"""The outline of an indent: four corners, joined by edges that may be bowed."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fusion_core.analysis.geometry import Point


@dataclass(frozen=True, eq=False)
class Outline:
    corners: np.ndarray  # four of (row, column), clockwise on the screen; edge k starts at corner k
    # How far the middle of each edge stands out, as a share of its length. Sinking-in is negative.
    bows: np.ndarray = field(default_factory=lambda: np.zeros(4))

    @classmethod
    def square(cls, centre: Point | np.ndarray, tip: Point | np.ndarray) -> Outline:
        arm = np.subtract(tip, centre)
        return cls(np.add(centre, [arm, -turned(arm), -arm, turned(arm)]))

    @cached_property
    def centre(self) -> np.ndarray:
        return self.corners.mean(axis=0)

    @property
    def diagonals(self) -> np.ndarray:
        return np.linalg.norm(self.corners[2:] - self.corners[:2], axis=1)

    @cached_property
    def size(self) -> float:
        """The mean diagonal."""
        return float(self.diagonals.mean())

    @cached_property
    def chords(self) -> np.ndarray:
        """From each corner to the next."""
        return self.corners[[1, 2, 3, 0]] - self.corners

    @property
    def skew(self) -> float:
        """How far a corner lies from that of the nearest square, as a share of the diagonal."""
        misses = self.nearest_square().corners - self.corners
        return float(np.linalg.norm(misses, axis=1).max()) / self.size

    @property
    def largest_bow(self) -> float:
        return float(np.abs(self.bows).max())

    @property
    def path(self) -> np.ndarray:
        """Points along the four edges, for drawing."""
        return self.places(np.arange(8) / 8, np.zeros(1)).reshape(-1, 2)

    def nearest_square(self, factor: float = 1) -> Outline:
        """Enlarged by `factor`."""
        first, second = self.corners[:2] - self.corners[2:]
        return Outline.square(self.centre, self.centre + factor * (first + turned(second)) / 4)

    def places(self, along: np.ndarray, outwards: np.ndarray) -> np.ndarray:
        """(edge, along, outwards, 2): points beside the edges, by shares of their length."""
        aside = self.bows[:, None, None] * arch(along)[:, None] + outwards
        chords = self.chords[:, None, None]
        on_chords = self.corners[:, None, None] + along[:, None, None] * chords
        return on_chords + aside[..., None] * turned(chords)

    def shortened(self, length: float) -> Outline:
        """With this taken off its diagonals."""
        arms = (self.corners - self.centre) * (1 - length / self.size)
        return Outline(self.centre + arms, self.bows)

    def holds(self, point: np.ndarray) -> bool:
        return bool((((point - self.corners) * turned(self.chords)).sum(axis=1) < 0).all())

    def overlaps(self, other: Outline) -> bool:
        """Whether the circles inside the two overlap."""
        return math.dist(self.centre, other.centre) < (self.size + other.size) / math.sqrt(8)

    def placed(self, scale: float, origin: Point = (0, 0)) -> Outline:
        """On a picture `scale` times as fine, where this one's first pixel starts at `origin`."""
        return Outline((self.corners + 0.5) * scale - 0.5 + origin, self.bows)


def arch(along: np.ndarray) -> np.ndarray:
    """A parabola that is 0 at both ends of an edge, and 1 in its middle."""
    return 4 * along * (1 - along)


def turned(steps: np.ndarray) -> np.ndarray:
    """By a right angle, anticlockwise on the screen: from along an edge to outwards."""
    return steps[..., ::-1] * (-1, 1)
