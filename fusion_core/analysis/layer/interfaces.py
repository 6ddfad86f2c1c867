"""The nearest interface on each side of the click, to within a sample or two.

The best path is taken first. If it is an interface, the search goes on only on the click's side of
it. The click's own grey level plays no part, so it may lie on a crack.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from fusion_core.analysis.layer.course import Course, Edge
from fusion_core.analysis.layer.paths import SEGMENT, Evidence, Path
from fusion_core.analysis.layer.sides import compare_sides, without_pores
from fusion_core.analysis.layer.strips import Micrograph, Strip
from fusion_core.imaging.pixels import luminance

SAMPLES = 512  # from side to side of the picture
_LEAST_CONTINUITY = 0.3  # paths through noise reach about 0.2
_FAIR_CONTINUITY = 0.45  # what a path needs to take the place of an interface beyond it
_LEAST_SUPPORT = 0.22  # its continuity beyond the least, times the difference of its sides
_RIM_ROWS = 20  # a doubtful path this near to an interface is only the rim of that
_LEAST_LENGTH = 0.4  # of the longest row; a path across a corner may be continuous by chance
_TRIES = 3  # false paths in one map of evidence, before it is given up
_EDGE_ROWS = 3  # to each side of a path, that are the same edge
_THIN_ROWS = 8  # a thinner layer is searched again, at a finer scale
_NARROWEST = 0.2  # of a layer's thick parts: the least that its thin parts may have
_ZOOM = 3
_ZOOM_ROWS = 48  # to each side
_LEAST_TINT = 0.004  # of white: the spread below which a picture has no colours

Bounds = list[Edge | None]  # before and after the click


def find_interfaces(picture: Micrograph, course: Course) -> tuple[Bounds, float]:
    """And the size of the samples in which they were found, in pixels."""
    fine, coarse = (Strip.whole(course, picture, count) for count in (SAMPLES, SAMPLES // 2))
    bounds, step_px = _search(fine, coarse), fine.step_px
    zoom_px = step_px
    while zoom_px > 1 and (near := _nearest(bounds, _THIN_ROWS * zoom_px)):
        zoom_px = max(zoom_px / _ZOOM, 1)
        reach = -_ZOOM_ROWS * zoom_px, _ZOOM_ROWS * zoom_px
        closer = _search(Strip.beside(near.smoothed(SEGMENT / 2), reach, zoom_px, course, picture))
        if all(closer):
            bounds, step_px = closer, zoom_px
    return bounds, step_px


def is_layer(bounds: Bounds, course: Course, picture: Micrograph) -> bool:
    """Whether both edges are there, and keep apart as those of a pore or a wedge do not."""
    before, after = bounds
    if not (before and after):
        return False
    is_shown = picture.shows(course.points(before.along, before.across))
    is_shown &= picture.shows(course.points(before.along, after.at(before.along)))
    apart = (after.at(before.along) - before.across)[is_shown]
    if not apart.size:
        return False
    thin, thick = np.quantile(apart, (0.15, 0.85)).tolist()
    return thin > _NARROWEST * thick


def planes_of(strip: Strip) -> list[np.ndarray]:
    """The grey level, and the tint that varies most if there are colours."""
    if strip.colour.shape[2] == 1:
        return [strip.colour[..., 0]]
    grey = luminance(strip.colour)
    tints = strip.colour - grey[..., None]
    sample = tints[::4, ::4].reshape(-1, 3)
    covariance: np.ndarray = np.cov(sample.T)
    variances, axes = np.linalg.eigh(covariance)
    tint = tints @ axes[:, -1].astype(np.float32)
    return [grey, tint] if variances[-1] > _LEAST_TINT**2 else [grey]


@dataclass(eq=False)
class _Source:
    """One map of evidence, and the best path that is left in it."""

    strip: Strip
    evidence: Evidence
    path: Path
    tries: int = _TRIES

    @property
    def edge(self) -> Edge:
        return self.strip.edge(self.path.rows)

    @property
    def gain(self) -> float:
        return self.path.gain * self.strip.step_px


class _Verdict(Enum):
    SURE = auto()
    LIKELY = auto()
    FALSE = auto()


def _search(fine: Strip, coarse: Strip | None = None) -> Bounds:
    """A rough or noisy interface shows better in `coarse`."""
    planes = planes_of(fine)
    maps = [(fine, plane) for plane in planes]
    if coarse:
        maps += [(coarse, without_pores(plane)) for plane in planes_of(coarse)]
    sources = [
        _Source(strip, evidence, evidence.best_path())
        for strip, plane in maps
        for evidence in Evidence.both_ways(plane, strip.shown)
    ]
    bounds: Bounds = [None, None]
    while sources := [s for s in sources if s.tries and s.path.continuity > _LEAST_CONTINUITY]:
        verdicts = {each: _verdict(each, fine, planes, bounds) for each in sources}
        # A doubtful path waits, since it may stray from a sure one that is found later.
        source = max(sources, key=lambda s: (verdicts[s] is _Verdict.SURE, s.gain))
        path, edge = source.path, source.edge
        side = int(edge.at(0) > 0)
        source.evidence.erase(path.rows - _EDGE_ROWS, path.rows + _EDGE_ROWS)
        if verdicts[source] is not _Verdict.FALSE:
            bounds[side] = edge
            for each in sources:
                rows = each.strip.rows_of(edge)
                far = np.full_like(rows, np.inf)
                each.evidence.erase(*((rows - 1, far) if side else (-far, rows + 1)))
                each.path = each.evidence.best_path()
        else:
            source.tries -= 1
            source.path = source.evidence.best_path()
    return bounds


def _verdict(source: _Source, strip: Strip, planes: list[np.ndarray], bounds: Bounds) -> _Verdict:
    """Whether the source's path is an interface between the bounds."""
    path, edge = source.path, source.edge
    rows = strip.rows_of(edge)
    first, last = (
        strip.rows_of(bound) if bound else beyond
        for bound, beyond in zip(bounds, (-np.inf, np.inf), strict=True)
    )
    sides = compare_sides(planes, strip.shown, rows, first, last)
    if sides.columns < _LEAST_LENGTH * strip.shown.sum(axis=1).max():
        return _Verdict.FALSE
    if path.is_plain:
        return _Verdict.SURE
    to_bound = last - rows if edge.at(0) > 0 else rows - first
    room = float(np.median(to_bound))
    if room < np.inf and path.continuity < _FAIR_CONTINUITY:
        return _Verdict.FALSE
    if sides.differ_plainly:
        return _Verdict.SURE
    support = (path.continuity - _LEAST_CONTINUITY) * sides.difference
    is_likely = room > _RIM_ROWS and support > _LEAST_SUPPORT
    return _Verdict.LIKELY if is_likely else _Verdict.FALSE


def _nearest(bounds: Bounds, within_px: float) -> Edge | None:
    near = [edge for edge in bounds if edge and abs(edge.at(0)) < within_px]
    return min(near, key=lambda edge: abs(float(edge.at(0))), default=None)
