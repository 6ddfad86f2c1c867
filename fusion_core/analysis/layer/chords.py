"""Lines from edge to edge, square to the layer's middle line."""

from dataclasses import dataclass, replace

import numpy as np

from fusion_core.analysis.layer.course import Course, Edge
from fusion_core.analysis.layer.strips import Micrograph

_COUNT = 400
_LONGEST = 3  # times the distance across the course; a longer chord has met another part of an edge


@dataclass(frozen=True, eq=False)
class Chords:
    """Evenly spaced. Those that do not show from end to end have NaN for their ends."""

    ends: np.ndarray  # (chord, edge, 2)
    along: np.ndarray  # of their middles, on the course
    spacing_px: float

    @property
    def lengths_px(self) -> np.ndarray:
        return np.linalg.norm(self.ends[:, 1] - self.ends[:, 0], axis=1)

    @property
    def counted(self) -> np.ndarray:
        return np.isfinite(self.lengths_px)

    def without(self, mask: np.ndarray) -> Chords:
        return replace(self, ends=np.where(mask[:, None, None], np.nan, self.ends))


def chords_between(edges: list[Edge], course: Course, picture: Micrograph) -> Chords | None:
    """None if the two edges show nowhere together."""
    along = edges[0].along
    lines = [course.points(along, edge.at(along)) for edge in edges]
    both = np.flatnonzero(picture.shows(lines[0]) & picture.shows(lines[1]))
    if len(both) < 2:
        return None
    along = along[both[0] : both[-1] + 1]
    first, second = (edge.at(along) for edge in edges)
    # Roughness that is shorter than the layer is thick does not turn the layer.
    sigma = np.median(np.abs(second - first)) / 3 / (along[1] - along[0])
    middle = Edge(along, (first + second) / 2).smoothed(max(sigma, 3))
    points = course.points(along, middle.across)
    distance = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    stations = np.linspace(0, distance[-1], _COUNT)
    along = np.interp(stations, distance, along)
    middles = course.points(along, middle.at(along))
    forward = np.gradient(middles, axis=0)
    forward /= np.linalg.norm(forward, axis=1, keepdims=True)
    ends = np.stack([_crossings(line, middles, forward) for line in lines], axis=1)
    across = np.abs(edges[1].at(along) - edges[0].at(along))
    is_near = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) < _LONGEST * across + 1
    ends[~(picture.shows(ends).all(axis=1) & is_near)] = np.nan
    return Chords(ends, along, float(stations[1]))


def _crossings(line: np.ndarray, middles: np.ndarray, forward: np.ndarray) -> np.ndarray:
    """Where each chord meets the line, nearest to its middle. If nowhere, far outside."""
    ahead = forward @ line.T - (forward * middles).sum(axis=1, keepdims=True)
    chords, sides = np.nonzero((ahead[:, :-1] <= 0) & (ahead[:, 1:] > 0))
    before, after = ahead[chords, sides], ahead[chords, sides + 1]
    met = line[sides] + (before / (before - after))[:, None] * (line[sides + 1] - line[sides])
    farthest_first = np.argsort(-np.linalg.norm(met - middles[chords], axis=1))
    crossings = np.full(middles.shape, -1e6)
    crossings[chords[farthest_first]] = met[farthest_first]
    return crossings
