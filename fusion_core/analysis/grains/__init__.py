"""Grain size by the intercept and planimetric procedures of ASTM E112.

`survey` chooses the etch and the working size, and `parts` reads the picture at that size.
`detection` finds the grains, `corrections` applies the user's strokes, and `evaluation` counts.
"""

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import Findings
from fusion_core.analysis.grains.contrast import Etch
from fusion_core.analysis.grains.corrections import corrected
from fusion_core.analysis.grains.detection import Detection, detect
from fusion_core.analysis.grains.evaluation import Evaluation
from fusion_core.analysis.grains.figures import distribution, list_figures, outlines
from fusion_core.analysis.grains.parts import Reader
from fusion_core.analysis.grains.survey import SMALLEST_PROBE_PX, etch_and_zoom
from fusion_core.analysis.parameters import Strokes
from fusion_core.model.parameters import Parameter
from fusion_core.model.region import Region

ETCH = Parameter(
    "boundaries",
    "auto",
    "What marks a boundary: a dark line, a bright line, or a change of colour or grey level",
    choices=("auto", *(etch.value for etch in Etch)),
    choice_titles=("Automatic", "Dark lines", "Bright lines", "Colour or grey level"),
)
ADD = Strokes("add", (), "Draw along a boundary that is missing", title="Missing boundary")
REMOVE = Strokes(
    "remove",
    (),
    "Draw across a false boundary, to join the grains on its sides",
    title="False boundary",
)

ETCH_TITLES = {
    Etch.DARK: "dark lines",
    Etch.BRIGHT: "bright lines",
    Etch.COLOUR: "changes of colour or grey level",
}
ADVISED_GRAINS = 50  # in a field, by the planimetric procedure
MUCH_DOUBT = 0.15
COARSER = 1.6  # where enlarging has made scratches and specks look like tinted grains
TOO_SMALL = "The picture shows too little of a specimen. Take a larger one."


def run(task: Task) -> Findings:
    settings, units = task.settings, task.field.units
    etch, found = task.memo.get(
        "detection", (task.field, settings[ETCH.name]), lambda: _detect(task)
    )
    if not found:
        return Findings(refusal=TOO_SMALL)
    detected = found
    found = [corrected(each, settings[ADD.name], settings[REMOVE.name]) for each in detected]
    evaluation = Evaluation.of(found, etch)
    # Corrections can make a picture suitable, but not unsuitable.
    if (reason := evaluation.why_not()) and Evaluation.of(detected, etch).why_not():
        return Findings(refusal=reason)
    table, chart = distribution(evaluation, units)
    return Findings(
        figures=list_figures(evaluation, units),
        tables=[table],
        charts=[chart],
        shapes=outlines(found),
        cautions=_cautions(evaluation, found[0].part.box != Region.whole(task.field.shape)),
        used={ETCH.name: ETCH_TITLES[etch]},
        processing={"Procedure": "Intercepts on lines in four directions; planimetric count"},
    )


def _detect(task: Task) -> tuple[Etch, list[Detection]]:
    task.progress(0, "Looking for boundaries")
    chosen = task.settings[ETCH.name]
    if min(task.field.shape) < SMALLEST_PROBE_PX:
        return Etch.DARK, []
    reader = Reader(task.field)
    etch, zoom = etch_and_zoom(reader, None if chosen == "auto" else Etch(chosen))
    found = _detect_at(reader, etch, zoom, task)
    if etch is Etch.COLOUR and zoom < 1 and found and Evaluation.of(found, etch).doubt > MUCH_DOUBT:
        found = _detect_at(reader, etch, COARSER * zoom, task)
    return etch, found


def _detect_at(reader: Reader, etch: Etch, zoom: float, task: Task) -> list[Detection]:
    parts, found = reader.parts(zoom), []
    for index, part in enumerate(parts):
        task.progress((1 + index) / (1 + len(parts)), "Tracing the grains")
        found.append(detect(part, etch))
    return found


def _cautions(evaluation: Evaluation, is_sampled: bool) -> list[str]:
    cautions = []
    if evaluation.doubt > MUCH_DOUBT:
        cautions.append(
            "Many boundaries are faint or broken. Check the outlines, and correct them."
        )
    if evaluation.areas.count < ADVISED_GRAINS:
        cautions.append(
            f"The field has fewer than {ADVISED_GRAINS} grains. Take more fields, or a lower"
            " magnification."
        )
    if is_sampled:
        cautions.append(
            "The picture has more grains than are needed. Only the outlined parts are measured, and"
            " corrections count only there."
        )
    return cautions


ANALYSIS = Analysis(
    "Grain size",
    "Finds the grains of an etched section, and gives G, the mean intercept and the elongation.",
    (ETCH, ADD, REMOVE),
    run,
    needs_scale=True,
    takes_large=True,
    limitations=(
        "It follows the intercept and planimetric procedures of ASTM E112, and claims "
        "no conformity. Twins count as boundaries unless they were removed by hand, and"
        " grains of all phases count alike. The uncertainty leaves out the error of the"
        " pixel size."
    ),
)
