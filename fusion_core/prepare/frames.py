"""A stack's frames with the station's faults taken out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fusion_core.imaging.pixels import Levels, workable
from fusion_core.model.region import Region
from fusion_core.model.stack import Stack
from fusion_core.prepare.hot_pixels import mended

INTERPOLATION = cv2.INTER_CUBIC  # linear would blur the finest detail by half
_INTERPOLATION_REACH = 4  # pixels: its kernel, and what rounding the corners down loses
_RUN = 16_384  # OpenCV's maps must be under 32,768 points a side


@dataclass(frozen=True, eq=False)
class Segments:
    """Some of a region's pixels, which are counted row by row and cut into equal segments."""

    numbers: np.ndarray
    length: int
    width: int  # of the region

    @cached_property
    def points(self) -> np.ndarray:
        """Each pixel's (x, y), and spare ones that fill up the last row of a map for OpenCV."""
        points = np.zeros((len(self.numbers) * self.length + _RUN, 2), np.float32)
        x, y = (in_segments(axis, self.length) for axis in points[:-_RUN].T)
        rows, columns = np.divmod(self.numbers.astype(np.int32) * self.length, self.width)
        x[:] = columns.astype(np.float32)[:, None] + np.arange(self.length, dtype=np.float32)
        y[:] = rows[:, None]
        on_two_rows = np.flatnonzero(columns + self.length > self.width)
        y[on_two_rows] += x[on_two_rows] >= self.width
        x[on_two_rows] %= self.width
        return points


# The values of a run of the segments, as (pixel, channel), by one of OpenCV's interpolations.
Sampler = Callable[[Segments, slice, int], np.ndarray]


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

    def sampler(self, index: int, region: Region) -> Sampler:
        """For what `read` gives at some pixels, without the cost of the others."""
        part, matrix = self._source(index, region)
        channels = math.prod(part.shape[2:])
        if matrix is None:
            part = part.ravel()

        def sample(segments: Segments, run: slice, interpolation: int) -> np.ndarray:
            length = segments.length
            if matrix is None:
                values = in_segments(part, length * channels).take(segments.numbers[run], axis=0)
            else:
                points, count = segments.points[run.start * length :], run.stop - run.start
                values = _interpolated(part, matrix, points, count * length, interpolation)
            return self.levels.to_unit(values, self.gains[index]).reshape(-1, channels)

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


def in_segments(values: np.ndarray, length: int) -> np.ndarray:
    """A flat array as rows of this length, without what is left over."""
    return values[: len(values) - len(values) % length].reshape(-1, length)


def _interpolated(
    picture: np.ndarray, matrix: np.ndarray, points: np.ndarray, count: int, interpolation: int
) -> np.ndarray:
    """At the first `count` of the points."""
    rows = math.ceil(count / _RUN)
    grid = points[: rows * math.ceil(count / rows)].reshape(rows, -1, 2)
    moved = cv2.transform(grid, matrix)
    values = cv2.remap(picture, moved, None, interpolation, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(-1, *picture.shape[2:])[:count]
