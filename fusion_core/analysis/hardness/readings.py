"""Each indent's diagonals and hardness, and the usual rules that it breaks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.contract import Task
from fusion_core.analysis.hardness.indents import Indent
from fusion_core.analysis.hardness.margin import margin_of
from fusion_core.analysis.hardness.verdict import Verdict

# Load over the area of a pyramid whose faces meet at 136°, with the diagonal in µm.
HV_PER_KGF = 2 * math.sin(math.radians(136 / 2)) * 1000**2
MOST_UNEQUAL = 0.05
USUAL_DIAGONALS_UM = 20, 1400
USUAL_HV = 2, 4000  # from lead to the hardest common ceramics
LEAST_SPACING = {"steel": 3, "light": 6}  # between centres, in diagonals
LEAST_MARGIN = {"steel": 2.5, "light": 3}  # from a centre to the specimen's edge, likewise


@dataclass(frozen=True, eq=False)
class Reading:
    """Lengths are in the field's units."""

    number: int
    indent: Indent
    diagonals: tuple[float, float]  # the one that lies more nearly across comes first
    half_width: float
    hv: float | None
    distance: float  # along the row of indents
    broken_rules: tuple[str, ...]
    is_struck: bool

    @property
    def diagonal(self) -> float:
        return sum(self.diagonals) / 2

    @property
    def hv_half_width(self) -> float | None:
        return self.hv and 2 * self.hv * self.half_width / self.diagonal


def read_indents(indents: Sequence[Indent], task: Task) -> list[Reading]:
    """Those that can be measured, in their order along the row."""
    measured = [each for each in indents if each.verdict is Verdict.MEASURED]
    if not measured:
        return []
    counted = [each for each in measured if not task.is_struck(each.place)]
    distances = _distances(measured, counted or measured, task)
    # An indent that is struck out may be none, but one that cannot be measured has still been made.
    neighbours = [each for each in indents if not task.is_struck(each.place)]
    return [
        _reading(number, measured[index], float(distances[index]), neighbours, task)
        for number, index in enumerate(np.argsort(distances).tolist(), 1)
    ]


def row_direction(indents: Sequence[Indent]) -> np.ndarray:
    """The direction in which the centres spread most, pointing to the right or down."""
    centres = np.array([each.place for each in indents])
    offsets = centres - centres.mean(axis=0)
    direction = np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
    return direction * np.sign(max(direction, key=abs))


def _distances(indents: Sequence[Indent], row: Sequence[Indent], task: Task) -> np.ndarray:
    """In pixels: from the clicked origin, or else from the row's first indent."""
    origin, direction = task.settings["origin"], row_direction(row)
    centres = np.array([each.place for each in indents])
    if not origin:
        return centres @ direction - min(each.outline.centre @ direction for each in row)
    if len(row) == 1:
        return np.linalg.norm(centres - origin[0], axis=1)
    distances = (centres - origin[0]) @ direction
    return distances if distances.sum() >= 0 else -distances


def _reading(
    number: int, indent: Indent, distance_px: float, neighbours: Sequence[Indent], task: Task
) -> Reading:
    outline, pixel = indent.outline, task.field.units.pixel
    down, across = np.abs(outline.corners[2] - outline.corners[0])
    first, second = (outline.diagonals * pixel).tolist()
    has_scale = task.field.calibration.pixel_um is not None
    diagonal, load_kgf = outline.size * pixel, task.settings["load_kgf"]
    hv = HV_PER_KGF * load_kgf / diagonal**2 if load_kgf and has_scale else None
    spacing = LEAST_SPACING[task.settings["metal"]]
    margin = margin_of(outline, [each.outline for each in neighbours], task.field.raster)
    rules = {
        "unequal": abs(first - second) > MOST_UNEQUAL * diagonal,
        "size": has_scale and not USUAL_DIAGONALS_UM[0] <= diagonal <= USUAL_DIAGONALS_UM[1],
        "close": any(_are_close(indent, each, spacing) for each in neighbours),
        "near_edge": margin < LEAST_MARGIN[task.settings["metal"]],
        "implausible": hv is not None and not USUAL_HV[0] <= hv <= USUAL_HV[1],
    }
    return Reading(
        number,
        indent,
        diagonals=(first, second) if across >= down else (second, first),
        half_width=indent.half_width_px * pixel,
        hv=hv,
        distance=distance_px * pixel,
        broken_rules=tuple(rule for rule, is_broken in rules.items() if is_broken),
        is_struck=task.is_struck(indent.place),
    )


def _are_close(indent: Indent, other: Indent, spacing: float) -> bool:
    larger = max(indent.outline.size, other.outline.size)
    return other is not indent and math.dist(indent.place, other.place) < spacing * larger
