"""Whether a fitted outline is an indent, and whether it can be measured."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from fusion_core.analysis.hardness.edges import Fit
from fusion_core.analysis.hardness.evidence import Evidence


class Verdict(Enum):
    MEASURED = auto()
    CUT = auto()  # by the border of the picture
    UNCLEAR = auto()  # it seems to be an indent, but its corners cannot be trusted


Judge = Callable[[Fit, Evidence], Verdict | None]


@dataclass(frozen=True)
class Limits:
    """The least `contrast`, `direction` and `cross` of the evidence, and the most skew."""

    contrast: float
    direction: float
    cross: float
    skew: float

    def hold_for(self, fit: Fit, evidence: Evidence) -> bool:
        return (
            evidence.contrast >= self.contrast
            and evidence.direction >= self.direction
            and evidence.cross >= self.cross
            and fit.outline.skew <= self.skew
        )


# The more ragged the edges, the clearer must be the cross. On pores, grains and photographs, whole
# outlines reach a cross of 1.7. An outline that goes round a pore or a dark grain is out of square,
# so one that is square may lack contrast where these touch it.
CLEAN = Limits(contrast=0.85, direction=0.85, cross=2, skew=0.06)
SQUARE = Limits(contrast=0.45, direction=0.65, cross=2.3, skew=0.03)
RAGGED = Limits(contrast=0.6, direction=0.55, cross=4, skew=0.05)
DOUBTFUL = Limits(contrast=0.35, direction=0.45, cross=2.3, skew=0.11)
DRAWN = Limits(contrast=0.6, direction=0.55, cross=0, skew=0.08)
# With no cross, as in a ceramic or under a weak objective, only the outline speaks for an indent.
PLAIN = Limits(contrast=0.78, direction=0.85, cross=0, skew=0.045)
PLAIN_SQUARE = Limits(contrast=0.55, direction=0.84, cross=0, skew=0.02)
DOUBTFUL_PLAIN = Limits(contrast=0.5, direction=0.83, cross=0, skew=0.07)
PLAIN_BOW = 0.06  # the mean of the four; a rounded pore has more
PLAIN_TIPS = 0.45  # sharp ones have 0.5 to 1, and those of a rounded square 0.3
PLAIN_TEXTURE = 0.12  # real plain indents have up to 0.06
PLAIN_SMALLEST_PX = 40  # below this, blur hides how a pore's corners are rounded
BOX_SLOPE = 0.02  # of edges against the rows; a white label box has none, and JPEG adds little
MOST_BOW = 0.12  # a circle has 0.21
MOST_DISAGREEMENT = 0.06  # unevenly piled-up edges give up to 0.04
MOST_RUN_ON = 0.5  # scratches and cracks at real tips give up to 0.2


def judge_found(fit: Fit, evidence: Evidence) -> Verdict | None:
    """None if it is no indent."""
    if fit.outline.largest_bow > MOST_BOW:
        return None
    is_plain = _is_plain(fit, evidence, PLAIN, PLAIN_SQUARE)
    if evidence.is_cut:
        # Any two lines at the border can pass for ragged edges.
        limits = (CLEAN, DOUBTFUL) if np.count_nonzero(fit.signs) > 2 else (CLEAN,)
        return Verdict.CUT if is_plain or _has_cross(fit, evidence, *limits) else None
    if is_plain or _has_cross(fit, evidence, CLEAN, SQUARE, RAGGED):
        return Verdict.MEASURED if evidence.disagreement <= MOST_DISAGREEMENT else Verdict.UNCLEAR
    if _has_cross(fit, evidence, DOUBTFUL) or _is_plain(fit, evidence, DOUBTFUL_PLAIN):
        return Verdict.UNCLEAR
    return None


def judge_drawn(fit: Fit, evidence: Evidence) -> Verdict | None:
    """Where the user says that there is an indent, only its edges need be clear."""
    is_clear = DRAWN.hold_for(fit, evidence) and evidence.disagreement <= MOST_DISAGREEMENT
    return Verdict.MEASURED if is_clear and not evidence.is_cut else None


def shows_facets(evidence: Evidence) -> bool:
    return evidence.cross >= CLEAN.cross


def _has_cross(fit: Fit, evidence: Evidence, *limits: Limits) -> bool:
    """A cross that runs on past the tips belongs to something larger."""
    return evidence.run_on <= MOST_RUN_ON and any(each.hold_for(fit, evidence) for each in limits)


def _is_plain(fit: Fit, evidence: Evidence, *limits: Limits) -> bool:
    """An evenly dark or bright square with four edges, which is not drawn into the picture."""
    chords = np.abs(fit.outline.chords)
    is_upright = np.mean(chords.min(axis=1) / chords.max(axis=1)) < BOX_SLOPE
    is_label_box = is_upright and fit.signs.sum() < 0
    return (
        any(each.hold_for(fit, evidence) for each in limits)
        and fit.outline.bows.mean() <= PLAIN_BOW
        and abs(fit.signs.sum()) == len(fit.signs)
        and evidence.tips >= PLAIN_TIPS
        and evidence.texture <= PLAIN_TEXTURE
        and fit.outline.size >= PLAIN_SMALLEST_PX
        and not is_label_box
    )
