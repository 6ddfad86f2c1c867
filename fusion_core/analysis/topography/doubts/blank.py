"""Whether the true surface may be where there are no heights."""

import numpy as np

from fusion_core.analysis.topography.doubts.layout import Layout, convex_hull, edge_share
from fusion_core.analysis.topography.filtering import connected_regions
from fusion_core.imaging.morphology import opening

BLANK_RADII_PER_SIDE = 24  # a blank strip under 1/12 of the field wide may be left by drift
MIN_MIRROR_BRIGHTNESS = 0.5  # of the surface's; walls, shadows and empty space are darker
MAX_MIRROR = 0.4  # in one piece
MAX_MIRROR_EDGE = 2 / 3  # share of the picture's border
MAX_MIRROR_BESIDE = 0.03  # where no pit is found
MAX_BLANK_BESIDE = 0.5


def may_lie_in_mirror(layout: Layout) -> bool:
    fit, samples = layout.fit, layout.fit.samples
    if fit.is_dome:
        return False
    radius = max(round(samples.side / BLANK_RADII_PER_SIDE), 1)
    blank = opening(np.pad(samples.blank, 1), radius)[1:-1, 1:-1]
    beside = blank & ~convex_hull(samples.measured)
    brightness = np.median(samples.brightness[fit.inliers])
    mirror = blank & (samples.brightness > MIN_MIRROR_BRIGHTNESS * brightness)
    largest = max((part.sum() for _, part in connected_regions(mirror)), default=0)
    return bool(
        largest > MAX_MIRROR * mirror.size
        or edge_share(mirror) > MAX_MIRROR_EDGE
        or beside.mean() > MAX_BLANK_BESIDE
        or (not layout.has_pits and (mirror & beside).mean() > MAX_MIRROR_BESIDE)
    )
