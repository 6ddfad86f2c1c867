"""Vickers hardness from the indents in a picture. See docs/hardness.md."""

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import NOT_GIVEN, Findings
from fusion_core.analysis.hardness import findings
from fusion_core.analysis.hardness.blocks import indents_of
from fusion_core.analysis.hardness.corrections import ADD, CORNERS, corrected
from fusion_core.analysis.hardness.readings import LEAST_SPACING, read_indents
from fusion_core.analysis.hardness.verdict import Verdict
from fusion_core.analysis.parameters import Pixels
from fusion_core.model.parameters import Parameter

PARAMETERS = (
    Parameter(
        "load_kgf",
        0.0,
        "The test load, such as 0.3 for HV 0.3. With 0, only the diagonals are given",
        high=120,
        unit="kgf",
        title="Load",
    ),
    ADD,
    CORNERS,
    Pixels("origin", (), "Click the surface or weld line that distances count from"),
    Parameter(
        "metal",
        "steel",
        "Indents should lie 3 diagonals apart and 2.5 from the edge; in light metals, 6 and 3",
        choices=tuple(LEAST_SPACING),
        choice_titles=("Steel or copper", "Light metal, lead or tin"),
        expert=True,
    ),
)
NO_INDENT = (
    "No Vickers indent with four clear edges was found. Focus on the surface, with a diagonal of "
    "40 pixels or more; or use Set corners."
)


def run(task: Task) -> Findings:
    field = task.field
    inputs = field.result or field
    found = task.memo.get("indents", inputs, lambda: indents_of(field.raster, task.progress))
    indents, idle = corrected(found, task)
    unmeasured = [each for each in indents if each.verdict is not Verdict.MEASURED]
    shapes = [findings.unmeasured_shape(each, task) for each in unmeasured]
    omissions = [*map(findings.unmeasured_sentence, unmeasured), *idle]
    if not (readings := read_indents(indents, task)):
        return Findings(shapes=shapes, refusal=" ".join(omissions) or NO_INDENT)
    counted = [each for each in readings if not each.is_struck]
    return Findings(
        figures=findings.figures(counted, task),
        tables=[findings.indent_table(readings, task)],
        shapes=shapes,
        charts=findings.charts(counted, task),
        cautions=[*findings.cautions(counted, task), *omissions],
        used={} if task.settings["load_kgf"] else {"load_kgf": NOT_GIVEN},
        processing={"Procedure": "Vickers: diagonals between the corners where fitted edges meet"},
    )


ANALYSIS = Analysis(
    "Vickers hardness",
    "Measures both diagonals of each Vickers indent, and gives HV for the typed load.",
    PARAMETERS,
    run,
    needs_scale=True,
    takes_large=True,
    limitations=(
        "HV = 1.8544 F / d², with the load F in kgf and the mean diagonal d in mm. The ± covers "
        "reading the diagonals, but not the load, the indenter or the pixel size. An edge "
        "of the specimen is noticed only if it shows in the picture, against a darker mount."
    ),
)
