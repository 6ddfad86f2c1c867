"""Whether what lies below a form is pits, grooves and steps, or a sign that the form is wrong."""

import numpy as np

from fusion_core.analysis.topography.doubts.layout import (
    MIN_BULGE,
    Area,
    Layout,
    convex_hull,
    is_convex,
)
from fusion_core.analysis.topography.filtering import RIM_BLUR_PX, connected_regions
from fusion_core.analysis.topography.fitting import Fit
from fusion_core.analysis.topography.form import PLANE
from fusion_core.imaging.morphology import distance_to, erode, opening

MAX_FLANK = 0.003  # beside a curved form; more would be listed as a pit
WIDE_OVERHANG = 0.15  # with more outside the hull, the level is mostly extrapolated
MIN_SUPPORT_ON_ONE_SIDE = 1 / 3
MAX_SURROUNDED = 0.1  # share of the surface that lies within the hull of the lower ground
MIN_FLOOR_EVENNESS = 0.5  # lower over upper quartile of its depths: 1 for a step, 1/3 for a slope
RIM_WIDTHS_PER_SIDE = 20  # a rim falls to a pit's depth within this fraction of the field


def falls_away(layout: Layout) -> bool:
    """Whether lower ground outside the surface's hull is anything but a pit or a step."""
    fit = layout.fit
    lower = layout.beside(layout.sunken)
    if len(fit.coefficients) > PLANE and (lower & (fit.depth > fit.pit_depth)).mean() > MAX_FLANK:
        return True  # such as the flats beside a groove, under the groove's own curve
    outside = (fit.depth > fit.pit_depth) & ~layout.hull
    inside = (fit.depth > fit.pit_depth) & layout.hull
    if outside.mean() > max(WIDE_OVERHANG, inside.mean()) and not _is_step(fit, outside):
        return True
    return any((outside & area.mask).any() and not _has_edge(fit, area) for area in layout.sunken)


def stands_on_lower_ground(layout: Layout) -> bool:
    """Whether the surface is mostly pads: convex pieces in the midst of one lower area."""
    if not layout.sunken:
        return False
    ground = convex_hull(max((area.mask for area in layout.sunken), key=np.sum))
    inliers = layout.fit.inliers
    pads = sum(
        piece.sum()
        for region, piece in connected_regions(opening(inliers, 1))
        if ground[region.slices][piece].mean() > MIN_BULGE and is_convex(piece)
    )
    return bool(2 * pads > inliers.sum())


def _is_step(fit: Fit, lower: np.ndarray) -> bool:
    """An even floor to one side of a wide plane."""
    shallow, deep = np.quantile(fit.depth[lower], [0.25, 0.75])
    return bool(
        len(fit.coefficients) == PLANE
        and fit.support > MIN_SUPPORT_ON_ONE_SIDE
        and shallow > MIN_FLOOR_EVENNESS * deep
        and convex_hull(lower)[fit.inliers].mean() < MAX_SURROUNDED
    )


def _has_edge(fit: Fit, area: Area) -> bool:
    """A pit breaks away from the surface; a bend in the specimen leaves its form gradually."""
    samples = fit.samples
    deep = area.mask & (fit.depth > fit.pit_depth)
    outline = deep & ~erode(deep, 1)
    widest = max(samples.side / RIM_WIDTHS_PER_SIDE, samples.points_in(2 * RIM_BLUR_PX))
    return not outline.any() or bool(np.median(distance_to(~area.mask)[outline]) <= widest)
