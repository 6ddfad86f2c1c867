"""What the station's checks add to a profile's readings. What was not checked adds nothing.

Each function gives a 95 % half-width. The want of flatness is taken as a bow across the field.
"""

import math
from collections.abc import Mapping

from fusion_core.model.checks import Check, Quantity, scale_uncertainty

Checks = Mapping[Quantity, Check]


def of_distance(checks: Checks, distance: float) -> float:
    return distance * scale_uncertainty(checks, Quantity.PIXEL_SIZE)


def of_slope(checks: Checks, slope: float, field_um: float) -> float:
    """A bow is steepest at the field's edge."""
    pixel = scale_uncertainty(checks, Quantity.PIXEL_SIZE)
    scale = math.hypot(scale_uncertainty(checks, Quantity.Z_SCALE), pixel)
    return math.hypot(slope * scale, _bow(checks, field_um) * field_um / 2)


def of_curvature(checks: Checks, curvature: float, field_um: float) -> float:
    """The pixel size counts twice, since a curvature is a height over a length squared."""
    pixel = 2 * scale_uncertainty(checks, Quantity.PIXEL_SIZE)
    scale = math.hypot(scale_uncertainty(checks, Quantity.Z_SCALE), pixel)
    return math.hypot(curvature * scale, _bow(checks, field_um))


def _bow(checks: Checks, field_um: float) -> float:
    """The curvature of an arc across the field whose rise is the flatness."""
    flatness = checks.get(Quantity.FLATNESS)
    return 8 * flatness.value / field_um**2 if flatness else 0
