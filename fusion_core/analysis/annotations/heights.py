"""What the heights add to a length or a polyline. They are read as fused, without levelling."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fusion_core.analysis.annotations.geometry import side_lengths
from fusion_core.analysis.findings import Figure
from fusion_core.analysis.topography.drift import Drift
from fusion_core.analysis.topography.profile_errors import ERROR_PARTS
from fusion_core.analysis.topography.profile_readings import CURSOR_PX, UNCALIBRATED
from fusion_core.model.checks import COVERAGE, station_uncertainty
from fusion_core.model.raster import Raster
from fusion_core.model.region import Region
from fusion_core.model.result import Result

END_IN_GAP = "An end has no measured height; move it."
POINT_IN_GAP = "A point has no measured height; move it."
NO_DIRECTION = "Needs the direction of the frames; calibrate."


def height_difference(points: np.ndarray, result: Result) -> Figure:
    """From the first point to the last. It is positive if the last is higher."""
    blank = Figure("height_difference", "Height difference", None, result.calibration.height_unit)
    if result.has_frames and result.calibration.bottom_up is None:
        return replace(blank, reason=NO_DIRECTION)
    ends = points[[0, -1]]
    first, last = _values_at(result.raster("height"), ends)
    if math.isnan(rise := float(last - first)):
        return replace(blank, reason=END_IN_GAP)
    variance = _sum_variance(ends, np.array([-1, 1]), result)
    variance += station_uncertainty(result.checks, rise) ** 2
    return _with_variance(blank, rise, variance)


def length_3d(points: np.ndarray, result: Result, plane_half_width: float) -> Figure:
    """Of straight lines from point to point; one that followed the surface would sum its noise."""
    blank = Figure("length_3d", "3D length", None, "µm")
    pixel_um = result.calibration.pixel_um
    if not (pixel_um and result.calibration.step_um):
        return replace(blank, reason=UNCALIBRATED)
    heights = _values_at(result.raster("height"), points)
    if np.isnan(heights).any():
        return replace(blank, reason=POINT_IN_GAP)
    rises = np.diff(heights)
    lengths = np.hypot(side_lengths(points) * pixel_um, rises)
    sines = rises / np.where(lengths, lengths, 1)  # how much each grows with its rise
    variance = _sum_variance(points, -np.diff(sines, prepend=0, append=0), result)
    by_station = [station_uncertainty(result.checks, rise) for rise in rises]
    variance += (np.abs(sines) @ by_station) ** 2 + (plane_half_width / COVERAGE) ** 2
    return _with_variance(blank, float(lengths.sum()), variance)


def unmeasured_share(points: np.ndarray, result: Result) -> float:
    """Of the pixels under the line."""
    sides = [np.linspace(a, b, math.ceil(math.dist(a, b)) + 1) for a, b in pairwise(points)]
    heights = np.concatenate([_read_together(result.raster("height"), side) for side in sides])
    return float(np.isnan(heights).mean())


def _with_variance(blank: Figure, value: float, variance: float) -> Figure:
    half_width = None if math.isnan(variance) else COVERAGE * math.sqrt(variance)
    return replace(blank, value=value, uncertainty=half_width)


def _sum_variance(points: np.ndarray, weights: np.ndarray, result: Result) -> float:
    """Of a weighted sum of the points' heights, by the error model of profiles; NaN if unknown."""
    if not result.has_map("uncertainty"):
        return math.nan
    errors = weights * _values_at(result.raster("uncertainty"), points)
    apart_px = np.linalg.norm(points - points[:, None], axis=2)
    shared = sum(share * np.exp(-((apart_px / length_px) ** 2)) for share, length_px in ERROR_PARTS)
    by_place = weights * CURSOR_PX * [_slope_at(result.raster("height"), p) for p in points]
    by_seams = Drift.of(result).sum_variance(weights, points)
    return float(errors @ shared @ errors + by_place @ by_place) + by_seams


def _slope_at(height: Raster, point: np.ndarray) -> float:
    """The largest rise or fall to a neighbour: on a cliff, a pixel more or less decides much."""
    row, column = _pixels(point, height.shape).tolist()
    pixel = Region(row, column, row + 1, column + 1)
    around = height.read(pixel.grown(1, height.shape))
    return float(np.nanmax(np.abs(around - height.read(pixel))))


def _values_at(raster: Raster, points: np.ndarray) -> np.ndarray:
    """The points may lie far apart, so each is read by itself."""
    return np.concatenate([_read_together(raster, point[None]) for point in points]).astype(float)


def _read_together(raster: Raster, points: np.ndarray) -> np.ndarray:
    """The nearest pixels, since interpolation would invent heights at cliffs."""
    return raster.along(*_pixels(points, raster.shape).T)


def _pixels(points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.floor(points + 0.5).clip(0, np.subtract(shape, 1)).astype(int)
