"""The tilt of a field, and the heights at which its points gather once that is removed."""

from itertools import pairwise

import cv2
import numpy as np

from fusion_core.analysis.step.grid import Grid
from fusion_core.imaging.statistics import SIGMA_PER_MAD

LAG_POINTS = 3  # heights are compared this far apart: past most shared error, within one area
FINEST_STEPS = 0.03  # of a Z step; heights are not told apart more finely than this
MOST_BINS = 4000
BINS_PER_SCATTER = 2
VALLEY_SHARE = 0.25  # of the lower peak; two equal normal peaks dip so far when 4 sigma apart
FEWEST_POINTS = 20  # on a level; fewer make no area that could be measured


def typical_tilt(grid: Grid) -> tuple[np.ndarray, float]:
    """The rise for each row and each column, and the scatter of a height about its neighbours.

    Most neighbours lie on one level, so edges hardly move either.
    """
    tilt, scatter = [], FINEST_STEPS * grid.step
    for height in (grid.height, grid.height.T):
        rises = height[LAG_POINTS:] - height[:-LAG_POINTS]
        rises = rises[~np.isnan(rises)]
        if not rises.size:
            rises = np.zeros(1)
        usual = _shortest_half(rises)
        tilt.append(usual.mean() / LAG_POINTS)
        scatter = max(scatter, SIGMA_PER_MAD * np.ptp(usual) / 2 / np.sqrt(2))
    return np.array(tilt), float(scatter)


def _shortest_half(values: np.ndarray) -> np.ndarray:
    """Unlike the median, its mean is not drawn aside by a staircase's edges, which all rise."""
    ordered, half = np.sort(values), len(values) // 2
    first = int(np.argmin(ordered[half:] - ordered[: len(ordered) - half]))
    return ordered[first : first + half + 1]


def level_heights(heights: np.ndarray, scatter: float) -> np.ndarray:
    """The peaks of the heights' histogram that a deep valley parts, from the lowest up."""
    width = max(scatter / BINS_PER_SCATTER, np.ptp(heights) / MOST_BINS)
    lowest = heights.min() - width
    counts = np.bincount(((heights - lowest) / width).astype(int)).astype(np.float32)
    padded = np.pad(counts, (0, 1))[None]
    density = cv2.GaussianBlur(padded, (0, 0), BINS_PER_SCATTER / 2, borderType=cv2.BORDER_CONSTANT)
    density = density[0]
    inner = density[1:-1]
    peaks: list[int] = []
    maxima = 1 + np.flatnonzero((inner > density[:-2]) & (inner >= density[2:]))
    for peak in map(int, maxima):
        # A higher peak swallows those before it that no valley parts from it.
        while peaks and not _parted(density, peaks[-1], peak):
            peak = max(peaks.pop(), peak, key=lambda at: density[at])
        peaks.append(peak)
    valleys = [low + int(density[low:high].argmin()) for low, high in pairwise(peaks)]
    sizes = np.add.reduceat(counts, [0, *valleys])
    return lowest + width * (np.array(peaks)[sizes >= FEWEST_POINTS] + 0.5)


def _parted(density: np.ndarray, low: int, high: int) -> bool:
    return density[low:high].min() < VALLEY_SHARE * min(density[low], density[high])
