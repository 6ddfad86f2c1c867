"""The height map made fit for measuring: spikes removed, gaps known and bridged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.imaging.inpaint import inpaint
from fusion_core.model.region import Region
from fusion_core.model.result import Result

MEDIAN_PX = 5  # the widest window in which OpenCV's median takes floats
# How far beyond a pit's outline its rim still lowers the heights. The height map is blurred over
# about 20 pixels (docs/heights.md), a little under half of which lies outside the outline.
RIM_BLUR_PX = 8


@dataclass(frozen=True, eq=False)
class FilteredHeights:
    """The maps have the picture's shape, and are in the result's height unit."""

    height: np.ndarray  # after the median; NaN where unmeasured
    filled: np.ndarray  # the same, with gaps bridged and `beyond` put at its bound
    beyond: np.ndarray  # int8, as the result's, without stray pixels
    step: float  # between frames

    @classmethod
    def of(cls, result: Result) -> FilteredHeights:
        height = median_of_measured(result.height)
        below = _majority(result.beyond == -1) & np.isnan(height)
        above = _majority(result.beyond == 1) & np.isnan(height)
        bounded = height.copy()
        bounded[below], bounded[above] = result.beyond_bounds
        beyond = np.zeros(height.shape, np.int8)
        beyond[below], beyond[above] = -1, 1
        filled = inpaint(bounded, ~np.isnan(bounded))
        return cls(height, filled, beyond, abs(result.calibration.rise_per_step))


def median_of_measured(height: np.ndarray) -> np.ndarray:
    """The median of the measured heights in MEDIAN_PX squared pixels.

    It removes spikes of up to 12 pixels and keeps cliffs. `height` is float32 with NaN in its gaps.
    Gaps stay NaN, and so becomes a pixel whose window is mostly gap.
    """
    missing = np.isnan(height)
    # Gaps count as very high and very low in a chequer pattern, so they cancel out of the median.
    chequered = np.where(missing, np.float32(np.inf), height)
    for black_squares in (np.s_[::2, ::2], np.s_[1::2, 1::2]):
        chequered[black_squares][missing[black_squares]] = -np.inf
    median = cv2.medianBlur(chequered, MEDIAN_PX)
    median[missing | _majority(missing) | np.isinf(median)] = np.nan
    return median


def _majority(mask: np.ndarray) -> np.ndarray:
    """Where most of the median's window is set."""
    return cv2.medianBlur(mask.view(np.uint8), MEDIAN_PX).view(bool)


def connected_regions(
    mask: np.ndarray, min_diameter_px: float = 0
) -> Iterator[tuple[Region, np.ndarray]]:
    """The box and the mask of each 8-connected part with at least this equivalent diameter."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    min_area_px = math.pi * min_diameter_px**2 / 4
    for label in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= min_area_px):
        left, top, width, height = stats[label, :4].tolist()
        region = Region(top, left, top + height, left + width)
        yield region, labels[region.slices] == label


def touches_border(region: Region, shape: Sequence[int]) -> bool:
    return 0 in (region.top, region.left, shape[0] - region.bottom, shape[1] - region.right)
