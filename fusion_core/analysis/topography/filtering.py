"""The height map made fit for measuring: spikes removed, gaps known and bridged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.imaging.cells import square
from fusion_core.imaging.pixels import luminance, workable
from fusion_core.model.region import Region
from fusion_core.model.result import Result

WINDOW_PX = 5  # of the median filter
BLUR_PX = 8  # how far beyond a pit's outline its rim still lowers the height map


@dataclass(frozen=True, eq=False)
class Surface:
    """The maps are in the result's height unit."""

    height: np.ndarray  # filtered; NaN where unmeasured
    filled: np.ndarray  # the same, with gaps bridged and `beyond` put at the end of the range
    beyond: np.ndarray  # int8, as the result's, without stray pixels
    dark_holes: np.ndarray  # gaps that return little light, as deep and narrow pits do
    step: float  # between frames

    @classmethod
    def of(cls, result: Result) -> "Surface":
        height = median_of_measured(result.height)
        below, above = (_mostly(result.beyond == side) & np.isnan(height) for side in (-1, 1))
        bounded = height.copy()
        bounded[below], bounded[above] = result.height_range
        beyond = above.view(np.int8) - below.view(np.int8)
        holes = _dark_holes(result.image, np.isnan(bounded))
        return cls(height, bridged(bounded), beyond, holes, abs(result.calibration.rise_per_step))


def median_of_measured(height: np.ndarray) -> np.ndarray:
    """The median filter. A pixel with few measured neighbours has none to vouch for it: NaN."""
    missing = np.isnan(height)
    # Gaps count as very high and very low in turn, so that they cancel out of the median.
    padded = np.where(missing, np.float32(np.inf), height)
    for squares in (np.s_[::2, ::2], np.s_[1::2, 1::2]):
        padded[squares][missing[squares]] = -np.inf
    median = cv2.medianBlur(padded, WINDOW_PX)
    median[missing | _mostly(missing) | np.isinf(median)] = np.nan
    return median


def bridged(height: np.ndarray) -> np.ndarray:
    """Each NaN replaced by a smooth mean of the nearest heights, never beyond their extremes."""
    missing = np.isnan(height)
    if missing.all() or not missing.any():
        return np.nan_to_num(height)
    rows, columns = height.shape
    total, weight = (
        cv2.pyrDown(each) for each in (np.nan_to_num(height), (~missing).astype(np.float32))
    )
    coarse = np.divide(total, weight, out=np.full_like(total, np.nan), where=weight > 0)
    return np.where(missing, cv2.pyrUp(bridged(coarse), dstsize=(columns, rows)), height)


def _dark_holes(image: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Those at the border are left out: they may be the corners that a lens darkens."""
    grey, holes = luminance(workable(image)), np.zeros_like(gaps)
    dark = (gaps & (grey < np.quantile(grey[::4, ::4], 0.75) / 4)).view(np.uint8)
    wide = cv2.morphologyEx(dark, cv2.MORPH_OPEN, square(BLUR_PX))  # a cliff's shadow is narrower
    for region, mask in patches(wide, 0):
        if not touches_border(region, gaps.shape):
            holes[region.slices] |= mask
    return holes


def _mostly(mask: np.ndarray) -> np.ndarray:
    return cv2.medianBlur(mask.view(np.uint8), WINDOW_PX).view(bool)


def patches(mask: np.ndarray, diameter_px: float) -> Iterator[tuple[Region, np.ndarray]]:
    """The connected parts of `mask` that have at least this equivalent diameter."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    for label in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= math.pi * diameter_px**2 / 4):
        left, top, width, height = stats[label, :4].tolist()
        region = Region(top, left, top + height, left + width)
        yield region, labels[region.slices] == label


def touches_border(region: Region, shape: Sequence[int]) -> bool:
    return 0 in (region.top, region.left, shape[0] - region.bottom, shape[1] - region.right)
