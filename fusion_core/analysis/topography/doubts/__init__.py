"""The reasons why a fitted form may not be the undamaged surface. docs/levelling.md lists them.

The limits in this package are judgements, tried on random surfaces and on fused stacks. A share is
of the field, unless it says otherwise.
"""

from collections.abc import Mapping
from enum import Enum

from fusion_core.analysis.topography.doubts.above import has_large_part, has_remnants, has_rim
from fusion_core.analysis.topography.doubts.below import falls_away, stands_on_lower_ground
from fusion_core.analysis.topography.doubts.blank import may_lie_in_mirror
from fusion_core.analysis.topography.doubts.layout import Layout
from fusion_core.analysis.topography.doubts.scatter import is_uneven
from fusion_core.analysis.topography.fitting import Fit
from fusion_core.analysis.topography.samples import Samples
from fusion_core.errors import InputError

MUCH_UNSEEN = 0.4  # with more of the field out of range or blank, that is the cause to name


class NoFlatSurface(InputError):
    """The picture does not show where the reference surface is, so the user must say."""


class Doubt(Enum):
    """Each is worded for the user."""

    LITTLE_SURFACE = "Too little flat, unpitted surface is in view to level automatically."
    MIRROR = (
        "A wide area shows no detail and has no height, as on a mirror, so what was measured may "
        "be the floor of a pit. If it is, capture a field where a scratch or a mark shows the "
        "surface."
    )
    FLOOR = "The largest even area has higher ground beside it, so it may be the floor of a pit."
    REMNANTS = "The raised areas may be all that pitting has left of the surface."
    LARGE_PART = "A raised part is so large, or so dented, that it may itself be the specimen."
    FALLS_AWAY = "The ground falls away beside the largest even area, which may be a raised part."
    UNEVEN = (
        "The surface is hills and hollows all over, and the hollows may be pits. If it is only "
        "rough, say whether it is a plane or curved."
    )
    OUT_OF_RANGE = (
        "Much of the field lies beyond the captured range, and the rest does not show the "
        "undamaged surface. Capture a wider range if you can."
    )


def doubt_about(fit: Fit, shape_is_given: bool) -> Doubt | None:
    """`shape_is_given` if the user has said that the surface is a plane, or that it is curved."""
    layout = Layout(fit)
    if may_lie_in_mirror(layout):
        return Doubt.MIRROR
    if is_uneven(layout, shape_is_given):
        return Doubt.UNEVEN
    if fit.is_bowl or has_rim(layout, shape_is_given):
        return Doubt.FLOOR
    if has_remnants(layout):
        return Doubt.REMNANTS
    if has_large_part(layout, shape_is_given):
        return Doubt.LARGE_PART
    if falls_away(layout) or stands_on_lower_ground(layout):
        return Doubt.FALLS_AWAY
    return None


def main_doubt(samples: Samples, doubts: Mapping[Fit, Doubt]) -> Doubt:
    """What to tell the user, who expects the largest surface to be the level."""
    if samples.beyond.mean() > MUCH_UNSEEN:
        return Doubt.OUT_OF_RANGE
    if doubts:
        return doubts[max(doubts, key=lambda fit: fit.support)]
    return Doubt.MIRROR if samples.blank.mean() > MUCH_UNSEEN else Doubt.LITTLE_SURFACE
