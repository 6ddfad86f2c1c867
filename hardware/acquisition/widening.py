"""A tile's Z range: within what the axis allows, and wider where the surface lies beyond it."""

from hardware.acquisition.autofocus import Surface
from hardware.acquisition.plan import MOST_FRAMES, ZPlan
from hardware.axis import Axis
from hardware.errors import Refused

# How often to widen on a mere suspicion, which a blank field or a black stain raises too.
BLANK_SEARCHES, HOLLOW_SEARCHES = 1, 2


def first_plan(axis: Axis, top_um: float, bottom_um: float, step_um: float) -> ZPlan:
    """As much of this range as the axis allows."""
    low, high = axis.automatic_range()
    if top_um < low or bottom_um > high:
        raise Refused(
            f"The surface is expected between Z = {bottom_um:.0f} and {top_um:.0f} µm here, where "
            "the travel limits or a higher part of the specimen do not let the objective go."
        )
    grid_um = axis.stage.resolution_um
    top_um = min(top_um, high - grid_um)
    bottom_um = max(bottom_um, low + grid_um, top_um - (MOST_FRAMES - 2) * step_um)
    return ZPlan(top_um, bottom_um, step_um).for_motor(grid_um)


def widened(axis: Axis, plan: ZPlan, seen: Surface, has_hollow: bool, tries: int) -> ZPlan | None:
    """Longer by its own length at each end that cut the surface off; None if it is to stay."""
    is_lost = not (seen.focus_um.size or seen.above or seen.below) and tries <= BLANK_SEARCHES
    may_be_deep = has_hollow and tries <= HOLLOW_SEARCHES
    span_um = plan.top_um - plan.bottom_um
    top_um = plan.top_um + (span_um if seen.above or is_lost else 0)
    bottom_um = plan.bottom_um - (span_um if seen.below or is_lost or may_be_deep else 0)
    wider = first_plan(axis, top_um, bottom_um, plan.step_um)
    return wider if len(wider) > len(plan) else None
