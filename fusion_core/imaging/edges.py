"""The edge nearest to a point, to a fraction of a pixel."""

import math

import cv2
import numpy as np

from fusion_core.imaging.pixels import luminance
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region

SMOOTHING_PX = 1.5  # less leaves grinding marks and noise; more pulls a small circle's rim inwards
MIN_REACH_PX, MAX_REACH_PX = 2, 24  # a pointer in a far overview must not leap across the specimen
SURROUNDINGS_PX = 16  # beyond the reach; they tell how steep mere texture is
MIN_CONTRAST = 4.5  # times the median slope there, which noise exceeds at one pixel in a million
RIVAL_SHARE = 0.6  # an edge this steep, beside the steepest in reach, wins if it is nearer


def edge_near(
    raster: Raster, point: tuple[float, float], reach_px: float
) -> tuple[float, float] | None:
    """The nearest place where the picture is steepest, or None if no clear edge is in reach."""
    reach_px = min(max(reach_px, MIN_REACH_PX), MAX_REACH_PX)
    row, column = round(point[0]), round(point[1])
    margin = math.ceil(reach_px) + SURROUNDINGS_PX
    region = Region(row, column, row + 1, column + 1).grown(margin, raster.shape)
    corner = np.array(region[:2])
    found = _nearest_edge(_gradient(raster.read(region)), point - corner, reach_px)
    if found is None:
        return None
    edge = (found + corner).clip(-0.5, np.subtract(raster.shape, 0.5))
    return float(edge[0]), float(edge[1])


def _gradient(values: np.ndarray) -> np.ndarray:
    """Along rows and along columns, in the last axis. It is NaN beside unmeasured heights."""
    smooth = cv2.GaussianBlur(luminance(values.astype(np.float32)), (0, 0), SMOOTHING_PX)
    return np.dstack([cv2.Sobel(smooth, -1, 0, 1), cv2.Sobel(smooth, -1, 1, 0)])


def _nearest_edge(gradient: np.ndarray, point: np.ndarray, reach_px: float) -> np.ndarray | None:
    slope = np.linalg.norm(gradient, axis=2)
    pixels = np.argwhere(np.isfinite(slope[1:-1, 1:-1])) + 1
    if not len(pixels):
        return None
    least = MIN_CONTRAST * np.median(slope[tuple(pixels.T)])
    pixels = pixels[np.linalg.norm(pixels - point, axis=1) <= reach_px]
    # The crest is sought along a row or a column, so that no slope has to be interpolated.
    steps = np.eye(2, dtype=int)[np.abs(gradient[tuple(pixels.T)]).argmax(axis=1)]
    before, here, after = (slope[tuple((pixels + k * steps).T)] for k in (-1, 0, 1))
    is_crest = (here > least) & (here > before) & (here >= after)
    if not is_crest.any():
        return None
    rivals = np.flatnonzero(is_crest & (here >= RIVAL_SHARE * here[is_crest].max()))
    best = rivals[np.linalg.norm(pixels[rivals] - point, axis=1).argmin()]
    bend = before[best] - 2 * here[best] + after[best]
    crest = pixels[best] + steps[best] * (before[best] - after[best]) / (2 * bend)
    # Along the edge, stay as near to the point as the spacing of the crest's pixels allows.
    down, across = gradient[tuple(pixels[best])] / here[best]
    along = np.array([-across, down])
    return crest + along * np.clip((point - crest) @ along, -1, 1)
