"""Corrosion pits: their outlines, depths and volumes. See docs/pits.md."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from fusion_core.analysis.contract import Analysis, Field, Task
from fusion_core.analysis.findings import Figure, Findings
from fusion_core.analysis.geometry import Line
from fusion_core.analysis.pits.detect import Pit
from fusion_core.analysis.pits.pitting import PARAMETERS, Pitting, measure
from fusion_core.analysis.pits.tables import pit_table, spot_table
from fusion_core.analysis.topography.filtering import MEDIAN_PX
from fusion_core.analysis.topography.levelling import NoFlatSurface
from fusion_core.analysis.topography.settings import describe_form, reference_area, refused
from fusion_core.model.notes import Note
from fusion_core.model.parameters import Settings
from fusion_core.model.units import figure

NOTABLE_RAISED_SHARE = 0.02  # a judgement: a few specks of dust need no caution
PROCESSING = {
    "Height filter": f"Median of {MEDIAN_PX} × {MEDIAN_PX} pixels; gaps bridged in volumes"
}


def run(task: Task) -> Findings:
    if task.settings["level"] == "none":
        return _unlevelled(task)
    try:
        pitting = _pitting(task, task.settings)
    except NoFlatSurface as error:
        return refused(_unlevelled(task), str(error), task.settings["level"])
    units, criteria, shape = task.field.units, pitting.criteria, pitting.height.shape
    counted = [pit for pit in pitting.pits if not task.is_struck(pit.deepest)]
    spots = [spot for spot in pitting.dark_spots if not task.is_struck(spot.outline.middle)]
    doubtful = sum(not spot.is_flat for spot in spots)
    tables = [pit_table(pitting.pits, task)]
    if pitting.dark_spots:
        tables.append(spot_table(pitting.dark_spots, task))
    return Findings(
        figures=_figures(counted, len(spots), bool(doubtful or pitting.blind_spots), task.field),
        tables=tables,
        cautions=_cautions(pitting, counted, doubtful),
        used={
            "level": describe_form(pitting.form, task.settings["level"], shape, units),
            "threshold_um": f"{figure(criteria.threshold)} {units.height}",
            "outline_depth_um": f"{figure(criteria.outline_depth)} {units.height}",
            "min_diameter_um": f"{figure(criteria.min_diameter)} {units.length}",
        },
        processing=PROCESSING,
        height=pitting.height,
        area=reference_area(pitting.form),
        profile_line=_line_through(counted[0], shape) if counted else None,
    )


def _pitting(task: Task, settings: Settings) -> Pitting:
    """Kept, so that striking a pit out needs no new levelling."""
    result = task.field.result
    assert result
    inputs = result, tuple(settings.items())
    return task.memo.get("pitting", inputs, lambda: measure(result, settings, task.progress))


def _unlevelled(task: Task) -> Findings:
    """Without a level there is no depth, and an empty table would say that there are no pits."""
    pitting = _pitting(task, task.settings | {"level": "none"})
    return Findings(
        figures=[replace(each, value=None) for each in _figures([], 0, False, task.field)],
        cautions=_cautions(pitting, [], 0),
        used={"level": "Not levelled, so no pit was looked for"},
        processing=PROCESSING,
        height=pitting.height,
    )


def _figures(pits: Sequence[Pit], spots: int, may_be_more: bool, field: Field) -> list[Figure]:
    """`may_be_more` where a pit could hide in what was not measured."""
    units, depths = field.units, [pit.depth for pit in pits]
    lower_bound = any(pit.flags for pit in pits)  # any flagged pit may be the deepest

    def mean_depth(name: str, title: str, chosen: list[float]) -> Figure:
        mean = statistics.fmean(chosen) if chosen else None
        return Figure(name, title, mean, units.height, lower_bound)

    deepest = max(depths, default=None)
    rows, columns = field.image.shape[:2]
    million_units = rows * columns * units.pixel**2 / 1e6
    per_million = "/mm²" if field.calibration.pixel_um else "/Mpx"
    return [
        Figure("deepest_um", "Deepest", deepest, units.height, lower_bound or may_be_more),
        mean_depth("ten_deepest_um", "Ten deepest, mean", depths[:10]),
        mean_depth("mean_depth_um", "Mean depth", depths),
        Figure("count", "Pits", len(pits), lower_bound=may_be_more),
        Figure("density_per_mm2", "Density", len(pits) / million_units, per_million, may_be_more),
        Figure("dark_spot_count", "Dark spots", spots),
    ]


def _cautions(pitting: Pitting, pits: Sequence[Pit], doubtful: int) -> list[Note]:
    cautions = []
    if any(pit.flags for pit in pits):
        sentence = "≥ marks a lower bound: part of a flagged pit was not seen."
        cautions.append(Note(sentence, "lower_bound"))
    if doubtful:
        sentence = (
            f"Dark spots that have no heights, and may be deep pits: {doubtful}. Capture deeper or "
            "with more light, or strike out those that are flat."
        )
        cautions.append(Note(sentence, "dark_spots", {"count": doubtful}))
    if count := pitting.blind_spots:
        sentence = f"Unmeasured patches large enough to hide a pit: {count}."
        cautions.append(Note(sentence, "blind_spots", {"count": count}))
    if (share := pitting.form.raised) > NOTABLE_RAISED_SHARE:
        sentence = f"{share:.0%} of the field lies above the level."
        cautions.append(Note(sentence, "above_level", {"share": share}))
    return cautions


def _line_through(pit: Pit, shape: Sequence[int]) -> Line:
    """Across its deepest point, with half its width to spare on each side."""
    region = pit.outline.region
    span = region.grown(region.shape[1] // 2, shape)
    return (pit.deepest[0], span.left), (pit.deepest[0], span.right - 1)


ANALYSIS = Analysis(
    "Pits",
    "Levels the heights, finds the pits, and measures their depths and volumes.",
    PARAMETERS,
    run,
    needs_heights=True,
    needs_scale=True,
    limitations=(
        "Heights come from optical focus, seen from above: undercuts cannot be seen, so a pit may "
        "be deeper and larger than stated."
    ),
)
