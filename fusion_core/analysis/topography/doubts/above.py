"""Whether what lies above a form is a mound or a raised part, or may be the true surface."""

import cv2
import numpy as np

from fusion_core.analysis.topography.doubts.layout import (
    Layout,
    convex_hull,
    edge_share,
    is_convex,
)
from fusion_core.analysis.topography.fitting import Fit
from fusion_core.analysis.topography.form import PLANE
from fusion_core.imaging.morphology import nearest_known, square

MAX_RIM = 0.005  # less is a flaw at the picture's edge
MAX_RAISED_EDGE = 1 / 3  # share of the picture's border
MAX_RAISED_PER_SUPPORT = 1.25  # of a mound and the flat around it, the much larger is the specimen
LARGE_RAISED_PER_SUPPORT = 0.5
TOP_QUANTILE = 0.9  # of a raised area's heights
MIN_REMNANT_PIT_DEPTHS = 1.5  # lower areas have like heights merely by passing the same threshold
MIN_FLAT_TOP = 0.3  # share of a raised area that lies at its top


def has_rim(layout: Layout, shape_is_given: bool) -> bool:
    fit = layout.fit
    raised, beside = fit.raised, layout.beside(layout.raised)
    if fit.is_dome:
        # The base that a ball rests on is above the ball's curve too, but below its edge.
        edge = nearest_known(fit.level, fit.inliers)
        base = raised & beside & (fit.samples.height < edge + fit.pit_depth)
        if base.mean() > MAX_RAISED_PER_SUPPORT * fit.support and not shape_is_given:
            return True
        raised = raised & ~base
    return bool((raised & beside).mean() > MAX_RIM or edge_share(raised) > MAX_RAISED_EDGE)


def has_remnants(layout: Layout) -> bool:
    """What pits leave standing is flat on top and hollow in outline, or all of one height."""
    fit = layout.fit
    tops, flat_tops = [], []
    for area in layout.raised:
        rise = fit.rise[area.mask]
        top = np.quantile(rise, TOP_QUANTILE)
        if not area.bulges or top < MIN_REMNANT_PIT_DEPTHS * fit.pit_depth:
            continue
        tops.append(rise.max())
        if np.mean(np.abs(rise - top) < fit.band) > MIN_FLAT_TOP:
            flat_tops.append(top)
            # A gap in its top does not make its outline hollow.
            if not is_convex(area.mask | convex_hull(area.mask) & fit.samples.blank):
                return True
    return _count_highest(flat_tops, fit.band) >= 2 or _count_highest(tops, 2 * fit.band) >= 3


def has_large_part(layout: Layout, shape_is_given: bool) -> bool:
    """Pits in a raised part are not looked for, so it must not be where the pits are."""
    fit = layout.fit
    if not layout.raised:
        return False
    raised_per_support = fit.raised.mean() / fit.support
    if raised_per_support > MAX_RAISED_PER_SUPPORT and not shape_is_given:
        return True
    could_mislead = not layout.has_pits or raised_per_support > LARGE_RAISED_PER_SUPPORT
    return could_mislead and _has_dent(fit)


def _count_highest(heights: list[float], tolerance: float) -> int:
    return sum(height > max(heights) - tolerance for height in heights)


def _has_dent(fit: Fit) -> bool:
    """Whether water would stand as deep as a pit anywhere on the raised ground."""
    raised = fit.raised
    tilt = fit.samples.terms[..., :PLANE] @ fit.coefficients[:PLANE]
    ground = np.where(raised, fit.samples.at_least - tilt, np.nan).astype(np.float32)
    ground[~raised] = np.nanmin(ground, initial=0) - fit.pit_depth  # it drains there
    ground = np.pad(ground, 1, constant_values=ground.min())
    water = np.where(np.pad(raised, 1), ground.max(), ground)
    while not np.array_equal(drained := np.maximum(cv2.erode(water, square(1)), ground), water):
        water = drained
    return bool((water - ground).max() > fit.pit_depth)
