"""Small areas of a map of cells, and the rings around them. A cell is an index into a flat map."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import to_nats
from fusion_core.height.holes.floor_detail import excess_detail
from fusion_core.imaging.grid import enlarge
from fusion_core.imaging.morphology import dilate

# In focus widths. The other level of a step also makes a second peak, so a rim must be a plane.
_MOST_BEND, _MOST_TILT = 0.5, 1.5
_RING_POINTS = 16  # an even number, so that each has an opposite
_MARGIN_CELLS = 3  # how far the blur of a margin's edge reaches


class Doubts(NamedTuple):
    """Maps of cells."""

    suspect: np.ndarray  # the spots that may be holes whose floor shows
    borrowed: np.ndarray  # where the peak is the rim's, be the spot a hole or flat


class Spots:
    """The connected areas of a mask."""

    def __init__(self, mask: np.ndarray) -> None:
        _, labels, stats, centres = cv2.connectedComponentsWithStats(
            mask.view(np.uint8), connectivity=4
        )
        self._shape, self.cells = mask.shape, np.flatnonzero(mask)
        self.of_cells = labels.take(self.cells) - 1
        self.areas, self.centres = stats[1:, cv2.CC_STAT_AREA], centres[1:, ::-1]
        self.radii = np.sqrt(self.areas / np.pi)
        self.middles = np.ravel_multi_index(np.rint(self.centres.T).astype(int), mask.shape)

    def means(self, values: np.ndarray) -> np.ndarray:
        """From a value for each of the `cells` to one for each spot."""
        return np.bincount(self.of_cells, values) / self.areas

    def painted(self, chosen: np.ndarray) -> np.ndarray:
        """A mask of the chosen `cells`."""
        mask = np.zeros(self._shape, bool)
        mask.put(self.cells[chosen], True)
        return mask


class Rims:
    """The surface around spots. `position` is the focus so far."""

    def __init__(self, curves: FocusCurves, position: np.ndarray) -> None:
        self._curves, self._position = curves, position

    @cached_property
    def level(self) -> np.ndarray:
        """The positions without anything as narrow as a hole."""
        every_fourth = np.ascontiguousarray(cv2.medianBlur(self._position, 5)[::4, ::4])
        return enlarge(cv2.medianBlur(every_fourth, 3), 2, self._position.shape)

    def around(self, middles: np.ndarray, radius: int | np.ndarray) -> np.ndarray:
        """Rings of cells, as (middle, point). The border stops a ring."""
        shape, angles = self._position.shape, np.linspace(0, 2 * np.pi, _RING_POINTS, False)
        down, across = np.rint([radius * np.sin(angles), radius * np.cos(angles)]).astype(int)
        rows, columns = np.unravel_index(middles[:, None], shape)
        return np.ravel_multi_index((rows + down, columns + across), shape, "clip")

    def are_planes(self, rings: np.ndarray) -> np.ndarray:
        """Whether each ring is about level, within the captured range, and always in view."""
        around, tolerance = self._position.take(rings), self._curves.tolerance
        is_even = np.ptp(between_opposites(around), axis=1) < _MOST_BEND * tolerance
        is_even &= np.ptp(around, axis=1) < _MOST_TILT * tolerance
        is_even &= (around.min(axis=1) > 0) & (around.max(axis=1) < len(self._curves) - 1)
        return is_even & ~self._near_margin.take(rings).any(axis=1)

    @cached_property
    def _near_margin(self) -> np.ndarray:
        """A margin's edge makes a peak in the slices that it passes."""
        if not (visible := self._curves.visible):
            return np.zeros(self._position.shape, bool)
        return dilate(visible.reduce(np.minimum) == 0, _MARGIN_CELLS)


def between_opposites(around: np.ndarray) -> np.ndarray:
    """The mean of each two opposite values of a ring."""
    return np.add(*np.hsplit(around, 2)) / 2


def mean_curves(curves: FocusCurves, cells: np.ndarray) -> np.ndarray:
    """The pooled curve over each row of `cells`, in nats, as (slice, row)."""
    return to_nats(np.array([plane.take(cells) for plane in curves.pooled]).mean(axis=2))


def usual_excess(curves: FocusCurves, rings: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """The `excess_detail` of each ring. A slope or a coarse texture has some without any hole."""
    return excess_detail(curves, mean_curves(curves, rings), rim).max(axis=0).clip(0)
