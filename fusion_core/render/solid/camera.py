"""Where a point of the specimen falls on the 3D view's picture.

The projection is parallel, so equal lengths look equal at the front and at the back. A point is
(x, y, z): x and y as on the map, from its upper left corner with y running down, and z up.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Box(NamedTuple):
    """What holds the surface."""

    width: float
    length: float
    low: float
    high: float


@dataclass(frozen=True)
class Camera:
    box: Box
    turn: float  # in radians, as is the next
    elevation: float
    exaggeration: float
    scale: float  # pixels for a unit of x or y
    centre: tuple[float, float]  # the pixel (right, down) of the box's middle

    @property
    def right(self) -> np.ndarray:
        """The direction (x, y) that runs to the right on the picture."""
        return np.array([math.cos(self.turn), math.sin(self.turn)])

    @property
    def near(self) -> np.ndarray:
        """The direction (x, y) towards the eye."""
        return np.array([-math.sin(self.turn), math.cos(self.turn)])

    @property
    def middle(self) -> np.ndarray:
        return np.array([self.box.width, self.box.length]) / 2

    @property
    def px_per_depth(self) -> float:
        """A point that is nearer lies lower on the picture."""
        return self.scale * math.sin(self.elevation)

    @property
    def px_per_height(self) -> float:
        return self.scale * self.exaggeration * math.cos(self.elevation)

    def down(self, depth: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The picture's row of a point that lies `depth` nearer than the box's middle."""
        above_middle = z - (self.box.low + self.box.high) / 2
        return self.centre[1] + depth * self.px_per_depth - above_middle * self.px_per_height

    def project(self, points: ArrayLike) -> np.ndarray:
        """The pixel (right, down) of each point."""
        points = np.asarray(points, float)
        flat = points[..., :2] - self.middle
        right = self.centre[0] + self.scale * (flat @ self.right)
        return np.stack([right, self.down(flat @ self.near, points[..., 2])], axis=-1)
