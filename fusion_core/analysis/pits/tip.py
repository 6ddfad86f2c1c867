"""The point of a pit, which the blur of the heights rounds off.

A pit's profile is taken as that of a round one with the same area at each depth, so it needs no
centre, and a ragged outline does no harm. The constants come from rendered cones and bowls.
"""

import math
from typing import NamedTuple

import numpy as np

TIP_PX = 5.5  # a cone loses as much of its tip as its wall falls over this distance
# Between three radii, a bowl's inner fall is 0.6 of its outer one, and a blurred cone's over 0.8.
RADII_PX, BOWL_RATIO, CONE_RATIO = (8, 16, 24), 0.6, 0.8
# In a narrow pit the blur flattens those too, so its whole shape counts: the share of its depth
# that it has at a share of its radius. In the narrowest, only the outer wall still differs.
NARROW_TIP_PX, NARROWEST_PX = 45, 25
NARROW_WALL, NARROW_FULLNESS = 0.6, (0.59, 0.63)  # the most of a blurred cone, the least of a bowl
NARROWEST_WALL, NARROWEST_FULLNESS = 0.75, (0.44, 0.47)
SHAPELESS_PX, WHOLE_SHARE = 20, 0.9  # narrower, or with less measured, bowl and cone look alike
FLAT_SHARE, FLAT_FULLNESS = 0.4, 0.97  # a flat floor, which loses nothing; a bowl has up to 0.95
BOWL_LOSS = (30, 38), (0.4, 0)  # by its radius, a bowl too may lose this share of what a cone does
NEAR_PX = 36  # further from the deepest point, another floor of a wide pit would mix in
LEAST_MEASURED = 0.5  # of the area in question
# On bare metal a cone's wall is a hollow mirror. It makes an image of the lamp above the tip, which
# draws the heights up there, until their shape may be a bowl's.
MIRRORED_TIP_PX = 12  # as TIP_PX
# Heights are uncertain by their wall's fall over 3 or 4 pixels if it mirrors, and else under 2.
MIRROR_UNCERTAINTY_PX = 2.3
PAN_FULLNESS = 0.8  # at NARROW_WALL; a mirroring cone has up to 0.7


class Tip(NamedTuple):
    hidden: float = 0  # how much deeper the pit is if its walls run straight on
    rounded: float = 0  # and how much if it is a bowl


def find_tip(depth: np.ndarray, measured: np.ndarray, radius: float) -> Tip:
    """The arrays list a narrow pit's pixels, or a wider one's within NEAR_PX of its deepest."""
    order = np.argsort(-depth)

    def at(radius_px: float) -> float:
        within = order[: round(math.pi * radius_px**2) + 1]
        return float(depth[within[-1]]) if measured[within].mean() > LEAST_MEASURED else math.nan

    slopes, rounded = [0.0], 0.0
    if radius > RADII_PX[-1]:
        inner, outer = -np.diff([at(each) for each in RADII_PX])
        ratio = inner / outer if outer > 0 else math.nan
        pointed = np.interp(ratio, (BOWL_RATIO, CONE_RATIO), (0, 1))
        slopes.append(pointed * inner / (RADII_PX[1] - RADII_PX[0]))
    deepest = float(depth[order[0]])
    is_flat = deepest <= 0 or at(FLAT_SHARE * radius) > FLAT_FULLNESS * deepest
    if radius < NARROW_TIP_PX and not is_flat:
        if radius < NARROWEST_PX:
            fullness = at(NARROWEST_WALL * radius) / deepest
            is_unknown = radius < SHAPELESS_PX or measured.mean() < WHOLE_SHARE
            pointed = 1 if is_unknown else np.interp(fullness, NARROWEST_FULLNESS, (1, 0))
        else:
            pointed = np.interp(at(NARROW_WALL * radius) / deepest, NARROW_FULLNESS, (1, 0))
        slopes.append(pointed * deepest / radius)
        rounded = float(np.interp(radius, *BOWL_LOSS)) * deepest / radius
    return Tip(TIP_PX * float(np.nanmax(slopes)), TIP_PX * rounded)


def mirrored_tip(depth: np.ndarray, uncertainty: float) -> float:
    """What a mirroring wall may hide. `depth` lists all the pit's pixels."""
    deepest = float(depth.max())
    slope = deepest / math.sqrt(depth.size / math.pi)
    if not 0 < MIRROR_UNCERTAINTY_PX * slope < uncertainty:
        return 0
    is_pan = np.quantile(depth, 1 - NARROW_WALL**2) > PAN_FULLNESS * deepest
    return 0 if is_pan else MIRRORED_TIP_PX * slope
