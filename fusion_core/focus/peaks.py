"""The peak of each cell's focus curve, found one frame at a time."""

from typing import NamedTuple

import cv2
import numpy as np


class Peaks(NamedTuple):
    index: np.ndarray  # of the sharpest frame
    position: np.ndarray  # in steps, between frames
    top: np.ndarray  # log energy there
    prominence: np.ndarray  # above the curve's mean
    width: np.ndarray  # standard deviation of a Gaussian through the peak, in steps


class PeakTracker:
    """Takes the log energy of successive frames."""

    def __init__(self, first: np.ndarray) -> None:
        self._top, self._before, self._after, self._sum = (first.copy() for _ in range(4))
        self._index = np.zeros(first.shape, np.uint16)
        self._previous, self._rose = first, np.ones(first.shape, np.uint8)
        self._count = 1

    def add(self, plane: np.ndarray) -> None:
        cv2.copyTo(plane, self._rose, self._after)
        self._rose = (plane > self._top).view(np.uint8)
        cv2.copyTo(self._previous, self._rose, self._before)
        np.maximum(self._top, plane, out=self._top)
        np.maximum(self._index, self._rose * np.uint16(self._count), out=self._index)
        self._sum += plane
        self._previous = plane
        self._count += 1

    def peaks(self, steps: np.ndarray) -> Peaks:
        """A parabola through the three highest logs. At either end there is none."""
        index, last = self._index.astype(np.intp), self._count - 1
        inner = (index > 0) & (index < last)
        gaps = np.diff(steps, prepend=steps[0] - 1, append=steps[-1] + 1).astype(np.float32)
        gap_before, gap_after = gaps[index], gaps[index + 1]
        rise = (self._top - self._before) / gap_before
        fall = (self._top - self._after) / gap_after
        bend = np.where(inner, np.maximum(rise + fall, 1e-6), np.nan)
        offset = np.nan_to_num((rise * gap_after - fall * gap_before) / (2 * bend))
        return Peaks(
            index,
            steps.astype(np.float32)[index] + offset,
            self._top,
            self._top - self._sum / self._count,
            np.sqrt((gap_before + gap_after) / (2 * bend)),
        )
