"""From a picture to its indents: search, fit, weigh, judge, and keep the best at each place."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fusion_core.analysis.geometry import Point
from fusion_core.analysis.hardness.edges import fit_edges, refined
from fusion_core.analysis.hardness.evidence import weigh
from fusion_core.analysis.hardness.outline import Outline
from fusion_core.analysis.hardness.scales import Scales
from fusion_core.analysis.hardness.search import find_squares
from fusion_core.analysis.hardness.verdict import Judge, Verdict, judge_found, shows_facets
from fusion_core.model.progress import Progress, part

MOST_SQUARES = 1000  # the best; enough for 300 indents, and a regular pattern has far more
RESTARTS = (0.88, 1, 1.12)  # sizes to fit from again, which find any other edge close by
SETTLING_FITS = 2  # after which the outline hardly depends on where it started
SKEW_COST, BOW_COST = 3, 2  # so that an outline does not go round a pore or a dark grain too
RIVAL_SIZE = 0.08  # outlines that differ by more cannot both be right
RIVAL_CLARITY = 0.08  # and if neither is clearer by this much, it is unknown which is
# A cross, blurred into the tips, makes the fitted diagonals of simulated indents 0.3 to 1.6 longer.
OVERSHOOT_PX = 1
# Parts of a diagonal's 95 % half-width.
TIP_PX = 2  # the blur of two tips
TIP_SHARE = 0.02  # where a rounded or piled-up tip ends; two readings of one indent differ so much
RAGGED_SHARE = 0.12  # times what the edges' direction lacks of 1


@dataclass(frozen=True, eq=False)
class Indent:
    outline: Outline
    half_width_px: float  # of the 95 % interval of its mean diagonal
    verdict: Verdict = Verdict.MEASURED
    clarity: float = 0  # of its edges, up to 2
    flags: tuple[str, ...] = ()

    @property
    def place(self) -> Point:
        row, column = self.outline.centre.tolist()
        return row, column

    def placed(self, scale: int, origin: Point) -> Indent:
        outline = self.outline.placed(scale, origin)
        return replace(self, outline=outline, half_width_px=self.half_width_px * scale)


def find_indents(scales: Scales, progress: Progress) -> list[Indent]:
    squares = find_squares(scales, part(progress, 0, 0.5))[:MOST_SQUARES]
    found: list[Indent] = []
    for done, square in enumerate(squares):
        progress(0.5 + 0.5 * done / len(squares), "Fitting edges")
        if any(_is_explained(square, each) for each in found):
            continue
        if indent := _fitted(scales, square, judge_found):
            found += [indent, *fitted_around(scales, indent.outline, judge_found)]
    return best_of(found)


def fitted_around(scales: Scales, outline: Outline, judge: Judge) -> list[Indent]:
    """What fits give that start from a square of about this size."""
    fits = (_fitted(scales, outline.nearest_square(factor), judge) for factor in RESTARTS)
    return [each for each in fits if each]


def best_of(indents: Sequence[Indent]) -> list[Indent]:
    """One for each place."""
    ranked = sorted(indents, key=lambda each: (each.verdict is Verdict.UNCLEAR, -each.clarity))
    return [_settled(best, indents) for best in apart(ranked)]


def apart(indents: Iterable[Indent]) -> list[Indent]:
    """Without those that overlap an earlier one."""
    kept: list[Indent] = []
    for indent in indents:
        if not any(indent.outline.overlaps(each.outline) for each in kept):
            kept.append(indent)
    return kept


def half_width_px(size_px: float, *doubts: float) -> float:
    """Each doubt is a share of the diagonal."""
    return math.hypot(TIP_PX, size_px * math.hypot(TIP_SHARE, *doubts))


def _fitted(scales: Scales, start: Outline, judge: Judge) -> Indent | None:
    fit = fit_edges(scales, start)
    if not (fit and judge(fit, weigh(scales, fit))):
        return None  # as most do, before the time is spent on settling
    for _ in range(SETTLING_FITS):
        fit = refined(scales, fit.outline, fit.signs)
    evidence = weigh(scales, fit)
    if not (verdict := judge(fit, evidence)):
        return None
    outline = fit.outline.shortened(OVERSHOOT_PX if shows_facets(evidence) else 0)
    # A corner that is out of square may be real, or may be drawn out by a pore beside it.
    doubts = evidence.disagreement, outline.skew, RAGGED_SHARE * (1 - evidence.direction)
    clarity = evidence.contrast + evidence.direction
    clarity -= SKEW_COST * outline.skew + BOW_COST * outline.largest_bow
    flags = () if shows_facets(evidence) else ("no_facets",)
    return Indent(outline, half_width_px(outline.size, *doubts), verdict, clarity, flags)


def _is_explained(square: Outline, indent: Indent) -> bool:
    """Whether the square is no more than a part of this indent."""
    is_smaller = square.size < max(RESTARTS) * indent.outline.size
    return indent.verdict is Verdict.MEASURED and is_smaller and indent.outline.holds(square.centre)


def _settled(best: Indent, indents: Sequence[Indent]) -> Indent:
    """The middle one in size of those that are about as clear, or unclear if they disagree."""
    if best.verdict is not Verdict.MEASURED:
        return best
    rivals = [each for each in indents if _is_rival(each, best)]
    rivals.sort(key=lambda each: each.outline.size)
    measured = [each for each in rivals if each.verdict is Verdict.MEASURED]
    middle = measured[(len(measured) - 1) // 2]
    spread_px = max(abs(each.outline.size - middle.outline.size) for each in rivals)
    if spread_px > RIVAL_SIZE * middle.outline.size:
        return replace(middle, verdict=Verdict.UNCLEAR)
    return replace(middle, half_width_px=math.hypot(middle.half_width_px, spread_px))


def _is_rival(indent: Indent, best: Indent) -> bool:
    """One that could not be measured counts only if its edges are the clearer."""
    allowance = RIVAL_CLARITY if indent.verdict is Verdict.MEASURED else 0
    return indent.clarity >= best.clarity - allowance and indent.outline.overlaps(best.outline)
