"""A field that has no pore and no second phase. To decline it would raise a pooled porosity."""

import math
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.phases.edges import sample_of, smoothed
from fusion_core.analysis.phases.settings import Unsuitable
from fusion_core.analysis.phases.source import Part
from fusion_core.analysis.phases.thresholds import LEAST_DOUBT, Division
from fusion_core.imaging.smoothing import blur
from fusion_core.imaging.statistics import SIGMA_PER_MAD

SMOOTHING_PX = 1.5
# The next three are shares of the phase's brightness, once the picture is smoothed.
MAX_SPREAD, SPREAD_QUANTILE = 0.05, 0.95  # blurred pores, a texture or much noise make more
UNLIKE = 0.08  # a pixel that is so far off may belong to another phase
LEAST_MARK = 0.01  # the blocks of a JPEG make less
MARK_SIGMAS_PX = 0.7, 1.5  # what lies between these blurs is lost out of focus
MARK_NOISES, FEWEST_MARKED_PX = 5, 20  # noise reaches that in one pixel of a million
LEAST_BRIGHTNESS, MOST_BRIGHTNESS = 0.1, 0.98  # a black or burnt-out picture hides its phases

NO_LEVELS = (
    "The picture shows no two distinct grey levels or colours. If its phases differ in "
    "texture, paint a few strokes on each and learn from those."
)
NO_DETAIL = (
    "The picture is blank, with no mark to show that it is in focus. If it is, and has no pore "
    "or second phase, set the number of phases to 1."
)


@dataclass(frozen=True, eq=False)
class OnePhase:
    """It is phase 2. Phase 1, which the pores would be, has no area."""

    level: float

    @classmethod
    def of(cls, sample: Part, is_vouched_for: bool) -> OnePhase:
        """Raises `Unsuitable`."""
        colours = sample_of(smoothed(sample.colour, SMOOTHING_PX), sample.shown)
        usual = np.median(colours, axis=0)
        level, offsets = float(usual.mean()), np.abs(colours - usual).max(axis=1)
        if np.quantile(offsets, SPREAD_QUANTILE) > MAX_SPREAD * level:
            raise Unsuitable(NO_LEVELS)
        if not LEAST_BRIGHTNESS < level < MOST_BRIGHTNESS:
            raise Unsuitable("The picture is blank, and too dark or too bright to show a pore.")
        if not (is_vouched_for or _has_sharp_marks(sample, level)):
            raise Unsuitable(NO_DETAIL)
        return cls(level)

    @property
    def grey_levels(self) -> list[float]:
        return [math.nan, self.level]

    def divide(self, part: Part) -> Division:
        greys = sample_of(smoothed(part.colour, SMOOTHING_PX), part.shown).mean(axis=1)
        unlike = np.count_nonzero(abs(greys / self.level - 1) > UNLIKE) / max(len(greys), 1)
        return Division(np.ones(part.shown.shape, np.uint8), np.full(2, unlike + LEAST_DOUBT))

    def check(self, division: Division, shares: np.ndarray) -> None:
        """Nothing is left to check, since `of` has limited the spread."""


def _has_sharp_marks(sample: Part, level: float) -> bool:
    """Such as the faint scratches that polishing leaves."""
    grey = sample.colour.mean(axis=2)
    fine, coarse = (blur(grey, sigma) for sigma in MARK_SIGMAS_PX)
    detail = sample_of(np.abs(fine - coarse), sample.shown)
    least = max(MARK_NOISES * SIGMA_PER_MAD * np.median(detail), LEAST_MARK * level)
    return np.count_nonzero(detail > least) >= FEWEST_MARKED_PX
