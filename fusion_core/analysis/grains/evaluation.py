"""What the grains of all parts come to, how far that can be trusted, and when not at all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.grains.contrast import Etch
from fusion_core.analysis.grains.counting import Areas, Elongation, Intercepts
from fusion_core.analysis.grains.detection import Detection
from fusion_core.analysis.grains.regions import boundaries, share_off

# The terms of the mean intercept's 95 % half-width, as shares of it.
LEAST_ERROR = 0.05  # what generated grains with clear boundaries are off by
BLUR_PX = 0.7  # over the intercept: the smallest grains vanish in their own boundaries

SMALLEST_INTERCEPT_PX = 6
FEWEST_WHOLE = 3  # layers and stripes all reach the edge


@dataclass(frozen=True)
class Limits:
    least_clarity: float
    most_error: float  # the systematic one
    fewest_grains: int  # as an effective count
    least_evenness: float  # the effective count over the count; it is low for particles in a matrix


LINE_LIMITS = Limits(2.0, 0.21, 5, 0.15)
# Hue seldom changes but from grain to grain, whereas any relief or stain changes the grey level.
TINT_LIMITS = Limits(3.2, 0.55, 4, 0.2)
GREY_LIMITS = Limits(12.0, 0.28, 18, 0.5)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Lengths and areas are in working pixels, of which each spans `zoom` of the picture's."""

    intercepts: Intercepts
    areas: Areas
    elongation: Elongation
    zoom: float
    clarity: float
    doubt: float  # the boundaries that are faint or bridged, plus the traces left over, as shares
    limits: Limits

    @classmethod
    def of(cls, found: Sequence[Detection], etch: Etch) -> Evaluation:
        maps = [each.grains for each in found]
        limits = LINE_LIMITS
        if etch is Etch.COLOUR:
            limits = TINT_LIMITS if found[0].part.is_tinted else GREY_LIMITS
        return cls(
            Intercepts.of(maps),
            Areas.of(maps),
            Elongation.of(maps),
            float(np.mean([each.part.zoom for each in found])),
            float(np.median([each.clarity for each in found])),
            float(np.mean([_doubt(each) for each in found])),
            limits,
        )

    @property
    def intercept_px(self) -> float:
        """In the picture's pixels."""
        return self.intercepts.mean_px * self.zoom

    @property
    def systematic_error(self) -> float:
        """The share by which missed and false boundaries may change the mean intercept."""
        return math.hypot(LEAST_ERROR, self.doubt, BLUR_PX / self.intercept_px)

    @property
    def sampling_error(self) -> float:
        """A count of N scatters by sqrt(N), and a length by half that share. This is twice that."""
        return 1 / math.sqrt(self.areas.effective_count)

    def why_not(self) -> str:
        """Why these are not grains that can be measured; empty if they are."""
        areas = self.areas
        if self.clarity < self.limits.least_clarity:
            return (
                "No grain boundaries stand out from the noise and texture. Check the focus, or "
                "etch the section further."
            )
        if self.systematic_error > self.limits.most_error:
            return (
                "The lines and edges in this picture do not join up into a network of grain "
                "boundaries. If it shows grains, polish and etch the section again."
            )
        if areas.effective_count < self.limits.least_evenness * areas.count:
            return (
                "A few areas fill the picture, and the rest are small: it shows particles or "
                "marks, or most boundaries are not etched. For particles, measure phases."
            )
        if areas.effective_count < self.limits.fewest_grains or len(areas.whole) < FEWEST_WHOLE:
            return "Too few grains are seen. If the section is etched, take a lower magnification."
        if self.intercept_px < SMALLEST_INTERCEPT_PX:
            return (
                f"The grains are under {SMALLEST_INTERCEPT_PX} pixels across. Take a higher "
                "magnification."
            )
        return ""


def _doubt(found: Detection) -> float:
    taken = boundaries(found.grains)
    return share_off(taken, found.clear, 1) + share_off(found.traces, taken, 2)
