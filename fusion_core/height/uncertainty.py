"""The standard uncertainty of each height, as a sum of variances in slices².

Each term is measured in the stack itself. The factors were fitted so that about 95 % of the errors
lie within two uncertainties on three renderers; docs/performance.md has the outcome.
"""

import numpy as np

from fusion_core.height.adaptive import SmoothHeights
from fusion_core.height.focus_curves import FocusCurves
from fusion_core.height.raw_heights import RawHeights
from fusion_core.imaging.morphology import dilate
from fusion_core.imaging.smoothing import blur, laplacian, weighted_mean

_PAINT_NOISE = 0.06  # of a raw height's variance, which is what smoothing leaves
# Of the squared ripple that smoothing took away. Long grooves leave more of theirs behind.
_MIRROR_NOISE, _ROUGH_NOISE = 0.025, 0.055
_COARSE_STEP = 0.045  # slices at a spread of 1: frames so far apart undersample the reversal
_RELIEF_DETAIL = 4  # times what the Wiener filter expects, since it is cautious on relief
_UNRESOLVED_FORM = 0.75  # of the squared curvature: where the surface bends, it has finer shape too
_UNRESOLVED_RELIEF = 0.0016  # relief that shows in focus is itself height, too fine to resolve
_SPECULAR_SLOPE = 0.15  # of the squared slope; a tilted mirror is seen through part of the lens
_SPARSE_DETAIL = 0.2  # of the squared slope: a cell without a peak has its height from nearby
_WIDE_WINDOW = 0.001  # of the squared focus width, for such a cell too
# Far from any cell with a peak: this share of a curve's span, times the window's width in cells.
# The fainter the detail, the wider the window, and the more else it holds that changes along Z.
_FAINT_DETAIL, _FAR_CELLS = 0.033, 4
_NEAR_END = 0.3  # of a raw height's variance: peaks that noise moves past an end are lost
_BESIDE_CLIFF = 0.006  # of the squared focus width: the other level's blur tilts the curves there
_VIBRATION = 0.027  # of the same: what alignment leaves of it passes for a change along Z
_NOISE_CELLS, _FORM_CELLS = 2, 6  # sigmas over which those are averaged
# Facets that tilt past the aperture are dark even in focus. Grinding marks mottle the picture by
# less than the first; each further share of mottle hides the second, in spreads, of unseen shape.
_GENTLE_MOTTLE, _STEEP_FACETS = 0.17, 2.5
_FACET_CELLS, _MOTTLE_CELLS = 2, 4  # sigmas: the coarsest shape that is lost, and its averaging


def standard_uncertainty(
    curves: FocusCurves,
    raw: RawHeights,
    smooth: SmoothHeights,
    found: np.ndarray,
    window_cells: np.ndarray,
    edges: np.ndarray,
    light: np.ndarray,
    shaken: bool,
) -> np.ndarray:
    """In slices. `light` is the brightness at best focus."""
    position = smooth.position
    has_peak, relief = raw.weight > 0, curves.relief.share
    counted = (has_peak & ~edges).astype(np.float32)
    near_edge = dilate(edges | ~found, 1)
    width_squared = np.float32(curves.tolerance**2)

    raw_variance = blur(counted, _NOISE_CELLS) / (blur(raw.weight * counted, _NOISE_CELLS) + 1e-9)
    curvature = blur(np.where(near_edge, 0, np.square(laplacian(position))), _FORM_CELLS)
    variance = _PAINT_NOISE * raw_variance * (1 - relief) + _UNRESOLVED_FORM * curvature
    slope_squared = np.square(np.gradient(position)).sum(axis=0)
    slope_squared = blur(np.where(near_edge, 0, slope_squared), _NOISE_CELLS)
    wide_window = _WIDE_WINDOW * width_squared + _SPARSE_DETAIL * slope_squared
    variance += wide_window * blur((~has_peak).astype(np.float32), _NOISE_CELLS)
    span = np.float32(max(curves.tolerance, curves.spread))  # noise makes faint peaks look narrow
    far_from_peaks = found & ~dilate(has_peak, _FAR_CELLS)
    faint = np.where(far_from_peaks, np.float32(_FAINT_DETAIL) * span * window_cells, 0)
    variance += blur(np.square(faint), _NOISE_CELLS)
    to_end = np.minimum(position, len(curves) - 1 - position)
    variance += _NEAR_END * raw_variance * (1 - to_end / span).clip(0, 1)
    variance += _BESIDE_CLIFF * width_squared * blur(edges.astype(np.float32), _NOISE_CELLS)
    if relief.any():
        ripple = weighted_mean(raw.position - position, counted, 1)
        roughness = curves.relief.roughness
        on_relief = weighted_mean(np.square(ripple), counted, _NOISE_CELLS)
        on_relief *= _MIRROR_NOISE + (_ROUGH_NOISE - _MIRROR_NOISE) * roughness
        on_relief += _UNRESOLVED_RELIEF * np.sqrt(roughness)
        on_relief += (_COARSE_STEP / curves.spread**3) ** 2
        on_relief += _SPECULAR_SLOPE * roughness * slope_squared
        on_relief += _RELIEF_DETAIL * smooth.detail_variance
        if shaken:
            on_relief += _VIBRATION * width_squared
        variance += relief * on_relief
        variance += np.square(_steep_facets(curves, light, counted))
    return np.sqrt(variance)


def _steep_facets(curves: FocusCurves, light: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The height of shape too fine to be measured, on rough, shiny metal."""
    around = np.maximum(weighted_mean(light, counted, _FACET_CELLS), np.float32(1e-20))
    contrast = np.clip(light - around, -around, around) / around
    mottle = np.sqrt(weighted_mean(np.square(contrast), counted, _MOTTLE_CELLS))
    # That of the whole field, since a lone steep groove is mottled too, and is measured well.
    nearby = curves.relief.nearby
    usual = mottle[(counted > 0) & (nearby > 0)]
    excess = max(float(np.median(usual)) - _GENTLE_MOTTLE, 0) if usual.size else 0.0
    return nearby * np.float32(excess * _STEEP_FACETS * curves.spread)
