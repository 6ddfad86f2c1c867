"""Surface texture: the areal parameters of a field, or the profile parameters of a line."""

import numpy as np

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import Findings
from fusion_core.analysis.roughness import wording
from fusion_core.analysis.roughness.areal import evaluate_area
from fusion_core.analysis.roughness.catalogue import AREAL, PRIMARY, ROUGHNESS
from fusion_core.analysis.roughness.charts import charts_of
from fusion_core.analysis.roughness.evaluation import Evaluation, values_of
from fusion_core.analysis.roughness.figures import Evidence, conditions
from fusion_core.analysis.roughness.filters import Filters, without_form
from fusion_core.analysis.roughness.gaps import with_pinholes_filled
from fusion_core.analysis.roughness.profiles import evaluate_profile
from fusion_core.analysis.roughness.settings import PARAMETERS, choose_filters
from fusion_core.analysis.roughness.source import Source
from fusion_core.analysis.roughness.surface import Surface
from fusion_core.analysis.roughness.uncertainty import doubts_of

MOST_GAP_SHARE = 0.5  # with more, the gaps shape the filters' output as much as the surface does


def run(task: Task) -> Findings:
    result, settings = task.field.result, task.settings
    assert result
    if result.height_version == 1:
        return Findings(refusal="These heights are too coarse for roughness; fuse the stack again.")
    takes_line = settings["over"] == "line" and not task.field.is_profile
    if takes_line and not settings["line"]:
        return Findings(refusal="Choose the two ends of the line.", wanted="line")
    source = Source(result, settings["line"] if takes_line else None)
    if source.gap_share > MOST_GAP_SHARE:
        share = f"{source.gap_share:.0%} of the points are unmeasured"
        return Findings(refusal=f"{share}, and roughness needs half of them; choose another place.")
    filters = choose_filters(settings, source)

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
    limitations=wording.LIMITATIONS,
)
