"""Small areas of a map of cells, and the rings around them. A cell is an index into a flat map."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.focus_measure import to_nats
from fusion_core.height.holes.floor_detail import excess_detail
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


def ring_cells(middles: np.ndarray, radius: int | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """As (middle, point). The border stops a ring."""
    angles = np.linspace(0, 2 * np.pi, _RING_POINTS, endpoint=False)
    down, across = np.rint([radius * np.sin(angles), radius * np.cos(angles)]).astype(int)
    rows, columns = np.unravel_index(middles[:, None], shape)
    return np.ravel_multi_index((rows + down, columns + across), shape, "clip")


def between_opposites(around: np.ndarray) -> np.ndarray:
    """The mean of each two opposite values of a ring."""
    return np.add(*np.hsplit(around, 2)) / 2


def mean_curves(curves: FocusCurves, cells: np.ndarray) -> np.ndarray:
    """The pooled curve over each row of `cells`, in nats, as (slice, row)."""
    return to_nats(np.array([plane.take(cells) for plane in curves.pooled]).mean(axis=2))


def usual_excess(curves: FocusCurves, rings: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """The `excess_detail` of each ring. A slope or a coarse texture has some without any hole."""
    return excess_detail(curves, mean_curves(curves, rings), rim).max(axis=0).clip(0)


def is_plane(curves: FocusCurves, position: np.ndarray, rings: np.ndarray) -> np.ndarray:
    """Whether each ring is about level, within the captured range, and in view in every slice."""
    around = position.take(rings)
    is_even = np.ptp(between_opposites(around), axis=1) < _MOST_BEND * curves.tolerance
    is_even &= np.ptp(around, axis=1) < _MOST_TILT * curves.tolerance
    is_even &= (around.min(axis=1) > 0) & (around.max(axis=1) < len(curves) - 1)
    if (
        curves.visible and is_even.any()
    ):  # a margin's edge makes a peak in the slices that it passes
        near_margin = dilate(curves.visible.reduce(np.minimum) == 0, _MARGIN_CELLS)
        is_even &= ~near_margin.take(rings).any(axis=1)
    return is_even
