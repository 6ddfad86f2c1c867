"""Run an analysis on a field."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fusion_core.analysis import get_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.contract import Analysis, Field, Task
from fusion_core.analysis.findings import Findings
from fusion_core.analysis.topography.profile import Profile
from fusion_core.errors import InputError
from fusion_core.methods.contract import Memo
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Measurement:
    """One analysis of one field, with the user's profile. Sizes are in `field.units`."""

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
        """The heights to show; None for an analysis of the picture alone."""
        if self.findings.height is not None:
            return self.findings.height
        result = self.field.result
        return result.height if result and self.analysis.needs_heights else None

    @cached_property
    def profile(self) -> Profile | None:
        if self.height is None:
            return None
        rows, columns = self.height.shape
        across_middle = (rows // 2, 0), (rows // 2, columns - 1)
        line = self.choices.line or self.findings.profile_line or across_middle
        return Profile.along(self.height, line, self.field.units.pixel, self.choices.cursors)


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
    if analysis.needs_heights and field.result is None:
        raise InputError(f"The analysis '{name}' needs heights; fuse a stack and give its result.")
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
