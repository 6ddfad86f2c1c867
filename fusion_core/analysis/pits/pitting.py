"""From a result to its pits: filter, level, detect."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.parameters import Size
from fusion_core.analysis.pits.corrections import ADD, MERGE, SPLIT, Corrector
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
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.form import Form
from fusion_core.analysis.topography.levelling import find_form
from fusion_core.analysis.topography.settings import LEVELLING
from fusion_core.model.parameters import Settings, settle
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.result import Result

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
    height: np.ndarray  # filtered, and measured from the form; NaN where unmeasured
    area: float  # of the specimen in the field
    blind_spots: int
    pits: tuple[Pit, ...] = ()  # deepest first
    dark_spots: tuple[DarkSpot, ...] = ()
    idle_strokes: tuple[str, ...] = ()  # the setting of each that changed nothing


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
    depths = DepthMap.of(result, heights, form)
    given = PitCriteria(
        settings["threshold_um"], settings["outline_depth_um"], settings["min_diameter_um"]
    )
    criteria = given.completed(form, depths.step, depths.pixel)
    if settings["level"] == "none":
        return Detection(depths, criteria, None)
    hollows = find_hollows(depths, criteria, not given.outline_depth, part(progress, 0.7, 1))
    return Detection(depths, criteria, tuple(hollows))


def corrected(detection: Detection, settings: Settings) -> Pitting:
    """With the pits that the user has added, split and merged, in that order."""
    depths, criteria, hollows = detection.depths, detection.criteria, detection.hollows
    least_px = criteria.min_diameter / depths.pixel
    height = np.where(depths.measured, -depths.depth, np.float32(np.nan))
    if hollows is None:
        blind_spots = count_blind_spots(~depths.measured, least_px)
        return Pitting(depths.form, criteria, height, depths.area, blind_spots)
    corrector = Corrector(depths)
    deep = [hollow for hollow in hollows if is_pit(hollow, criteria.threshold)]
    deep = corrector.split(corrector.add(deep, settings[ADD.name]), settings[SPLIT.name])
    pits = numbered(corrector.merge(as_pits(depths, deep), settings[MERGE.name]))
    taken = painted((hollow.outline for hollow in (*hollows, *deep)), height.shape)
    spots = tuple(find_dark_spots(depths, taken, least_px))
    taken |= painted((spot.outline for spot in spots), height.shape)
    blind_spots = count_blind_spots(~depths.measured & ~taken, least_px)
    idle = tuple(corrector.idle)
    return Pitting(depths.form, criteria, height, depths.area, blind_spots, pits, spots, idle)
