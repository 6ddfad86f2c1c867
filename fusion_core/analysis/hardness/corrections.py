"""Indents that the user adds, and corners that the user sets."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from fusion_core.analysis.contract import Field, Task
from fusion_core.analysis.hardness.blocks import indent_near
from fusion_core.analysis.hardness.indents import Indent, apart, half_width_px
from fusion_core.analysis.hardness.outline import Outline, turned
from fusion_core.analysis.hardness.verdict import Verdict
from fusion_core.analysis.parameters import Strokes
from fusion_core.analysis.strokes import Stroke
from fusion_core.errors import InputError

ADD = Strokes("add", (), "Draw roughly along one diagonal of a missed indent", title="Add")
CORNERS = Strokes(
    "corners", (), "Draw both diagonals of an indent, exactly from tip to tip", title="Set corners"
)
SHORTEST_PX = 8  # a shorter line is a slip of the hand
MOST_SKEW = 0.2  # of two lines that are one indent's diagonals
NOT_FITTED = (
    "No clear edges lie around the line at {x:.0f},{y:.0f}, so no indent was added. "
    "Use Set corners there."
)
NO_PARTNER = "The line at {x:.0f},{y:.0f} sets no corners until the other diagonal is drawn too."


def corrected(found: Sequence[Indent], task: Task) -> tuple[list[Indent], list[str]]:
    """The indents, and a sentence for each line that changes nothing."""
    by_hand, single = _paired([_ends(each, task.field) for each in task.settings[CORNERS.name]])
    idle = [_at(NO_PARTNER, line) for line in single]
    for stroke in task.settings[ADD.name]:
        line = _ends(stroke, task.field)
        drawn = Outline.square(line.mean(axis=0), line[0])
        indent = indent_near(task.field.raster, drawn)
        if indent and indent.verdict is Verdict.MEASURED:
            by_hand.append(replace(indent, flags=(*indent.flags, "added")))
        elif not any(each.outline.overlaps(drawn) for each in by_hand):
            idle.append(_at(NOT_FITTED, line))
    return apart([*by_hand, *found]), idle


def _ends(stroke: Stroke, field: Field) -> np.ndarray:
    """Only they count, so the hand need not be steady between them."""
    ends = np.array([stroke.points[0], stroke.points[-1]], float)
    if (ends < 0).any() or (ends >= field.shape).any():
        raise InputError("Both ends of a diagonal must lie in the picture.")
    if math.dist(*ends) < SHORTEST_PX:
        raise InputError(f"A diagonal must be at least {SHORTEST_PX} pixels long.")
    return ends


def _paired(lines: Sequence[np.ndarray]) -> tuple[list[Indent], list[np.ndarray]]:
    """The indents, and the lines that are part of none. A newer line replaces an older one."""
    indents, paired = [], set()
    for first, second in combinations(reversed(range(len(lines))), 2):
        outline = _between(lines[first], lines[second])
        if outline.skew <= MOST_SKEW:
            indents.append(Indent(outline, half_width_px(outline.size), flags=("corners_set",)))
            paired |= {first, second}
    return indents, [line for number, line in enumerate(lines) if number not in paired]


def _between(first: np.ndarray, second: np.ndarray) -> Outline:
    if (second[1] - second[0]) @ turned(first[1] - first[0]) > 0:
        second = second[::-1]  # so that the corners go round clockwise
    return Outline(np.array([first[0], second[0], first[1], second[1]]))


def _at(sentence: str, line: np.ndarray) -> str:
    y, x = line.mean(axis=0)
    return sentence.format(x=x, y=y)
