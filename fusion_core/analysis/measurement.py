"""Run an analysis on a field."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fusion_core.analysis import get_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Analysis, Field, Task
from fusion_core.analysis.findings import Findings
from fusion_core.analysis.topography.drift import Drift
from fusion_core.analysis.topography.profile import Profile, ProfileLine
from fusion_core.analysis.topography.profile_placing import automatic_line
from fusion_core.analysis.topography.profile_readings import Readings, read_profile
from fusion_core.errors import InputError
from fusion_core.methods.contract import Memo
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, silent
from fusion_core.model.raster import Pyramid, Raster


@dataclass(frozen=True, eq=False)
class Measurement:
    """One analysis of one field, with the user's profiles. Sizes are in `field.units`."""

    name: str  # of the analysis
    field: Field
    choices: Choices
    findings: Findings

    @property
    def analysis(self) -> Analysis:
        return get_analysis(self.name)

    @property
    def settings(self) -> Settings:
        return self.choices.settings_of(self.name)

    @property
    def height(self) -> np.ndarray | None:
        """The heights to show, reduced if they are large; None for an analysis of the picture."""
        shown = self._heights
        return shown.overview if isinstance(shown, Raster) else shown

    @property
    def height_raster(self) -> Raster | None:
        """The same at full resolution."""
        return Pyramid(shown) if isinstance(shown := self._heights, np.ndarray) else shown

    @property
    def _heights(self) -> np.ndarray | Raster | None:
        result = self.field.result
        if self.findings.height is not None or not (result and self.analysis.needs_heights):
            return self.findings.height
        return result.raster("height") if result.is_large else result.height

    @cached_property
    def profile_lines(self) -> list[ProfileLine]:
        """Each with its ends; none without heights."""
        if self.height is None:
            return []
        automatic = automatic_line(self.findings, self.choices.chosen_row, self.field.shape)
        return [replace(line, ends=line.ends or automatic) for line in self.choices.profiles]

    @property
    def profiles(self) -> list[Profile]:
        return [self.profile_along(line) for line in self.profile_lines]

    def profile_along(self, line: ProfileLine) -> Profile:
        height, result = self.height_raster, self.field.result
        assert height
        fused, uncertainty = (
            result.raster(name) if result and result.has_map(name) else None
            for name in ("height", "uncertainty")
        )
        pixel = self.field.units.pixel
        return Profile.along(line, height, pixel, fused, uncertainty, Drift.of(result))

    def readings(self, profile: Profile) -> Readings:
        result = self.field.result
        return read_profile(profile, self.field.calibration, result.checks if result else None)


def analyse(
    name: str,
    field: Field,
    choices: Choices | None = None,
    progress: Progress = silent,
    memo: Memo | None = None,
) -> Measurement:
    """Run the analysis `name`. Pass the same `memo` again, and it redoes only what has changed.

    Raises `InputError` for bad settings, and for a plain picture where heights are needed.
    """
    analysis, choices = get_analysis(name), choices or Choices()
    if reason := analysis.why_not(field):
        raise InputError(reason)
    struck = choices.struck.get(name, ())
    task = Task(field, choices.settings_of(name), struck, memo or Memo(), progress)
    return Measurement(name, field, choices, analysis.run(task))


def analyse_or_refuse(
    name: str,
    field: Field,
    choices: Choices,
    progress: Progress = silent,
    memo: Memo | None = None,
) -> Measurement:
    """As `analyse`, but an `InputError` becomes the findings' refusal."""
    try:
        return analyse(name, field, choices, progress, memo)
    except InputError as error:
        return Measurement(name, field, choices, Findings(refusal=str(error)))
