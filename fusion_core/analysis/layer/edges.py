"""An interface, placed to a fraction of a pixel. Pores and gaps that lie on it are left outside."""

from dataclasses import dataclass

import cv2
import numpy as np

from fusion_core.analysis.layer.course import Course, Edge
from fusion_core.analysis.layer.outline import outline
from fusion_core.analysis.layer.strips import Micrograph, Strip

_ROWS_IN_LAYER = 100  # a thicker layer is read at a reduced size
_MOST_COLUMNS = 1500
_OUTWARD_SHARE = 0.1  # of the thickness: how far the layer may reach past the interface as found
_FARTHEST = 4  # thicknesses: how far the interface as found may have strayed
_SLACK = 3  # samples of the search, by which it may have missed the edge
_SNAP_ROWS = 3  # how far the steepest change may lie from the outline
_STRAY_COLUMNS = 15  # a median over these ignores the rim of a pore
_CLEAR_SHARE = 0.25  # of an edge's usual gradient
_FAINTEST = 1.5 / 255  # a smaller step may be only the rounding of a ramp to 8 bits
_LINE_SHARE = 0.1  # of a line's contrast: the most by which its two sides differ
_SMOOTHING = 2.0  # columns


@dataclass(frozen=True, eq=False)
class Traced:
    edge: Edge
    found: Edge  # where the search had it, before pores were left out
    blur_px: float  # the width of its gradient at half height
    is_clear: np.ndarray  # for each column: whether an edge shows there
    is_line: bool  # whether it is only a line, with the same colour on both sides


def trace(found: Edge, other: Edge, found_px: float, course: Course, picture: Micrograph) -> Traced:
    """`other` is the layer's other edge, and `found_px` the size of the search's samples."""
    is_shown = picture.shows(course.points(found.along, found.across))
    apart = (found.across - other.at(found.along))[is_shown]
    # The lower quartile, since a rough interface as found may stray far outside.
    thickness = max(float(np.quantile(np.abs(apart), 0.25)), 1)
    step_px = max(min(thickness / _ROWS_IN_LAYER, found_px), 1)
    along = np.arange(*found.along[[0, -1]], max(step_px, np.ptp(found.along) / _MOST_COLUMNS))
    line = Edge(along, found.at(along))
    slack = max(round(_SLACK * found_px / step_px), _SNAP_ROWS)
    rows_in_layer = np.abs(line.across - other.at(along)).clip(1, _FARTHEST * thickness) / step_px
    inside = int(rows_in_layer.max()) + 2
    outside = 2 * slack + round(_OUTWARD_SHARE * thickness / step_px)

    def strip_at(middle: Edge, before: int, after: int) -> Strip:
        """Its rows run out of the layer."""
        outward = np.copysign(step_px, np.median(apart))
        reach = -before * outward, (after + 0.5) * outward
        return Strip.beside(middle, reach, outward, course, picture)

    strip = strip_at(line, inside, outside)
    from_other = np.arange(len(strip.shown))[:, None] - inside + rows_in_layer
    depth = 1 - from_other / np.minimum(rows_in_layer, thickness / step_px)
    if (rows := outline(strip, depth, inside, len(depth) - slack)) is not None:
        line, slack = strip.edge(rows).smoothed(_SMOOTHING), _SNAP_ROWS
    slack = min(slack, max(round(thickness / step_px / 2), 1))
    margin = 4 * slack
    strip = strip_at(line, margin, margin)
    rows, width, is_clear = _steepest(strip, slack)
    edge = strip.edge(rows).smoothed(_SMOOTHING)
    return Traced(edge, found, width * step_px, is_clear, _is_line(strip, slack))


def _is_line(strip: Strip, slack: int) -> bool:
    middle = len(strip.shown) // 2
    profile = np.median(strip.colour[:, strip.shown[middle]], axis=1)
    inside = middle - slack  # no deeper than the middle of a thin layer
    departures = np.linalg.norm(profile[inside:] - profile[inside], axis=1)
    return bool(departures[-1] < _LINE_SHARE * departures.max())


def _steepest(strip: Strip, slack: int) -> tuple[np.ndarray, float, np.ndarray]:
    """Near the middle row: the row of the steepest change, its width, and where it is clear."""
    from scipy.ndimage import median_filter

    smooth = np.atleast_3d(cv2.GaussianBlur(strip.colour, (0, 0), _SMOOTHING, sigmaY=0.7))
    change = np.gradient(smooth, axis=0)
    middle = len(change) // 2
    shown = strip.shown[middle]
    usual = np.median(change[middle - 1 : middle + 2, shown], axis=1).mean(axis=0)
    rise = change @ (usual / (np.linalg.norm(usual) + 1e-12))
    # The other way counts too where it is plainly steeper, as between the layer and a gap.
    rise = np.maximum(rise, -rise / 2)
    columns = np.arange(rise.shape[1])
    peaks = middle - slack + rise[middle - slack : middle + slack + 1].argmax(axis=0)
    offsets = np.arange(slack - middle, middle - slack + 1)
    profiles = rise[peaks + offsets[:, None], columns]
    before, peak, after = profiles[len(offsets) // 2 - 1 :][:3]
    shift = (after - before) / (2 * np.maximum(2 * peak - before - after, 1e-9))
    width = _width_at_half_height(np.median(profiles[:, shown], axis=1))
    is_clear = peak > max(_CLEAR_SHARE * np.median(peak[shown]), _FAINTEST / max(width, 1))
    rows = median_filter(peaks + shift.clip(-0.5, 0.5), _STRAY_COLUMNS, mode="nearest")
    return rows, width, is_clear


def _width_at_half_height(profile: np.ndarray) -> float:
    """Of the peak in its middle."""
    middle = len(profile) // 2
    flanks = (np.minimum.accumulate(each) for each in (profile[middle:], profile[middle::-1]))
    return sum(np.interp(-profile[middle] / 2, -each, np.arange(len(each))) for each in flanks)
