"""Hot and dead pixels: single pixels that stand out in every frame, in focus or not."""

import cv2
import numpy as np

from fusion_core.imaging.pixels import usual_range
from fusion_core.model.region import Region

_AROUND = np.array([(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c])
_MOST_SUSPECTS = 20_000


class Spikes:
    """The suspects of one frame. Later frames confirm or clear them."""

    def __init__(self, grey: np.ndarray) -> None:
        excess = cv2.absdiff(grey, cv2.medianBlur(grey, 3))
        sample = excess[::7, ::7]
        # For noise alone, the mean excess is 0.7 standard deviations.
        self._least = max(7 * float(sample.mean()), 0.02 * float(np.ptp(usual_range(grey))))
        found = np.flatnonzero(excess > self._least)
        found = found[np.argsort(excess.ravel()[found], kind="stable")[-_MOST_SUSPECTS:]]
        self.points = np.column_stack(np.divmod(found, grey.shape[1]))
        self.points = self.points[self.standing_out(grey)]

    def standing_out(self, grey: np.ndarray) -> np.ndarray:
        """Which suspects differ from all their neighbours but one, which may be faulty too."""
        around = np.sort(_neighbours(grey, self.points), axis=1)
        value = grey[tuple(self.points.T)].astype(np.float32)
        return np.maximum(value - around[:, -2], around[:, 1] - value) > self._least / 3


def mended(frame: np.ndarray, points: np.ndarray, region: Region | None = None) -> np.ndarray:
    """The frame, or a region of it, with each point replaced by the median of its neighbours."""
    region = region or Region.whole(frame.shape)
    part = frame[region.slices]
    points = points[((points >= region[:2]) & (points < region[2:])).all(axis=1)]
    if len(points):
        part = part.copy()
        middle = np.sort(_neighbours(frame, points), axis=1)[:, 3:5].mean(axis=1)
        part[tuple((points - region[:2]).T)] = middle
    return part


def _neighbours(frame: np.ndarray, points: np.ndarray) -> np.ndarray:
    last = np.array(frame.shape[:2]) - 1
    at = last - np.abs(last - np.abs(points[:, None] + _AROUND))  # mirrored at the borders
    return frame[at[..., 0], at[..., 1]].astype(np.float32)
