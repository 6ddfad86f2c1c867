"""The horizon: how steeply the surface rises around a point, and what that hides of the lens."""

from typing import NamedTuple

import numpy as np

_DIRECTIONS = 12  # with fewer, a straight cliff's cover depends on how it lies
# In cells. Each is about a fifth beyond the last, and the furthest is the blur of a 100 µm drop.
_DISTANCES = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22, 27, 33, 40])
# The rim lies about halfway back to the last point that was looked at.
_TO_RIM = ((_DISTANCES + np.pad(_DISTANCES[:-1], (1, 0))) / 2).astype(np.float32)
_BEHIND_CELLS = 2  # from the rim, where the picture shows the upper level alone


class Horizon(NamedTuple):
    """Arrays (direction, point)."""

    steepness: np.ndarray  # slices a cell
    behind: np.ndarray  # the flat index of a cell a little behind the rim

    def cover(self, blur_rate: float) -> np.ndarray:
        """The share of the aperture that is hidden, in each direction's sector of it.

        `blur_rate` is the radius of the blur, in cells, for each slice of defocus.
        """
        open_radius = 1 / np.maximum(self.steepness * np.float32(blur_rate), 1)
        return (1 - open_radius**2) / _DIRECTIONS


def find_horizon(
    depth: np.ndarray, rows: np.ndarray, columns: np.ndarray, own_depth: np.ndarray
) -> Horizon:
    """Of the map `depth`, seen from some of its cells at `own_depth`. Depths are in slices."""
    margin = int(_DISTANCES[-1])
    padded = np.pad(depth, margin, mode="edge")
    width = padded.shape[1]
    start = (rows + margin) * width + columns + margin
    steepness = np.zeros((_DIRECTIONS, len(rows)), np.float32)
    behind = np.empty(steepness.shape, np.intp)
    for direction, steepest in enumerate(steepness):
        angle = 2 * np.pi * (direction + 0.5) / _DIRECTIONS
        down, across = np.sin(angle), np.cos(angle)
        reach = np.zeros(len(rows), np.float32)
        for distance, to_rim in zip(_DISTANCES.tolist(), _TO_RIM, strict=True):
            offset = round(distance * down) * width + round(distance * across)
            rise = (own_depth - padded.take(start + offset)) / to_rim
            np.copyto(reach, distance + _BEHIND_CELLS, where=rise > steepest)
            np.maximum(steepest, rise, out=steepest)
        row = np.rint(rows + reach * down).clip(0, depth.shape[0] - 1)
        column = np.rint(columns + reach * across).clip(0, depth.shape[1] - 1)
        behind[direction] = row * depth.shape[1] + column
    return Horizon(steepness, behind)
