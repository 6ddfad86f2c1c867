"""The fine detail of a few spots, from the frames themselves.

Far from focus, the blur of a dark spot's edge still has some of the detail that the cells measure.
A steeper filter leaves it out, so that a floor's own detail shows.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.height.slices import Slices
from fusion_core.imaging.grid import CELL_PX
from fusion_core.imaging.pixels import luminance, workable
from fusion_core.imaging.smoothing import blur
from fusion_core.prepare.frames import PreparedFrames

_REACH_PX = 32  # the widest spot's radius, and that of the filter
_HIGH_PASSES = 4  # at half size; they keep periods of about 5 to 9 whole pixels
_LEAST_ENERGY = 1e-12  # stands for zero, which has no logarithm


@dataclass(frozen=True, eq=False)
class CloseUp:
    frames: PreparedFrames
    slices: Slices

    def detail(self, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """The log energy in discs, as (slice, disc). Radii and (row, column) are in cells."""
        offsets = np.arange(-_REACH_PX, _REACH_PX, 2)
        inside = np.hypot(offsets[:, None], offsets) <= CELL_PX * radii[:, None, None]

        def band(frame: int) -> np.ndarray:
            half = cv2.pyrDown(self._squares(frame, CELL_PX * centres))
            for _ in range(_HIGH_PASSES):
                half -= blur(half, 1)
            return half.reshape(inside.shape)

        bands = (self.slices.mean(index, band) for index in range(len(self.slices)))
        energies = [np.mean(each**2, axis=(1, 2), where=inside) for each in bands]
        return np.log(np.array(energies) + _LEAST_ENERGY)

    def at_focus(self, centres: np.ndarray, position: np.ndarray) -> np.ndarray:
        """The grey around each centre, in the frame nearest its `position`: (centre, y, x)."""
        frames = np.rint(self.slices.to_frames(position)).astype(int)
        squares = np.empty((len(centres), 2 * _REACH_PX, 2 * _REACH_PX), np.float32)
        for frame in np.unique(frames).tolist():
            grey = self._squares(frame, CELL_PX * centres[frames == frame])
            squares[frames == frame] = grey.reshape(-1, *squares.shape[1:])
        return squares

    def _squares(self, frame: int, centres: np.ndarray) -> np.ndarray:
        """The grey around each centre, one square below the other."""
        frames = self.frames
        if frames.motion is not None:  # to the nearest pixel, since interpolating would blur
            matrix = frames.motion[frame]
            centres = (centres[:, ::-1] @ matrix[:, :2].T + matrix[:, 2])[:, ::-1]
        places = np.rint(centres).astype(int)[..., None] + np.arange(-_REACH_PX, _REACH_PX)
        rows, columns = (places[:, axis].clip(0, frames.shape[axis] - 1) for axis in (0, 1))
        squares = frames.stack[frame][rows[:, :, None], columns[:, None]]
        grey = luminance(workable(squares.reshape(-1, *squares.shape[2:])))
        return frames.levels.to_unit(grey, frames.gains[frame])
