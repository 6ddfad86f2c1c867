"""A stack's frames with the station's faults taken out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fusion_core.imaging.pixels import Levels, workable, workable_type
from fusion_core.model.region import Region
from fusion_core.model.stack import Stack
from fusion_core.prepare.hot_pixels import mended

INTERPOLATION = cv2.INTER_CUBIC  # linear would blur the finest detail by half
_INTERPOLATION_REACH = 4  # pixels: its kernel, and what rounding the corners down loses
_RUN = 32_000  # OpenCV's maps must be under 32,768 points a side


@dataclass(frozen=True, eq=False)
class Pixels:
    """Some of a region's pixels, which are counted row by row."""

    numbers: np.ndarray
    region: Region

    @cached_property
    def points(self) -> np.ndarray:
        """Each one's (x, y) in the region, as a map of one row for OpenCV."""
        numbers, width = self.numbers.astype(np.int32), self.region.shape[1]
        points = np.empty((1, len(numbers), 2), np.float32)
        points[..., 1] = rows = numbers // width
        points[..., 0] = numbers - rows * width
        return points


# Fills a run of an array (pixel, channel), by one of OpenCV's interpolations.
Sampler = Callable[[slice, int, np.ndarray], None]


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
        if matrix is not None:
            part = cv2.warpAffine(
                part,
                matrix,
                region.shape[::-1],
                flags=INTERPOLATION | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
        return part

    @property
    def sample_type(self) -> np.dtype:
        is_scaled = self.shading is not None or self.row_gains is not None
        return np.dtype(np.float32) if is_scaled else workable_type(self.stack.dtype)

    def sampler(self, index: int, pixels: Pixels) -> Sampler:
        """For what `read` gives at some pixels, before `levels` and `gains` are applied."""
        part, matrix = self._source(index, pixels.region)
        if matrix is None:
            part = part.reshape(math.prod(part.shape[:2]), -1)

        def sample(run: slice, interpolation: int, values: np.ndarray) -> None:
            if matrix is None:  # the default mode would copy the answer twice
                part.take(pixels.numbers[run], axis=0, out=values[run], mode="clip")
                return
            for start in range(run.start, run.stop, _RUN):
                piece = slice(start, min(start + _RUN, run.stop))
                points = cv2.transform(pixels.points[:, piece], matrix)
                out = values[None, piece]
                cv2.remap(part, points, None, interpolation, out, cv2.BORDER_REPLICATE)

        return sample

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
