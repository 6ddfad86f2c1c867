"""What is read between a profile's cursors, each with its 95 % uncertainty or a reason."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.findings import Figure
from fusion_core.analysis.topography import profile_station as station
from fusion_core.analysis.topography.level_uncertainty import SHARED_ERROR_PX
from fusion_core.analysis.topography.profile import MIN_MEASURED_SHARE, Profile
from fusion_core.analysis.topography.profile_errors import (
    point_uncertainty,
    shared_variance,
    sum_variance,
)
from fusion_core.analysis.topography.profile_fits import Curve, fit_circle, fit_line
from fusion_core.analysis.topography.profile_station import Checks
from fusion_core.model.calibration import Calibration
from fusion_core.model.checks import COVERAGE, station_uncertainty
from fusion_core.model.units import Units

CURSOR_PX = 1 / math.sqrt(12)  # the standard uncertainty of a place that is rounded to a pixel
MIN_LINE_PX, MIN_ARC_PX = SHARED_ERROR_PX, 2 * SHARED_ERROR_PX  # 2 and 3 independent heights
MAX_ARC_MISFIT = 0.03  # RMS, as a share of the arc's rise; a V groove has 0.07
MAX_CURVATURE_ERROR = 1 / 3  # with more, the radius could be over half as large again
ROUNDING_UM = 1e-4  # of heights in single precision

IN_GAP = "A cursor is in a gap; move it."
UNCALIBRATED = "Needs the pixel size and the Z step; calibrate."
TOO_FEW = "Too few points; widen A to B."
MOSTLY_GAPS = "Mostly gaps; move A or B."
NOT_AN_ARC = "Not an arc; put A and B on one."
TOO_STRAIGHT = "Too straight; take a longer arc."
NO_UNCERTAINTY = "These heights come with no uncertainty, so their readings have none."


class Readings(NamedTuple):
    rise: Figure  # from A to B
    distance: Figure
    angle: Figure  # positive if the profile climbs from its start towards its end
    radius: Figure
    # The fitted line and circle, as heights at the profile's points; NaN where there is none.
    line: np.ndarray
    arc: np.ndarray

    @property
    def figures(self) -> list[Figure]:
        return [self.rise, self.distance, self.angle, self.radius]


def read_profile(
    profile: Profile, calibration: Calibration, checks: Checks | None = None
) -> Readings:
    units, checks = Units.of(calibration), checks or {}
    angle, line = _angle(profile, calibration, checks)
    radius, arc = _radius(profile, calibration, checks)
    from_heights = [_rise(profile, units, checks), angle, radius]
    if profile.pixel_uncertainty is None:
        from_heights = [replace(each, uncertainty=None) for each in from_heights]
    rise, angle, radius = from_heights
    return Readings(rise, _distance(profile, units, checks), angle, radius, line, arc)


def _rise(profile: Profile, units: Units, checks: Checks) -> Figure:
    blank = Figure("height_difference_um", "Height difference", None, units.height)
    first, second = profile.cursors
    rise = float(profile.height[second] - profile.height[first])
    if math.isnan(rise):
        return replace(blank, reason=IN_GAP)
    weights = np.zeros_like(profile.height)
    weights[second] += 1
    weights[first] -= 1
    by_place = CURSOR_PX * np.nan_to_num(np.gradient(profile.height)) * weights
    variance = sum_variance(profile, weights) + by_place @ by_place
    variance += station_uncertainty(checks, rise) ** 2
    return replace(blank, value=rise, uncertainty=COVERAGE * math.sqrt(variance))


def _distance(profile: Profile, units: Units, checks: Checks) -> Figure:
    distance = float(np.ptp(profile.distance[list(profile.cursors)]))
    by_place = COVERAGE * math.sqrt(2) * CURSOR_PX * units.pixel
    half_width = math.hypot(by_place, station.of_distance(checks, distance))
    return Figure("distance_um", "Distance", distance, units.length, uncertainty=half_width)


def _angle(profile: Profile, calibration: Calibration, checks: Checks) -> tuple[Figure, np.ndarray]:
    blank = Figure("angle_deg", "Angle", None, "°")
    used = _between_cursors(profile, profile.height)
    if reason := _why_no_fit(profile, used, calibration, MIN_LINE_PX):
        return replace(blank, reason=reason), _no_curve(profile)
    line = fit_line(profile.distance[used], profile.height[used])
    slope, doubt = abs(line.value), _half_width(profile, used, line)
    doubt = math.hypot(doubt, station.of_slope(checks, slope, profile.field_size))
    half_width = math.degrees(math.atan(slope) - math.atan(slope - doubt))  # the wider side
    angle = replace(blank, value=math.degrees(math.atan(line.value)), uncertainty=half_width)
    return angle, _drawn(profile, used, line)


def _radius(
    profile: Profile, calibration: Calibration, checks: Checks
) -> tuple[Figure, np.ndarray]:
    """From the fused heights, since a level or a filter may have taken the curve away."""
    blank = Figure("radius_um", "Radius", None, "µm")
    used = _between_cursors(profile, profile.fused)
    if reason := _why_no_fit(profile, used, calibration, MIN_ARC_PX):
        return replace(blank, reason=reason), _no_curve(profile)
    x, z = profile.distance[used], profile.fused[used]
    circle = fit_circle(x, z)
    curvature, doubt = abs(circle.value), _half_width(profile, used, circle)
    doubt = math.hypot(doubt, station.of_curvature(checks, curvature, profile.field_size))
    arc_rise = np.ptp(fit_line(x, z - circle.residuals).residuals)
    if _misfit(profile, used, circle, COVERAGE) > MAX_ARC_MISFIT * arc_rise + ROUNDING_UM:
        return replace(blank, reason=NOT_AN_ARC), _no_curve(profile)
    if doubt >= MAX_CURVATURE_ERROR * curvature or arc_rise < ROUNDING_UM:
        return replace(blank, reason=TOO_STRAIGHT), _no_curve(profile)
    half_width = 1 / (curvature - doubt) - 1 / curvature  # the wider side
    radius = replace(blank, value=1 / curvature, uncertainty=half_width)
    return radius, _drawn(profile, used, circle)


def _between_cursors(profile: Profile, heights: np.ndarray) -> np.ndarray:
    """The points that have a height."""
    points = np.arange(min(profile.cursors), max(profile.cursors) + 1)
    return points[np.isfinite(heights[points])]


def _why_no_fit(
    profile: Profile, used: np.ndarray, calibration: Calibration, least_px: float
) -> str:
    if not (calibration.pixel_um and calibration.step_um):
        return UNCALIBRATED
    if len(used) <= MIN_MEASURED_SHARE * (np.ptp(profile.cursors) + 1):
        return MOSTLY_GAPS
    return TOO_FEW if len(used) < least_px else ""


def _half_width(profile: Profile, used: np.ndarray, curve: Curve) -> float:
    """From the heights' uncertainty, and from any scatter about the curve that exceeds it."""
    weights = np.zeros_like(profile.height)
    weights[used] = curve.weights
    # A fit absorbs one independent height's scatter for each of its terms.
    independent = len(used) * profile.spacing_px / SHARED_ERROR_PX + 1
    scatter = _misfit(profile, used, curve) ** 2 * independent / max(independent - curve.terms, 1)
    variance = sum_variance(profile, weights) + scatter * shared_variance(profile, weights)
    return COVERAGE * math.sqrt(variance)


def _misfit(profile: Profile, used: np.ndarray, curve: Curve, allowance: float = 1) -> float:
    """The RMS residual beyond so many standard uncertainties of the heights."""
    expected = allowance * np.nan_to_num(point_uncertainty(profile)[used])
    return math.sqrt(max(np.mean(curve.residuals**2 - expected**2), 0))


def _drawn(profile: Profile, used: np.ndarray, curve: Curve) -> np.ndarray:
    heights = _no_curve(profile)
    heights[used] = profile.height[used] - curve.residuals
    return heights


def _no_curve(profile: Profile) -> np.ndarray:
    return np.full_like(profile.height, np.nan)
