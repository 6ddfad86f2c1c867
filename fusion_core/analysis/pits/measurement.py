"""A result, levelled, with its pits and its profile."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fusion_core.analysis.pits.detect import Pit, PitCriteria, count_blind_spots, find_pits
from fusion_core.analysis.pits.settings import Choices, Line
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.form import Form
from fusion_core.analysis.topography.levelling import find_form
from fusion_core.analysis.topography.profile import Profile
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.result import Result
from fusion_core.model.units import Units


@dataclass(frozen=True, eq=False)
class Measurement:
    """Sizes are in `units`."""

    result: Result
    choices: Choices
    form: Form
    limits: PitCriteria
    height: np.ndarray  # filtered, and measured from the form; NaN where unmeasured
    found: tuple[Pit, ...]
    blind_spots: int

    @property
    def units(self) -> Units:
        return Units.of(self.result.calibration)

    @property
    def levelled(self) -> bool:
        """Without a level there is no depth, so no pit is looked for."""
        return self.choices.form != "none"

    @cached_property
    def struck(self) -> frozenset[int]:
        """The ids of the pits that the user has struck out."""
        points = self.choices.struck
        return frozenset(pit.id for pit in self.found if any(_is_at(pit, p) for p in points))

    @property
    def pits(self) -> tuple[Pit, ...]:
        """Those that count, deepest first."""
        return tuple(pit for pit in self.found if pit.id not in self.struck)

    @property
    def density(self) -> float:
        """Pits in a million square units: a mm², or a megapixel if uncalibrated."""
        return len(self.pits) / (self.height.size * self.units.pixel**2) * 1e6

    @property
    def deepest(self) -> float:
        return max((pit.depth for pit in self.pits), default=math.nan)

    @property
    def mean_depth(self) -> float:
        return float(np.mean([pit.depth for pit in self.pits])) if self.pits else math.nan

    @property
    def lower_bound(self) -> bool:
        """Any flagged pit may be the deepest, so it makes bounds of both figures above."""
        return any(pit.flags for pit in self.pits)

    @cached_property
    def profile(self) -> Profile:
        line = self.choices.line or self._line_through_deepest()
        return Profile.along(self.height, line, self.units.pixel, self.choices.cursors)

    def _line_through_deepest(self) -> Line:
        rows, columns = self.height.shape
        if not self.pits:
            return (rows // 2, 0), (rows // 2, columns - 1)
        pit = self.pits[0]
        span = pit.region.grown(pit.region.shape[1] // 2, (rows, columns))
        return (pit.deepest[0], span.left), (pit.deepest[0], span.right - 1)

    def toggling(self, pit: Pit) -> Choices:
        """The choices with this pit struck out, or counted again if it was."""
        others = tuple(point for point in self.choices.struck if not _is_at(pit, point))
        struck = others if pit.id in self.struck else (*others, pit.deepest)
        return replace(self.choices, struck=struck)


def _is_at(pit: Pit, point: tuple[float, float]) -> bool:
    return math.dist(point, pit.deepest) <= 5


def measure(
    result: Result, choices: Choices | None = None, progress: Progress = silent
) -> Measurement:
    """Level and find the pits. Raises `NoFlatSurface` rather than guess at the level."""
    choices, pixel = choices or Choices(), Units.of(result.calibration).pixel
    progress(0, "Filtering heights")
    surface = FilteredHeights.of(result)
    form = find_form(surface, choices.form, choices.points, part(progress, 0.2, 0.7))
    level = form.heights(result.height.shape)
    given = (choices.threshold or 0, choices.outline_depth or 0, choices.min_diameter or 0)
    limits = PitCriteria(*given).completed(form, surface.step, pixel)
    pits: tuple[Pit, ...] = ()
    if choices.form != "none":
        pits = find_pits(surface, level - surface.filled, limits, pixel, part(progress, 0.7, 1))
    blind_spots = count_blind_spots(surface, pits, limits.min_diameter / pixel)
    return Measurement(result, choices, form, limits, surface.height - level, pits, blind_spots)
