"""From a result to its pits: filter, level, detect."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fusion_core.analysis.parameters import Size
from fusion_core.analysis.pits.detect import Pit, PitCriteria, count_blind_spots, find_pits
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.form import Form
from fusion_core.analysis.topography.levelling import find_form
from fusion_core.analysis.topography.settings import LEVELLING
from fusion_core.model.parameters import settle
from fusion_core.model.progress import Progress, part, silent
from fusion_core.model.result import Result
from fusion_core.model.units import Units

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
    blind_spots: int


def measure(
    result: Result, settings: Mapping[str, object] | None = None, progress: Progress = silent
) -> Pitting:
    """Level and find the pits. Raises `NoFlatSurface` rather than guess at the level."""
    chosen = settle(PARAMETERS, settings or {})
    pixel = Units.of(result.calibration).pixel
    progress(0, "Filtering heights")
    heights = FilteredHeights.of(result)
    form = find_form(result, heights, chosen, part(progress, 0.2, 0.7))
    level = form.heights(result.height.shape)
    given = PitCriteria(
        chosen["threshold_um"], chosen["outline_depth_um"], chosen["min_diameter_um"]
    )
    criteria = given.completed(form, heights.step, pixel)
    pits: tuple[Pit, ...] = ()
    if chosen["level"] != "none":
        pits = find_pits(heights, level - heights.filled, criteria, pixel, part(progress, 0.7, 1))
    blind_spots = count_blind_spots(heights, pits, criteria.min_diameter / pixel)
    return Pitting(form, criteria, heights.height - level, pits, blind_spots)
