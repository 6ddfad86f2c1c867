"""How much the frames of a video differ, as RMS in grey levels of 255, with coding set aside."""

from collections.abc import Sequence

import cv2
import numpy as np

from fusion_core.model.progress import CancelCheck, never_cancel

MOST_CODING = 2.5  # up to 2.0 was seen between repeats, with usual settings of H.264 and MPEG-4

_FEWEST_HALVINGS = 3  # at an eighth of the size, a change of focus stands out best from coding
_MOST_PIXELS = 33_000  # an eighth of 1920 x 1080; every frame's thumbnail is kept
_BLOCKS = (8, 6)  # the change is that of the block that changed most: often only a part is sharp
_REACH = 4  # frames to each side, which at the usual lengths of a hold takes in a move
_LEAST_SHARE = 0.3  # of the whole change; where the focus passes the surface, there is no trend
_CATCH_UP = 0.32  # a key frame brings in what the coder had left out of the frames before it


def thumbnail(frame: np.ndarray) -> np.ndarray:
    small = cv2.pyrDown(frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
    small, halvings = small.astype(np.float32), 1
    while halvings < _FEWEST_HALVINGS or small.size > _MOST_PIXELS:
        small, halvings = cv2.pyrDown(small), halvings + 1
    return (small / 2).astype(np.float16)  # halved, as 16 bits would overflow


class Changes:
    """Frames are by index. `into[k]` is the change from the frame before frame k.

    `kinds` has a letter for each frame: I if it is coded by itself, P if from earlier frames,
    and B if from later ones too.
    """

    def __init__(
        self,
        thumbnails: Sequence[np.ndarray],
        white: float,
        kinds: str,
        check_cancel: CancelCheck = never_cancel,
    ) -> None:
        self._check_cancel = check_cancel
        self.kinds, self.has_key_frames = kinds, set(kinds) != {"I"}
        self._thumbnails, self._gain = thumbnails, 2 * 255 / white
        self.into = np.array([0, *(self.between(k - 1, k) for k in range(1, len(thumbnails)))])

    def between(self, one: int, other: int) -> float:
        """Of a small change, only the part that follows the trend of the frames around it.

        A move of the focus carries on what the moves before it began. Noise and coding do not.
        """
        self._check_cancel()
        first, last = sorted((one, other))
        change = self._difference(first, last)
        whole = float(np.sqrt(_block_means(change * change).max()))
        if whole > MOST_CODING:
            return whole
        trend = self._difference(max(first - _REACH, 0), min(last + _REACH, len(self.kinds) - 1))
        trend_size = np.sqrt(_block_means(trend * trend) + 1e-9)
        along = float((_block_means(change * trend) / trend_size).max())
        if self.has_key_frames and "I" in self.kinds[first + 1 : last + 1]:
            along -= _CATCH_UP
        return max(along, _LEAST_SHARE * whole)

    def added(self, frames: range) -> float:
        """By the last of these frames. A slow sweep gives itself away by leaving the first."""
        return max(self.into[frames[-1]], self.between(frames[0], frames[-1]))

    def within(self, frames: range) -> float:
        return max((self.added(frames[:count]) for count in range(2, len(frames) + 1)), default=0)

    def around(self, frames: range) -> float:
        """The smaller of the changes into these frames and out of them."""
        return float(min(self.into[frames.start], self.into[frames.stop]))

    def is_mirrored(self, frames: range) -> bool:
        """A flat specimen looks the same just before its focus and just after."""
        if frames.start == 0 or frames.stop == len(self.into):
            return False
        return self.between(frames.start - 1, frames.stop) < self.around(frames)

    def _difference(self, first: int, last: int) -> np.ndarray:
        one, other = (self._thumbnails[k].astype(np.float32) for k in (first, last))
        flicker = (one.mean() + 1) / (other.mean() + 1)
        return (one - other * flicker) * self._gain


def _block_means(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, _BLOCKS, interpolation=cv2.INTER_AREA)
