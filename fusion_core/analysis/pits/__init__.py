"""Corrosion pits: their outlines, depths and volumes. See docs/pits.md."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import NOT_GIVEN, Findings
from fusion_core.analysis.geometry import Line
from fusion_core.analysis.pits.blocks import Blocks
from fusion_core.analysis.pits.charts import charts
from fusion_core.analysis.pits.corrections import ADD, MARKS, MERGE, SPLIT
from fusion_core.analysis.pits.evaluation import TYPED, Evaluation
from fusion_core.analysis.pits.hollows import Pit
from fusion_core.analysis.pits.pitting import DETECTION, PARAMETERS, Pitting, corrected, detect
from fusion_core.analysis.pits.tables import pit_table, spot_table
from fusion_core.analysis.topography.filtering import MEDIAN_PX
from fusion_core.analysis.topography.levelling import NoFlatSurface
from fusion_core.analysis.topography.profile_placing import line_through
from fusion_core.analysis.topography.settings import describe_form, reference_area, refused
from fusion_core.model.notes import Note
from fusion_core.model.parameters import Parameter, Settings, settle
from fusion_core.model.units import figure

NOTABLE_RAISED_SHARE = 0.02  # a judgement: a few specks of dust need no caution
NOT_LEVELLED = "Not levelled, so no pit was looked for"
IDLE_ADVICE = {
    ADD.name: "Draw inside the picture.",
    SPLIT.name: "A line must run from rim to rim.",
    MERGE.name: "A line must pass through two pits.",
}
PROCESSING = {
    "Height filter": f"Median of {MEDIAN_PX} × {MEDIAN_PX} pixels; gaps bridged in volumes"
}


def run(task: Task) -> Findings:
    if task.settings["level"] == "none":
        return _unlevelled(task, f"{NOT_LEVELLED}.")
    try:
        pitting = _pitting(task, task.settings)
    except NoFlatSurface as error:
        return refused(_unlevelled(task), str(error), task.settings["level"])
    units, criteria, shape = task.field.units, pitting.criteria, task.field.shape
    counted = [pit for pit in pitting.pits if not task.is_struck(pit.deepest)]
    spots = [spot for spot in pitting.dark_spots if not task.is_struck(spot.outline.middle)]
    doubtful = sum(not spot.is_flat for spot in spots)
    tables = [pit_table(pitting.pits, task)]
    if pitting.dark_spots:
        tables.append(spot_table(pitting.dark_spots, task))
    unknown = doubtful + pitting.blind_spots + pitting.oversized
    evaluation = Evaluation(counted, len(spots), unknown, pitting.area, units, task.settings)
    return Findings(
        figures=evaluation.figures,
        charts=charts(evaluation),
        tables=tables,
        cautions=_cautions(pitting, counted, doubtful) + _by_hand(pitting, counted),
        used={
            "level": describe_form(pitting.form, task.settings["level"], shape, units),
            "threshold_um": f"{figure(criteria.threshold)} {units.height}",
            "outline_depth_um": f"{figure(criteria.outline_depth)} {units.height}",
            "min_diameter_um": f"{figure(criteria.min_diameter)} {units.length}",
            **_not_given(task.settings),
        },
        processing=PROCESSING,
        height=pitting.height,
        area=reference_area(pitting.form),
        profile_line=_deepest_line(counted, shape[1]),
    )


def _pitting(task: Task, settings: Settings) -> Pitting:
    """Both stages are kept, so that a stroke, a strike or a typed figure needs no new levelling."""
    result = task.field.result
    assert result

    def values(parameters: Sequence[Parameter]) -> tuple[object, ...]:
        return tuple(settings[parameter.name] for parameter in parameters)

    inputs = result, values(DETECTION)
    strokes, progress = values((ADD, SPLIT, MERGE)), task.progress
    if result.is_large:
        blocks = task.memo.get("detection", inputs, lambda: Blocks(result, settings, progress))
        return task.memo.get(
            "pitting", (blocks, strokes), lambda: blocks.pitting(settings, progress)
        )
    detection = task.memo.get("detection", inputs, lambda: detect(result, settings, progress))
    return task.memo.get("pitting", (detection, strokes), lambda: corrected(detection, settings))


def _unlevelled(task: Task, reason: str = "") -> Findings:
    """Without a level there is no depth, and an empty table would say that there are no pits."""
    pitting = _pitting(task, task.settings | {"level": "none"})
    nothing = Evaluation([], 0, 0, pitting.area, task.field.units, settle(TYPED, {}))
    return Findings(
        figures=[
            replace(each, value=None, reason=reason) for each in nothing.figures if not each.group
        ],
        cautions=_cautions(pitting, [], 0),
        used={"level": NOT_LEVELLED, **_not_given(task.settings)},
        processing=PROCESSING,
        height=pitting.height,
    )


def _not_given(settings: Settings) -> dict[str, str]:
    return {parameter.name: NOT_GIVEN for parameter in TYPED if not settings[parameter.name]}


def _by_hand(pitting: Pitting, counted: Sequence[Pit]) -> list[Note]:
    """A reader must learn of it beside the figures, and not only in the table."""
    numbers = {mark: [pit.id for pit in counted if mark in pit.marks] for mark in MARKS}
    numbers["struck_out"] = [pit.id for pit in pitting.pits if pit not in counted]
    done = [
        f"No. {', '.join(map(str, ids))} {mark.replace('_', ' ')}"
        for mark, ids in numbers.items()
        if ids
    ]
    notes = [Note(f"Corrected by hand: {'; '.join(done)}.", "by_hand", numbers)] if done else []
    for name, count in Counter(pitting.idle_strokes).items():
        sentence = f"Strokes to {name} pits that changed nothing: {count}. {IDLE_ADVICE[name]}"
        notes.append(Note(sentence, "idle_strokes", {"setting": name, "count": count}))
    return notes


def _cautions(pitting: Pitting, pits: Sequence[Pit], doubtful: int) -> list[Note]:
    cautions = []
    if any(pit.flags for pit in pits):
        sentence = "≥ marks a lower bound: part of a flagged pit was not seen."
        cautions.append(Note(sentence, "lower_bound"))
    if doubtful:
        sentence = (
            f"Dark spots without sure heights may be deep pits: {doubtful}. Capture deeper or "
            "with more light, or strike out those that are flat."
        )
        cautions.append(Note(sentence, "dark_spots", {"count": doubtful}))
    if count := pitting.blind_spots:
        sentence = f"Unmeasured patches large enough to hide a pit: {count}."
        cautions.append(Note(sentence, "blind_spots", {"count": count}))
    if count := pitting.oversized:
        sentence = (
            f"Pits too wide to measure in one piece: {count}. The deepest part stands for each, "
            "as a lower bound. Measure them with an objective of lower power."
        )
        cautions.append(Note(sentence, "oversized_pits", {"count": count}))
    if (share := pitting.form.raised) > NOTABLE_RAISED_SHARE:
        sentence = f"{share:.0%} of the field lies above the level."
        cautions.append(Note(sentence, "above_level", {"share": share}))
    return cautions


def _deepest_line(pits: Sequence[Pit], columns: int) -> Line | None:
    return line_through(pits[0].deepest, pits[0].outline.loops, columns) if pits else None


ANALYSIS = Analysis(
    "Pits",
    "Levels the heights, finds the pits, and measures their depths and volumes.",
    PARAMETERS,
    run,
    needs_heights=True,
    needs_scale=True,
    takes_large=True,
    limitations=(
        "Heights come from optical focus, seen from above: undercuts cannot be seen, so a pit may "
        "be deeper and larger than stated."
    ),
)
