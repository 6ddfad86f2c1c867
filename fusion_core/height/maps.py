"""From the focus curves to maps of cells: the order of the stages."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fusion_core.height import gaps
from fusion_core.height.adaptive import SmoothHeights, smooth_adaptively
from fusion_core.height.blank_stripes import find_blank_stripes
from fusion_core.height.discontinuities import (
    borrowed_from_edge,
    find_cliffs,
    find_ledges,
)
from fusion_core.height.floors import find_floors
from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.glints import Glints, find_glints
from fusion_core.height.glow import Glow, find_dark_areas
from fusion_core.height.holes import Holes, find_holes
from fusion_core.height.holes.close_up import CloseUp
from fusion_core.height.multiscale import estimate_at_coarser_scales
from fusion_core.height.occlusion import Occlusion, find_occlusion
from fusion_core.height.peak_choice import choose_peaks
from fusion_core.height.raw_heights import RawHeights, find_raw_heights
from fusion_core.height.reliability import reliable_peak_mask, without_specks
from fusion_core.height.uncertainty import standard_uncertainty
from fusion_core.height.visibility import unseen_at_focus, within_view
from fusion_core.height.wavy_mirror import find_wavy_mirror
from fusion_core.imaging.inpaint import inpaint
from fusion_core.imaging.morphology import dilate, opening
from fusion_core.imaging.pixels import Levels
from fusion_core.imaging.planes import Planes
from fusion_core.model.progress import Progress, part
from fusion_core.model.result import Gap
from fusion_core.parallel import both

_END_SLICES = 0.25  # a peak this near to an end of the stack may lie beyond it
_SATURATED = 0.97  # of white; flicker gains and blur leave a clipped pixel a little below
_HIGH_LEDGE = 1.35  # times the least height of a ledge, which makes two focus widths
_GLINT_WIDTHS = 0.1  # the error of a facet's height, on rendered bowls
_GLINT_SIGNIFICANCE = 0.5  # as that of the narrowest wider window
_FULL_CONFIDENCE = 2.55  # times the least prominence; the top of the stored 8 bits


@dataclass(frozen=True, eq=False)
class HeightMaps:
    """Maps of cells. Lengths along Z are in slices."""

    position: np.ndarray  # of best focus; filled everywhere
    picture_position: np.ndarray  # the same, but it may be a slice that only just sees the cell
    raw_position: np.ndarray  # before smoothing; NaN where the cell has no peak of its own
    uncertainty: np.ndarray
    confidence: np.ndarray  # uint8; 0 where `position` is only a guess
    outside: np.ndarray  # int8: -1 where best focus lies before the first slice, 1 after the last
    gap: np.ndarray  # uint8: the `Gap`, where the cause of one is known
    saturated: np.ndarray
    cliffs: np.ndarray
    dark: np.ndarray  # wide, dark walls and floors
    bare: np.ndarray  # where the detail is all relief
    light: np.ndarray  # the brightness at best focus, above black
    log_energy: np.ndarray  # of the detail there, in nats


class _Detection(NamedTuple):
    position: np.ndarray  # filled everywhere
    significance: np.ndarray  # 0 where no peak was found
    window_cells: np.ndarray
    own_peak: np.ndarray  # where it is the cell's own, and not a wider window's
    unseen: np.ndarray
    glints: Glints
    occlusion: Occlusion


def make_maps(
    curves: FocusCurves,
    brightness: Planes,
    close_up: CloseUp,
    levels: Levels,
    shaken: bool,
    progress: Progress,
    glow: Glow | None = None,
) -> HeightMaps:
    """`levels.white` is where the camera saturates."""
    tolerance, last = curves.tolerance, len(curves) - 1
    white = levels.black + _SATURATED * (levels.white - levels.black)
    coarse, significance, window_cells, own_peak, unseen, glints, occlusion = _detect(
        curves, brightness, white, glow, part(progress, 0, 0.6)
    )
    found = significance > 0
    at_ends = [coarse < _END_SLICES, coarse > last - _END_SLICES]
    side = np.select(at_ends, [-1, 1]).astype(np.int8)
    outside = gaps.carry_outside(np.where(found, side, np.int8(0)), found)
    outside[curves.foreign] = 0

    def light_and_holes() -> tuple[np.ndarray, np.ndarray, Holes]:
        grey = brightness.around(np.rint(coarse), (0,))[0].astype(np.float32)
        light = inpaint(grey - np.float32(levels.black), ~glints.spoiled)
        return grey, light, find_holes(curves, coarse, found, light, close_up)

    def heights() -> tuple[RawHeights, SmoothHeights, np.ndarray]:
        edges = dilate(find_cliffs(coarse, tolerance) & own_peak, 1)
        raw = find_raw_heights(curves, coarse, own_peak, edges)
        raw.weight[glints.middles] = (_GLINT_WIDTHS * tolerance) ** -2
        return raw, smooth_adaptively(curves, raw, found, edges), edges

    progress(0.6, "Smoothing heights")
    (raw, smooth, edges), (grey, light, holes) = both(heights, light_and_holes)
    position = np.where(outside, coarse, smooth.position.clip(0, last))

    progress(0.9, "Smoothing heights")
    # The edge of a wide gap may be that of a cliff whose other side is unseen.
    gap_edge = dilate(gaps.wide(~found | (outside != 0)) & ~found & ~unseen, 2)
    barred = occlusion.possibly_occluded | (outside != 0) | unseen
    known = found | gaps.bridgeable(found, barred, smooth.curvature, light)
    position = gaps.fill_gaps(position, known)
    in_view, just_in_view = within_view(position, curves.visible)
    cliffs = find_cliffs(in_view, tolerance)
    two_levels = gap_edge | holes.borrowed | _two_levels(curves, in_view, coarse, cliffs, occlusion)
    wavy, stripes = both(
        lambda: find_wavy_mirror(curves, coarse, own_peak, occlusion.peaks.top, light),
        lambda: find_blank_stripes(coarse, found, occlusion.peaks.top, tolerance),
    )
    doubtful = two_levels | wavy | stripes
    measured = without_specks(known & (outside == 0) & (in_view == position) & ~doubtful)
    floors, uncertainty = both(
        lambda: find_floors(curves, brightness, in_view, light, measured),
        lambda: standard_uncertainty(
            curves, raw, smooth, found, window_cells, edges, light, shaken
        ),
    )
    uncertainty[glints.spoiled] += _GLINT_WIDTHS * tolerance
    floor_position = np.where(np.isfinite(holes.floors) & ~measured, holes.floors, floors.position)
    floor_position[wavy] = np.nan
    if glow:  # a floor so dark makes no image of the lamp that could be told from the glow
        floor_position[glow.dark] = np.nan

    saturated = (opening(grey >= white, 1) | glints.facets) & ~curves.foreign
    causes = {
        Gap.NOT_SPECIMEN: curves.foreign,
        Gap.SATURATED: saturated,
        Gap.WAVY_MIRROR: wavy,
        Gap.HOLE: holes.cells | floors.pits,
    }
    confidence = np.clip(significance * (255 / _FULL_CONFIDENCE), 1, 255).astype(np.uint8)
    return HeightMaps(
        position=in_view,
        picture_position=just_in_view,
        raw_position=np.where(measured & own_peak, raw.position, floor_position),
        uncertainty=uncertainty,
        confidence=np.where(measured, confidence, np.uint8(0)),
        outside=outside,
        gap=np.select([~measured & each for each in causes.values()], list(causes)).astype(
            np.uint8
        ),
        saturated=saturated,
        cliffs=cliffs,
        dark=find_dark_areas(brightness, levels.black) if cliffs.any() else cliffs,
        bare=curves.relief.share == 1,
        light=light,
        log_energy=occlusion.peaks.top,
    )


def _detect(
    curves: FocusCurves, brightness: Planes, white: float, glow: Glow | None, progress: Progress
) -> _Detection:
    """Find which cells have a focus, and about where."""
    peaks, dazzled = choose_peaks(curves, brightness, white, glow)
    progress(0.3, "Finding heights")
    reliable, glints = both(
        lambda: reliable_peak_mask(peaks, curves), lambda: find_glints(brightness, white)
    )
    unseen = unseen_at_focus(curves, peaks.position)
    occlusion = find_occlusion(curves, peaks, reliable, dilate(unseen | curves.foreign, 2))
    own_peak = reliable & ~unseen & ~occlusion.possibly_occluded
    position, significance, window_cells = estimate_at_coarser_scales(
        curves, occlusion, reliable, unseen | dazzled, part(progress, 0.5, 1)
    )
    own_peak &= ~glints.spoiled
    significance[glints.spoiled] = 0
    significance[glints.middles] = _GLINT_SIGNIFICANCE
    position = np.where(glints.middles, glints.position, position)
    position = gaps.fill_gaps(position, significance > 0)
    return _Detection(position, significance, window_cells, own_peak, unseen, glints, occlusion)


def _two_levels(
    curves: FocusCurves,
    smoothed: np.ndarray,
    coarse: np.ndarray,
    cliffs: np.ndarray,
    occlusion: Occlusion,
) -> np.ndarray:
    """The cells at a step, which may show either level or something between."""
    # Smoothing blurs a ledge. Before it, noise makes low ones, and on relief high ones too.
    is_paint = curves.relief.share == 0
    high_ledges = find_ledges(coarse, _HIGH_LEDGE * curves.tolerance) & is_paint
    ledges = find_ledges(smoothed, curves.tolerance) | high_ledges
    return cliffs | ledges | occlusion.outline | borrowed_from_edge(cliffs, occlusion.peaks.top)
