"""From a result to its pits: filter, level, detect."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.parameters import Size
from fusion_core.analysis.pits.dark_spots import DarkSpot, count_blind_spots, find_dark_spots
from fusion_core.analysis.pits.depth_map import DepthMap
from fusion_core.analysis.pits.detect import Pit, PitCriteria, find_hollows, is_pit, numbered
from fusion_core.analysis.pits.outlines import painted
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.form import Form
from fusion_core.analysis.topography.levelling import find_form
from fusion_core.analysis.topography.settings import LEVELLING
from fusion_core.model.parameters import settle
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.result import Result

PARAMETERS = (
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


@dataclass(frozen=True, eq=False)
class Pitting:
    """Sizes are in µm, or in pixels and frames while the result is uncalibrated."""

    form: Form
    criteria: PitCriteria
    height: np.ndarray  # filtered, and measured from the form; NaN where unmeasured
    pits: tuple[Pit, ...]  # deepest first; none is looked for without a level
    dark_spots: tuple[DarkSpot, ...]
    blind_spots: int


def measure(
    result: Result, settings: Mapping[str, object] | None = None, progress: Progress = silent
) -> Pitting:
    """Level and find the pits. Raises `NoFlatSurface` rather than guess at the level."""
    chosen = settle(PARAMETERS, settings or {})
    progress(0, "Filtering heights")
    heights = FilteredHeights.of(result)
    form = find_form(result, heights, chosen, part(progress, 0.2, 0.7))
    depths = DepthMap.of(result, heights, form)
    given = PitCriteria(
        chosen["threshold_um"], chosen["outline_depth_um"], chosen["min_diameter_um"]
    )
    criteria = given.completed(form, depths.step, depths.pixel)
    least_px, levelled = criteria.min_diameter / depths.pixel, heights.height - depths.level
    if chosen["level"] == "none":
        blind_spots = count_blind_spots(~depths.measured, least_px)
        return Pitting(form, criteria, levelled, (), (), blind_spots)
    hollows = list(find_hollows(depths, criteria, not given.outline_depth, part(progress, 0.7, 1)))
    pits = numbered(depths, (each for each in hollows if is_pit(each, criteria.threshold)))
    taken = painted((each.outline for each in hollows), levelled.shape)
    spots = find_dark_spots(depths, taken, least_px)
    taken |= painted((spot.outline for spot in spots), levelled.shape)
    blind_spots = count_blind_spots(~depths.measured & ~taken, least_px)
    return Pitting(form, criteria, levelled, pits, tuple(spots), blind_spots)
