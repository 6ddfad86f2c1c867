"""From a click to the layer's two edges."""

from dataclasses import dataclass, replace

import numpy as np

from fusion_core.analysis.layer.course import Course, Edge
from fusion_core.analysis.layer.direction import likely_courses
from fusion_core.analysis.layer.edges import Traced, trace
from fusion_core.analysis.layer.interfaces import find_interfaces, is_layer
from fusion_core.analysis.layer.strips import Micrograph


@dataclass(frozen=True, eq=False)
class Layer:
    picture: Micrograph
    course: Course
    sides: list[Traced | None]  # before and after the click; None where no edge was found

    @property
    def edges(self) -> list[Edge | None]:
        return [side.edge if side else None for side in self.sides]


def find_layer(picture: Micrograph, click: np.ndarray) -> Layer:
    """Along the first course that gives both edges, or else the last."""
    for course, seen in likely_courses(picture, click):
        bounds, found_px = find_interfaces(seen, course)
        if is_layer(bounds, course, seen):
            break
    else:
        bounds = [None, None] if all(bounds) else bounds
    sides: list[Traced | None] = []
    for edge, other in (bounds, bounds[::-1]):
        if edge is None:
            sides.append(None)
            continue
        # With one edge only, the layer reaches at least to the click.
        other = other or replace(edge, across=edge.across - edge.at(0))
        sides.append(trace(edge, other, found_px, course, seen))
    return Layer(seen, course, sides)
