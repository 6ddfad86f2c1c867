"""The point of a pit, which the blur of the heights rounds off.

A pit's profile is taken as that of a round one with the same area at each depth, so it needs no
centre, and a ragged outline does no harm. The constants come from rendered cones and bowls.
"""

import math

import numpy as np

TIP_PX = 5.5  # a cone loses as much of its tip as its wall falls over this distance
# Between three radii, a bowl's inner fall is 0.6 of its outer one, and a blurred cone's over 0.8.
RADII_PX, BOWL_RATIO, CONE_RATIO = (8, 16, 24), 0.6, 0.8
# In a narrow pit the blur flattens those too, so its whole shape counts: at 0.6 of its radius a
# bowl has 0.64 of its depth, and a blurred cone under 0.59. In the narrowest, both look alike.
NARROW_PX, NARROWEST_PX = 45, 25
WALL_RADIUS, BOWL_FULLNESS, CONE_FULLNESS = 0.6, 0.63, 0.59
NEAR_PX = 36  # further from the deepest point, another floor of a wide pit would mix in
LEAST_MEASURED = 0.5  # of the area in question


def hidden_tip(depth: np.ndarray, measured: np.ndarray, distance: np.ndarray) -> float:
    """How much deeper the pit is if its walls run straight on.

    The arrays list its pixels, with each one's `distance` from the deepest.
    """
    radius = math.sqrt(len(depth) / math.pi)
    near = np.flatnonzero(distance < (math.inf if radius < NARROW_PX else NEAR_PX))
    order = near[np.argsort(-depth[near])]

    def at(radius_px: float) -> float:
        within = order[: round(math.pi * radius_px**2) + 1]
        return float(depth[within[-1]]) if measured[within].mean() > LEAST_MEASURED else math.nan

    slopes = [0.0]
    if radius > RADII_PX[-1]:
        inner, outer = -np.diff([at(each) for each in RADII_PX])
        ratio = inner / outer if outer > 0 else math.nan
        pointed = np.interp(ratio, (BOWL_RATIO, CONE_RATIO), (0, 1))
        slopes.append(pointed * inner / (RADII_PX[1] - RADII_PX[0]))
    if radius < NARROW_PX and (deepest := at(0)) > 0:
        wall = at(WALL_RADIUS * radius)
        pointed = np.interp(wall / deepest, (CONE_FULLNESS, BOWL_FULLNESS), (1, 0))
        slopes.append((1 if radius < NARROWEST_PX else pointed) * deepest / radius)
    return TIP_PX * float(np.nanmax(slopes))
