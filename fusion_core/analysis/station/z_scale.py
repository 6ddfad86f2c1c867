"""The Z scale, from results on a certified step."""

import math
import statistics
from collections.abc import Sequence

from fusion_core.analysis.pooling import half_width_of_mean
from fusion_core.analysis.station.series import Measured, check_alike, check_count, stage_step_um
from fusion_core.analysis.step.grid import Grid
from fusion_core.analysis.step.omissions import why_no_step
from fusion_core.analysis.step.steps import find_steps
from fusion_core.errors import InputError
from fusion_core.model.checks import COVERAGE, Standard
from fusion_core.model.result import Result
from fusion_core.model.units import figure, with_uncertainty

FEWEST_REPEATS = 3  # two give hardly any idea of their scatter
# A screw errs by well under 1 %, and a drive on a focus knob by a few. More is a mistake, which a
# correction would hide. Nor can a check that is less sure than this find one.
MAX_ERROR = 0.05
LIKELY_CAUSES = {  # by the ratio of the larger height to the smaller
    (1.3, 1.6): "the step lies under glass, oil or a clear coating",
    (9, 11): "a decimal point has slipped in the certified height or in um_per_unit",
    (24, 27): "inches and millimetres are mixed up",
    (900, 1100): "the certified height or um_per_unit is in nm or mm, not in µm",
}
USUAL_CAUSE = (
    "this is another step than the certificate's, or the screw's pitch or the motor's steps a "
    "turn are wrong in um_per_unit"
)


def z_scale_of(repeats: Sequence[Result], standard: Standard) -> Measured:
    """The certified height over the mean height that the stage counted."""
    certified, certified_u = standard.value_um, standard.uncertainty_um
    assert certified and certified_u
    check_alike(repeats)
    heights, own = zip(*(_counted_height(result, certified) for result in repeats), strict=True)
    for height in heights:
        _check_plausible(height, certified)
    mean = statistics.fmean(heights)
    # Repeats share their texture and their place between frames, so their own errors stay whole.
    measured_u = COVERAGE * statistics.fmean(own)
    _check_sure(math.hypot(certified_u, measured_u) / certified)
    check_count(repeats, FEWEST_REPEATS, "repeats")
    measured_u = math.hypot(measured_u, half_width_of_mean(heights) or 0)
    relative_u = math.hypot(certified_u / certified, measured_u / mean)
    _check_sure(relative_u)
    conditions = (
        f"{len(repeats)} repeats in Z steps of {stage_step_um(repeats[0]):g} µm "
        f"read {with_uncertainty(mean, measured_u)} µm"
    )
    return Measured(round(certified / mean, 6), certified / mean * relative_u, conditions)


def _counted_height(result: Result, certified_um: float) -> tuple[float, float]:
    """With its standard uncertainty. An earlier Z scale is taken out, so that none counts twice."""
    grid = Grid.of(result)
    steps = find_steps(grid)
    if not steps.found:
        raise InputError(why_no_step(grid, steps))
    # Of a standard with several steps: the certified one, where it is measured best.
    nearest = min(steps.found, key=lambda step: abs(math.log(step.height / certified_um)))
    alike = [step for step in steps.found if abs(step.height / nearest.height - 1) < MAX_ERROR]
    best = min(alike, key=lambda step: step.difference.uncertainty)
    as_counted = stage_step_um(result) / grid.step
    return best.height * as_counted, best.difference.uncertainty * as_counted


def _check_plausible(height_um: float, certified_um: float) -> None:
    if abs(certified_um / height_um - 1) <= MAX_ERROR:
        return
    ratio = max(height_um / certified_um, certified_um / height_um)
    causes = (cause for (low, high), cause in LIKELY_CAUSES.items() if low <= ratio <= high)
    raise InputError(
        f"The step reads {figure(height_um)} µm, but is certified as {certified_um:g} µm. "
        f"An error of over {MAX_ERROR:.0%} is not corrected. Probably {next(causes, USUAL_CAUSE)}."
    )


def _check_sure(relative_u: float) -> None:
    if relative_u > MAX_ERROR:
        raise InputError(
            f"This would fix the Z scale only to ± {relative_u:.0%}. "
            "Use a higher step, a closer certificate or finer Z steps."
        )
