"""What the steps leave out, in words."""

import numpy as np

from fusion_core.analysis.step.areas import MIN_AREA_PX, MIN_WIDTH_PX, MOST_AREAS
from fusion_core.analysis.step.grid import Grid
from fusion_core.analysis.step.steps import Steps
from fusion_core.imaging.morphology import erode
from fusion_core.model.checks import Quantity
from fusion_core.model.notes import Note
from fusion_core.model.result import Result

UNCHECKED = Note(
    "The station's Z scale is unchecked, so the uncertainty leaves out its error.",
    "z_scale_unchecked",
)


def why_no_step(grid: Grid, steps: Steps) -> str:
    if steps.too_many:
        return f"The field has more than {MOST_AREAS} level areas."
    if ends := _ends_passed(grid):
        return (
            f"No step was found, but part of the field lies {ends} the captured range. "
            "Capture again with a longer range."
        )
    if steps.uneven:
        return "No step was found: the field's levels are curved, uneven or not parallel."
    if _has_wide_gap(grid):
        return (
            "No two level areas were found, and part of the field has no height. If a floor lies "
            "there, capture it with more light or a longer range."
        )
    return (
        "No step was found: the field has no two level areas at different heights that are at "
        f"least {MIN_WIDTH_PX} pixels wide."
    )


def cautions_about(result: Result, grid: Grid, steps: Steps, searched: bool) -> list[Note]:
    cautions = [] if Quantity.Z_SCALE in result.checks else [UNCHECKED]
    if not searched:
        return cautions
    if ends := _ends_passed(grid):
        sentence = f"Part of the field lies {ends} the captured range, and may hold a higher step."
        cautions.append(Note(sentence, "step_beyond_range"))
    elif _has_wide_gap(grid):
        sentence = "A part of the field that could hold another step has no height."
        cautions.append(Note(sentence, "step_unmeasured"))
    if count := steps.uneven:
        sentence = f"Areas left out as curved, uneven or mostly unmeasured: {count}."
        cautions.append(Note(sentence, "uneven_areas", {"count": count}))
    if count := steps.narrow:
        sentence = f"Grooves, ridges or pits too narrow to measure: {count}."
        cautions.append(Note(sentence, "narrow_areas", {"count": count}))
    return cautions


def _ends_passed(grid: Grid) -> str:
    """Empty if no more than stray points lie beyond the range."""
    return " and ".join(
        word
        for side, word in ((-1, "below"), (1, "above"))
        if np.sum(grid.beyond == side) * grid.stride_px**2 >= MIN_AREA_PX
    )


def _has_wide_gap(grid: Grid) -> bool:
    return bool(erode(np.pad(~grid.measured, 1), MIN_WIDTH_PX // grid.stride_px // 2 + 1).any())
