"""Hot and dead pixels: single pixels that stand out in every frame, in focus or not."""

import cv2
import numpy as np

from fusion_core.imaging.pixels import usual_range
from fusion_core.model.region import Region

_NEIGHBOURS = np.array([(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c])
_MOST_SUSPECTS = 20_000  # one in a hundred at the station; no usable sensor has more
# A suspect differs from the median around it by this many mean differences. For noise alone the
# mean is 0.7 standard deviations, so that is five of them.
_MEAN_DIFFERENCES = 7
_LEAST_SHARE = 0.02  # of the frame's range, for frames with hardly any noise
_SAMPLE_STRIDE = 7  # prime, so that it does not fall in with a colour mosaic or JPEG's blocks
# Shares of that threshold. Noise and detail hide part of a faulty pixel in later frames, so the
# first confirms one. Noise alone often reaches it, so a frame is mended only at the second.
_CONFIRMING, _CERTAIN = 1 / 3, 2 / 3


class Spikes:
    """The suspects of one frame. Later frames confirm or clear them."""

    def __init__(self, grey: np.ndarray) -> None:
        excess = cv2.absdiff(grey, cv2.medianBlur(grey, 3))
        usual = float(excess[::_SAMPLE_STRIDE, ::_SAMPLE_STRIDE].mean())
        least = _LEAST_SHARE * float(np.ptp(usual_range(grey)))
        self._threshold = max(_MEAN_DIFFERENCES * usual, least)
        found = np.flatnonzero(excess > self._threshold)
        found = found[np.argsort(excess.ravel()[found], kind="stable")[-_MOST_SUSPECTS:]]
        self.points = np.column_stack(np.divmod(found, grey.shape[1]))
        self._around = np.ravel_multi_index(_neighbours(self.points, grey.shape), grey.shape)
        confirmed = self.standing_out(grey)[0]
        self.points, self._around = self.points[confirmed], self._around[confirmed]

    def standing_out(self, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which suspects differ somewhat, and which clearly, from all their neighbours but one.

        That one may be faulty too.
        """
        around = np.sort(grey.take(self._around).astype(np.float32), axis=1)
        value = grey[tuple(self.points.T)].astype(np.float32)
        excess = np.maximum(value - around[:, -2], around[:, 1] - value)
        return excess > _CONFIRMING * self._threshold, excess > _CERTAIN * self._threshold


def mended(frame: np.ndarray, points: np.ndarray, region: Region | None = None) -> np.ndarray:
    """The frame, or a region of it, with each point replaced by the median of its neighbours."""
    region = region or Region.whole(frame.shape)
    part = frame[region.slices]
    points = points[((points >= region[:2]) & (points < region[2:])).all(axis=1)]
    if len(points):
        part = part.copy()
        part[tuple((points - region[:2]).T)] = _medians_around(frame, points)
    return part


def mend(frame: np.ndarray, points: np.ndarray) -> None:
    """The same in place."""
    frame[tuple(points.T)] = _medians_around(frame, points)


def _medians_around(frame: np.ndarray, points: np.ndarray) -> np.ndarray:
    around = np.sort(frame[_neighbours(points, frame.shape)].astype(np.float32), axis=1)
    return (around[:, 3] + around[:, 4]) / 2  # of eight; `np.median` is slower


def _neighbours(points: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Their rows and columns, eight for each point."""
    last = np.array(shape[:2]) - 1
    at = last - np.abs(last - np.abs(points[:, None] + _NEIGHBOURS))  # mirrored at the borders
    return at[..., 0], at[..., 1]
