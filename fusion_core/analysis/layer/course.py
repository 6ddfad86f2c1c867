"""Coordinates along and across a layer, which runs straight or round a centre."""

from dataclasses import dataclass

import cv2
import numpy as np

_INNERMOST = 0.3  # of the click's radius; nearer to the centre, a circle has too few pixels
_OUTERMOST = 2.5  # times that radius; so a small wire is searched at a finer scale


@dataclass(frozen=True, eq=False)
class Course:
    """Both coordinates are in pixels, and 0 at the click."""

    click: np.ndarray  # (row, column)
    angle: float  # of the way across at the click; 0 is down, and a quarter turn is to the right
    radius: float | None = None  # from the centre to the click, if it is curved

    @classmethod
    def round(cls, centre: np.ndarray, click: np.ndarray) -> Course:
        down, right = click - centre
        return cls(click, float(np.arctan2(right, down)), float(np.hypot(down, right)))

    @classmethod
    def parallel_to(cls, points: np.ndarray, click: np.ndarray) -> Course:
        """Straight, along the line that fits the points. It runs from left to right."""
        down, right = np.linalg.eigh(np.cov(points.T)).eigenvectors[:, 0]
        return cls(click, float(np.arctan2(right * np.copysign(1, down), abs(down))))

    def points(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """As (row, column), in a new last axis."""
        along, across = along[..., None], across[..., None]
        outward, forward = self._axes
        if self.radius is None:
            return self.click + along * forward + across * outward
        turn = along / self.radius
        spoke = np.cos(turn) * outward + np.sin(turn) * forward
        return self.click - self.radius * outward + (self.radius + across) * spoke

    def coordinates(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Along and across."""
        across, along = self._axes @ (points - self.click).T
        if self.radius is None:
            return along, across
        across = across + self.radius
        return self.radius * np.arctan2(along, across), np.hypot(along, across) - self.radius

    def extent(self, shape: tuple[int, int]) -> tuple[tuple[float, float], tuple[float, float]]:
        """The range along and the range across that cover a picture."""
        rows, columns = (np.linspace(0, side - 1, 65) for side in shape)
        along, across = self.coordinates(np.stack(np.meshgrid(rows, columns), -1).reshape(-1, 2))
        if self.radius:
            across = across.clip((_INNERMOST - 1) * self.radius, (_OUTERMOST - 1) * self.radius)
        return (along.min(), along.max()), (across.min(), across.max())

    @property
    def _axes(self) -> np.ndarray:
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.array([(cos, sin), (-sin, cos)])


@dataclass(frozen=True, eq=False)
class Edge:
    """A line that follows a course."""

    along: np.ndarray  # rising, in even steps
    across: np.ndarray

    def at(self, along: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(along, self.along, self.across))

    def smoothed(self, sigma: float) -> Edge:
        """Over so many of its steps. Its ends keep their slope."""
        margin = int(4 * sigma) + 1
        padded = np.pad(self.across, margin, mode="reflect", reflect_type="odd")
        blurred = cv2.GaussianBlur(padded[None], (2 * margin + 1, 1), sigma)
        return Edge(self.along, blurred[0, margin:-margin])
