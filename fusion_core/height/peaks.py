"""The peak of each cell's focus curve, found one frame at a time."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.height.curves import Curves
from fusion_core.model.progress import Progress


class Peaks(NamedTuple):
    position: np.ndarray  # in steps, between frames
    top: np.ndarray  # log energy there
    prominence: np.ndarray  # above the higher shoulder. The glow of a blurred edge has little.


class PeakTracker:
    def __init__(self, curves: Curves, shape: tuple[int, ...]) -> None:
        self._steps, self._reach = curves.steps.astype(np.float32), curves.shoulder
        self._top, self._before, self._after, self._early, self._late = (
            np.full(shape, -1e3, np.float32) for _ in range(5)
        )
        self._index = np.zeros(shape, np.uint16)
        self._rose = np.zeros(shape, np.uint8)
        self._recent: deque[np.ndarray] = deque(maxlen=self._reach)
        self._count = 0

    def add(self, plane: np.ndarray, allowed: np.ndarray | None = None) -> None:
        """Take the next frame's map. Only cells that are `allowed` may have their peak in it."""
        count, recent = self._count, self._recent
        cv2.copyTo(plane, self._rose, self._after)
        if count >= self._reach:
            cv2.copyTo(plane, (self._index == count - self._reach).view(np.uint8), self._late)
        rose = plane > self._top
        self._rose = (rose if allowed is None else rose & allowed).view(np.uint8)
        if count:
            cv2.copyTo(recent[-1], self._rose, self._before)
            cv2.copyTo(recent[0], self._rose, self._early)
        cv2.copyTo(plane, self._rose, self._top)
        np.maximum(self._index, self._rose * np.uint16(count), out=self._index)
        recent.append(plane)
        self._count += 1

    def peaks(self, strict: bool = False) -> Peaks:
        """Near an end of the stack, one shoulder is cut short. Only `strict` still counts it."""
        index, last, top = self._index.astype(np.intp), self._count - 1, self._top
        early_room, late_room = (np.minimum(room, self._reach) for room in (index, last - index))
        late = np.where(late_room < self._reach, self._recent[-1], self._late)
        enough = 1 if strict else np.maximum(early_room, late_room)
        shoulder = np.maximum(
            np.where(early_room >= enough, self._early, -np.inf),
            np.where(late_room >= enough, late, -np.inf),
        )
        # A parabola through the three highest logs; at either end there is none.
        inner = (index > 0) & (index < last)
        gaps = np.pad(np.maximum(np.diff(self._steps), 1e-3), 1, "edge")
        gap_before, gap_after = gaps[index], gaps[index + 1]
        rise = np.maximum(top - self._before, 0) * inner / gap_before
        fall = np.maximum(top - self._after, 0) * inner / gap_after
        offset = (rise * gap_after - fall * gap_before) / (2 * (rise + fall) + 1e-9)
        return Peaks(self._steps[index] + offset, top, top - shoulder)


def find_peaks(curves: Curves, progress: Progress) -> Peaks:
    tracker = PeakTracker(curves, curves.energy[0].shape)
    for plane in curves.planes(progress):
        tracker.add(plane)
    return tracker.peaks()
