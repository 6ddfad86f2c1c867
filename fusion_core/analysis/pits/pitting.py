"""From a result to its pits: filter, level, detect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.parameters import Size
from fusion_core.analysis.pits.corrections import ADD, MERGE, SPLIT, Corrector, merge
from fusion_core.analysis.pits.dark_spots import DarkSpot, count_blind_spots, find_dark_spots
from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.evaluation import TYPED
from fusion_core.analysis.pits.hollows import (
    Hollow,
    Pit,
    PitCriteria,
    as_pits,
    find_hollows,
    is_pit,
    numbered,
)
from fusion_core.analysis.pits.outlines import painted
from fusion_core.analysis.strokes import Stroke
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.form import Form
from fusion_core.analysis.topography.levelling import find_form
from fusion_core.analysis.topography.settings import LEVELLING
from fusion_core.model.parameters import Settings, settle
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.raster import Raster
from fusion_core.model.result import Result
from fusion_core.model.units import Units

DETECTION = (
    *LEVELLING,
    Size(
        "threshold_um", 0.0, "A pit is at least this deep", title="Depth threshold", is_height=True
    ),
    Size("min_diameter_um", 0.0, "Narrower pits are left out", title="Smallest diameter"),
    Size(
        "outline_depth_um",
        0.0,
        "The outline runs this far below the surface; deeper parts pits that touch",
        title="Outline depth",
        is_height=True,
        expert=True,
    ),
)
PARAMETERS = (*DETECTION, ADD, SPLIT, MERGE, *TYPED)


@dataclass(frozen=True, eq=False)
class Detection:
    """What is found without the user's corrections."""

    depths: DepthMap
    criteria: PitCriteria
    hollows: tuple[Hollow, ...] | None  # none is looked for without a level


@dataclass(frozen=True, eq=False)
class Pitting:
    """Sizes are in µm, or in pixels and frames while the result is uncalibrated."""

    form: Form
    criteria: PitCriteria
    height: np.ndarray | Raster  # filtered, and measured from the form; NaN where unmeasured
    area: float  # of the specimen in the field
    blind_spots: int
    pits: tuple[Pit, ...] = ()  # deepest first
    dark_spots: tuple[DarkSpot, ...] = ()
    idle_strokes: tuple[str, ...] = ()  # the setting of each that changed nothing
    oversized: int = 0  # pits of a large mosaic, of which only a part could be measured


class Outlined(NamedTuple):
    pits: list[Pit]  # not yet merged or numbered
    spots: list[DarkSpot]
    blind: np.ndarray  # unmeasured, and no part of a hollow or a spot
    idle: list[str]


def measure(
    result: Result, settings: Mapping[str, object] | None = None, progress: Progress = silent
) -> Pitting:
    """Level and find the pits. Raises `NoFlatSurface` rather than guess at the level."""
    chosen = settle(PARAMETERS, settings or {})
    return corrected(detect(result, chosen, progress), chosen)


def detect(result: Result, settings: Settings, progress: Progress) -> Detection:
    """It reads the settings of DETECTION."""
    progress(0, "Filtering heights")
    heights = FilteredHeights.of(result)
    form = find_form(result, heights, settings, part(progress, 0.2, 0.7))
    return detect_below(form, result, heights, settings, part(progress, 0.7, 1))


def criteria_for(form: Form, result: Result, settings: Settings) -> PitCriteria:
    given = PitCriteria(
        settings["threshold_um"], settings["outline_depth_um"], settings["min_diameter_um"]
    )
    scale = result.calibration
    return given.completed(form, abs(scale.rise_per_step), Units.of(scale).pixel)


def detect_below(
    form: Form, result: Result, heights: FilteredHeights, settings: Settings, progress: Progress
) -> Detection:
    depths, criteria = DepthMap.of(result, heights, form), criteria_for(form, result, settings)
    if settings["level"] == "none":
        return Detection(depths, criteria, None)
    hollows = find_hollows(depths, criteria, not settings["outline_depth_um"], progress)
    return Detection(depths, criteria, tuple(hollows))


def corrected(detection: Detection, settings: Settings) -> Pitting:
    """With the pits that the user has added, split and merged, in that order."""
    depths, criteria = detection.depths, detection.criteria
    found = outlined(detection, settings[ADD.name], settings[SPLIT.name])
    pits, idle = merge(found.pits, settings[MERGE.name])
    return Pitting(
        depths.form,
        criteria,
        np.where(depths.measured, -depths.depth, np.float32(np.nan)),
        depths.area,
        count_blind_spots(found.blind, criteria.min_diameter / depths.pixel),
        numbered(pits),
        tuple(found.spots),
        () if detection.hollows is None else (*found.idle, *idle),
    )


def outlined(detection: Detection, added: Sequence[Stroke], cuts: Sequence[Stroke]) -> Outlined:
    depths, criteria, hollows = detection.depths, detection.criteria, detection.hollows
    if hollows is None:
        return Outlined([], [], depths.blind, [])
    corrector, shape = Corrector(depths), depths.depth.shape
    deep = [hollow for hollow in hollows if is_pit(hollow, criteria.threshold)]
    deep = corrector.split(corrector.add(deep, added), cuts)
    taken = painted((hollow.outline for hollow in (*hollows, *deep)), shape)
    spots = find_dark_spots(depths, taken, criteria.min_diameter / depths.pixel)
    taken |= painted((spot.outline for spot in spots), shape)
    return Outlined(as_pits(depths, deep), spots, depths.blind & ~taken, corrector.idle)
