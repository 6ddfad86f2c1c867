"""Surface texture: the areal parameters of a field, or the profile parameters of a line."""

from dataclasses import replace

import numpy as np

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import Findings, Shape
from fusion_core.analysis.roughness import wording
from fusion_core.analysis.roughness.areal import evaluate_area
from fusion_core.analysis.roughness.catalogue import AREAL, PRIMARY, ROUGHNESS
from fusion_core.analysis.roughness.charts import charts_of
from fusion_core.analysis.roughness.evaluation import Evaluation, values_of
from fusion_core.analysis.roughness.figures import Evidence, conditions
from fusion_core.analysis.roughness.filters import Filters, without_form
from fusion_core.analysis.roughness.gaps import with_pinholes_filled
from fusion_core.analysis.roughness.part import LINE_MARGIN_PX, part_around
from fusion_core.analysis.roughness.profiles import evaluate_profile
from fusion_core.analysis.roughness.settings import PARAMETERS, choose_filters
from fusion_core.analysis.roughness.source import Source
from fusion_core.analysis.roughness.surface import Surface
from fusion_core.analysis.roughness.uncertainty import doubts_of
from fusion_core.analysis.topography.large import inset

MOST_GAP_SHARE = 0.5  # with more, the gaps shape the filters' output as much as the surface does


def run(task: Task) -> Findings:
    result, settings = task.field.result, task.settings
    assert result
    if result.height_version == 1:
        return Findings(refusal="These heights are too coarse for roughness; fuse the stack again.")
    takes_line = settings["over"] == "line" and not task.field.is_profile
    if takes_line and not settings["line"]:
        return Findings(refusal="Choose the two ends of the line.", wanted="line")
    line = settings["line"] if takes_line else None
    if settings["over"] == "box" and not task.field.is_profile:
        if not settings["corners"]:
            return Findings(refusal="Choose two opposite corners of the box.", wanted="corners")
        box = part_around(settings["corners"], result)
        findings = _findings(task, Source(result.part(box), None))
        if isinstance(findings.height, np.ndarray):
            findings = replace(findings, height=inset(findings.height, box, result.shape))
        middle = (box.top + box.bottom) // 2
        across = (middle, box.left), (middle, box.right - 1)
        return replace(findings, shapes=[Shape.of_box(box)], profile_line=across)
    if not result.is_large:
        return _findings(task, Source(result, line))
    if not line:
        refusal = "This mosaic is too large to evaluate whole; choose a box or a line."
        return Findings(refusal=refusal, wanted="corners")
    box = part_around(line, result, LINE_MARGIN_PX)
    start, end = ((row - box.top, column - box.left) for row, column in line)
    return replace(_findings(task, Source(result.part(box), (start, end))), profile_line=line)


def _findings(task: Task, source: Source) -> Findings:
    if source.gap_share > MOST_GAP_SHARE:
        share = f"{source.gap_share:.0%} of the points are unmeasured"
        return Findings(refusal=f"{share}, and roughness needs half of them; choose another place.")
    filters = choose_filters(task.settings, source)

    task.progress(0, "Filtering")
    levelled = _levelled(source, source.heights, filters)
    evaluations = _evaluate(levelled, source.remaining(filters))
    values = values_of(evaluations)

    def evaluate_trial(heights: np.ndarray) -> dict[str, float]:
        task.progress(0.5, "Estimating the uncertainty")
        return values_of(_evaluate(_levelled(source, heights, filters), source.remaining(filters)))

    doubts = doubts_of(source, filters, values, evaluate_trial)
    evidence = Evidence(source, filters, values, doubts)
    names = (*ROUGHNESS, *PRIMARY) if levelled.is_profile else AREAL
    return Findings(
        figures=[*map(evidence.figure, names), *conditions(source, filters)],
        charts=charts_of(evaluations, source.units),
        cautions=wording.cautions(source, filters),
        used=wording.settings_used(source, filters),
        processing=wording.processing(source, filters, int(np.isnan(levelled.height).sum())),
        height=None if levelled.is_profile else source.on_pixels(evaluations[0].texture.height),
        profile_line=source.line,
    )


def _levelled(source: Source, heights: np.ndarray, filters: Filters) -> Surface:
    return with_pinholes_filled(without_form(source.surface_of(heights), filters.form_degree))


def _evaluate(levelled: Surface, filters: Filters) -> list[Evaluation]:
    return (evaluate_profile if levelled.is_profile else evaluate_area)(levelled, filters)


ANALYSIS = Analysis(
    "Roughness",
    "Areal or profile parameters of a result, or of another instrument's heights.",
    PARAMETERS,
    run,
    needs_heights=True,
    needs_scale=True,
    takes_imports=True,
    takes_large=True,
    limitations=wording.LIMITATIONS,
)
