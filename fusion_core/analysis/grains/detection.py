"""The grains of one part, as they are found with no help."""

from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.grains import regions
from fusion_core.analysis.grains.contrast import STEP_WIDTH_PX, Etch, contrast_of, without_marks
from fusion_core.analysis.grains.counting import Intercepts
from fusion_core.analysis.grains.parts import Part, mean_of_channels
from fusion_core.analysis.grains.scratches import find_scratches
from fusion_core.analysis.grains.traces import STRONG, find_traces, threshold_of, without_crumbs
from fusion_core.imaging.smoothing import blur

CRUMB_INTERCEPTS = 0.5  # a lone trace that is shorter is a precipitate
# The more of the boundaries had to be bridged, the likelier a wide opening is a gap too.
BRIDGED_SHARES, WIDEST_PATCHY_GAP = (0.08, 0.13), 0.95
ALIKE = 0.6  # of the least step that is traced, since a grain's mean colour has less noise
STEPLESS, GREY_SIGMA_PX = 0.75, 0.8  # likewise, along a border; and the blur that goes first
LEAST_MARKED = 0.65  # of a border. Shading too can make two pieces of a grain differ in colour
SLIVER_INTERCEPTS = 0.125  # the radius of a cell that is only a scratch or a speck
SLIVERS_PX = 2, 5  # the least and the greatest such radius


@dataclass(frozen=True, eq=False)
class Detection:
    part: Part
    grains: np.ndarray
    traces: np.ndarray
    clear: np.ndarray  # the traces that leave no doubt
    clarity: float


def detect(part: Part, etch: Etch) -> Detection:
    contrast = contrast_of(part, etch)
    threshold = threshold_of(contrast, etch, part)
    traces = find_traces(contrast, part.shown, threshold)
    grains = regions.close_gaps(traces, part.shown)
    intercepts = Intercepts.of([grains])  # a first size, by which flaws are told from grains
    if etch is Etch.COLOUR:
        sliver_px = np.clip(SLIVER_INTERCEPTS * intercepts.mean_px, *SLIVERS_PX)
        grains = regions.without_slivers(grains, round(sliver_px))
        colour, least_step = without_marks(part.colour), STEP_WIDTH_PX * threshold
        grains = regions.join_alike(grains, colour, ALIKE * least_step)
        grains = regions.join_untraced(grains, contrast.strength > threshold, LEAST_MARKED)
        if not part.is_tinted:  # grey steps are traced down to where shading passes for them
            grey = blur(mean_of_channels(colour), GREY_SIGMA_PX)
            grains = regions.join_stepless(grains, grey, STEPLESS * least_step)
            traces &= contrast.strength > STRONG * threshold  # a fainter one left over is no flaw
    else:
        bridged = regions.share_off(regions.boundaries(grains), traces, 1)
        widest = float(np.interp(bridged, BRIDGED_SHARES, (regions.WIDEST_GAP, WIDEST_PATCHY_GAP)))
        scratches = find_scratches(contrast, threshold, grains, intercepts)
        traces = without_crumbs(traces & ~scratches, CRUMB_INTERCEPTS * intercepts.mean_px)
        grains = regions.close_gaps(traces, part.shown, widest)
    clear = traces & (contrast.strength > STRONG * threshold)
    return Detection(part, regions.without_islands(grains), traces, clear, contrast.clarity)
