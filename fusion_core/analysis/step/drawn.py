"""The step between two areas that the user has drawn."""

import numpy as np

from fusion_core.analysis.step.areas import MIN_AREA_PX
from fusion_core.analysis.step.fitting import ParallelPlanes
from fusion_core.analysis.step.grid import Grid
from fusion_core.analysis.step.steps import MIN_SEEN_SHARE, Kind, Step, Steps, is_even
from fusion_core.errors import InputError

MIN_DRAWN_PX = MIN_AREA_PX // 4  # a person may know better, down to one independent height
UNEVEN_STEPS = 0.25  # of a Z step; this much is allowed however small the difference is


class UnusableArea(InputError):
    """The user must draw again."""


def drawn_step(grid: Grid, reference: np.ndarray, area: np.ndarray) -> Steps:
    """The masks are the grid's."""
    if (reference & area).any():
        raise UnusableArea("The two areas overlap. Draw them apart, one on each level.")
    masks = _measured(grid, reference, "reference"), _measured(grid, area, "compared area")
    planes = ParallelPlanes.through(grid, masks)
    difference = planes.difference(*masks)
    if not is_even(difference) and difference.unevenness > UNEVEN_STEPS * grid.step:
        raise UnusableArea(
            "The two areas are not flat and parallel. Draw each on one level, clear of its edges."
        )
    kind = Kind.ABOVE if difference.rise > 0 else Kind.BELOW
    return Steps([Step(kind, difference, None)], planes.tilt)


def _measured(grid: Grid, drawn: np.ndarray, name: str) -> np.ndarray:
    if drawn.sum() * grid.stride_px**2 < MIN_DRAWN_PX:
        raise UnusableArea(f"The {name} must cover at least {MIN_DRAWN_PX} pixels of the picture.")
    if grid.measured[drawn].mean() >= MIN_SEEN_SHARE:
        return drawn & grid.measured
    if grid.beyond[drawn & ~grid.measured].any():
        raise UnusableArea(
            f"The {name} lies beyond the captured range. Capture again with a longer range."
        )
    raise UnusableArea(f"Most of the {name} has no height. Draw it where there is detail.")
