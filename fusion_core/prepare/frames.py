"""A stack's frames with the station's faults taken out."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fusion_core.imaging.grid import warp
from fusion_core.imaging.pixels import Levels, workable, workable_type
from fusion_core.model.region import Region
from fusion_core.model.stack import Stack
from fusion_core.prepare.hot_pixels import mended

INTERPOLATION = cv2.INTER_CUBIC  # linear would blur the finest detail by half
_INTERPOLATION_REACH = 4  # pixels: its kernel, and what rounding the corners down loses
_RUN = 32_000  # OpenCV's maps must be under 32,768 points a side
# For grey and for colour: past this share of a region's pixels, it is quicker to interpolate all of
# them, which OpenCV does many at a time, and to pick from those.
_WHOLE_SHARES = {1: 1 / 8, 3: 1 / 2}


@dataclass(frozen=True, eq=False)
class Pixels:
    """Some of a region's pixels, which are counted row by row."""

    numbers: np.ndarray
    region: Region

    @cached_property
    def points(self) -> np.ndarray:
        """Each one's (x, y) in the region, as a map of one row for OpenCV."""
        numbers, width = self.numbers.astype(np.int32), self.region.shape[1]
        rows = numbers // width
        numbers -= rows * width
        return cv2.merge([along.astype(np.float32)[None] for along in (numbers, rows)])

    def take(self, picture: np.ndarray, run: slice, values: np.ndarray) -> None:
        """Fill a `run` of `values` (pixel, channel) from a `picture` of the region."""
        # The default mode would copy the answer twice.
        picture.reshape(-1, values.shape[1]).take(self.numbers[run], 0, values[run], "clip")

    def interpolate(
        self, picture: np.ndarray, matrix: np.ndarray, method: int, run: slice, values: np.ndarray
    ) -> None:
        """Likewise from another picture, to which `matrix` leads from the region."""
        for start in range(run.start, run.stop, _RUN):
            piece = slice(start, min(start + _RUN, run.stop))
            points = cv2.transform(self.points[:, piece], matrix)
            cv2.remap(picture, points, None, method, values[None, piece], cv2.BORDER_REPLICATE)


@dataclass(frozen=True, eq=False)
class PreparedFrames:
    stack: Stack
    levels: Levels
    hot_pixels: np.ndarray
    shading: np.ndarray | None
    gains: np.ndarray  # for each frame, against flicker
    row_gains: np.ndarray | None  # for each row of each frame, against bands
    motion: np.ndarray | None  # for each frame, a 2 x 3 matrix from the result's (x, y) to its own

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stack.shape

    def __len__(self) -> int:
        return len(self.stack)

    def read(self, index: int, region: Region | None = None) -> np.ndarray:
        region = region or Region.whole(self.shape)
        part, matrix = self._source(index, region)
        part = self.levels.to_unit(part, self.gains[index])
        return part if matrix is None else warp(part, matrix, region.shape, INTERPOLATION)

    @property
    def sample_type(self) -> np.dtype:
        is_scaled = self.shading is not None or self.row_gains is not None
        return np.dtype(np.float32) if is_scaled else workable_type(self.stack.dtype)

    def sample(
        self, index: int, pixels: Pixels, run: slice, sharp: slice, values: np.ndarray
    ) -> None:
        """Fill a `run` of `values` (pixel, channel) as `read` would, but for `levels` and `gains`.

        Outside the `sharp` part of the run, the frame has little fine detail to lose, and linear
        interpolation is three times as fast.
        """
        part, matrix = self._source(index, pixels.region)
        if matrix is None:
            pixels.take(part, run, values)
            return
        pixels.interpolate(part, matrix, INTERPOLATION, sharp, values)
        blurred = slice(run.start, sharp.start), slice(sharp.stop, run.stop)
        count = sum(side.stop - side.start for side in blurred)
        if count > _WHOLE_SHARES[values.shape[1]] * math.prod(pixels.region.shape):
            moved = warp(part, matrix, pixels.region.shape, cv2.INTER_LINEAR)
            for side in blurred:
                pixels.take(moved, side, values)
        else:
            for side in blurred:
                pixels.interpolate(part, matrix, cv2.INTER_LINEAR, side, values)

    def _source(self, index: int, region: Region) -> tuple[np.ndarray, np.ndarray | None]:
        """The part of the frame that shows `region`, and the matrix from the region to it."""
        matrix = None
        if self.motion is not None:
            matrix = self.motion[index].copy()
            matrix[:, 2] = matrix @ (region.left, region.top, 1)
            height, width = region.shape
            corners = matrix @ [(0, 0, width, width), (0, height, 0, height), (1, 1, 1, 1)]
            corners = corners[::-1].T.clip(0, np.array(self.shape[:2]) - 1).astype(int)
            region = Region(*corners.min(axis=0), *corners.max(axis=0))
            region = region.grown(_INTERPOLATION_REACH, self.shape)
            matrix[:, 2] -= region.left, region.top
        part = workable(mended(self.stack[index], self.hot_pixels, region))
        if self.shading is not None:
            part = part * self.shading[region.slices]
        if self.row_gains is not None:
            part = (part.T * self.row_gains[index, region.top : region.bottom]).T.copy()
        return part, matrix
