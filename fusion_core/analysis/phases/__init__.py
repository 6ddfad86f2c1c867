"""Phases and porosity on a polished section. See docs/phases.md."""

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import Area, Findings
from fusion_core.analysis.phases import figures
from fusion_core.analysis.phases.matching import matched
from fusion_core.analysis.phases.rules import rule_for
from fusion_core.analysis.phases.settings import PARAMETERS, Unsuitable, painted_count
from fusion_core.analysis.phases.source import Source
from fusion_core.analysis.phases.tally import least_diameter_px, tally_of
from fusion_core.model.units import figure

LIMITATIONS = (
    "The fractions are those of this field's area, from a count of all its pixels. Their ± is that "
    "of dividing the picture; it leaves out how fields differ, and what polishing and etching add."
)
LINES = "Much of phase 1 is thin lines. If they are scratches, strike out their rows."


def run(task: Task) -> Findings:
    from threadpoolctl import threadpool_limits

    try:
        with threadpool_limits(1, "blas"):  # on small matrices, more threads only wait
            return _findings(task)
    except Unsuitable as unsuitable:
        return Findings(refusal=str(unsuitable), wanted=unsuitable.wanted)


def _findings(task: Task) -> Findings:
    field, units = task.field, task.field.units
    source = task.memo.get("source", field.result or field, lambda: Source.of(field))
    rule = rule_for(task, source)
    by_hand = range(len(rule.titles), painted_count(task.settings))
    titles = [*rule.titles, *(f"Phase {number + 1}" for number in by_hand)]
    found = tally_of(task, source, rule.divider, len(titles))
    used = {"min_diameter_um": f"{figure(least_diameter_px(task) * units.pixel)} {units.length}"}
    return Findings(
        figures=[
            *figures.fractions(found, titles),
            *figures.particle_figures(found, units),
            *figures.level_figures(found, rule.grey_levels),
        ],
        tables=[figures.particle_table(found, task)],
        charts=figures.size_charts(found, units),
        area=Area("Phases", found.map, titles),
        cautions=[*rule.cautions, *[LINES] * found.has_lines],
        used=used,
        processing={"Phases": f"{len(rule.titles)}, {rule.method}; shading corrected"},
    )


ANALYSIS = Analysis(
    "Phases and porosity",
    "Measures the area fraction of each phase, and the size and shape of its particles.",
    PARAMETERS,
    run,
    takes_large=True,
    matched=matched,
    limitations=LIMITATIONS,
)
