"""What each check asks of the person at the station."""

from typing import NamedTuple

from fusion_core.model.checks import Quantity


class Guide(NamedTuple):
    title: str
    needs: str
    certified: str  # the title of the certificate's value
    first: str  # what to do before the first capture
    further: str  # and before each later one
    advised: int  # captures


_FLAT = "a clean flat with a fine, matte texture; a mirror has nothing to focus on"
_SET_UP = "On the Capture page, focus by hand, then set top, bottom and the Z step that you use."
_LAY_FLAT = f"Lay the flat under the objective. {_SET_UP}"
_TOUCH_NOTHING = "Touch nothing, so that the same place is captured again."

GUIDES = {
    Quantity.NOISE: Guide(
        "Noise, on a flat",
        f"Repeats at one place show how much a height scatters. You need {_FLAT}.",
        "Certified flatness",
        _LAY_FLAT,
        _TOUCH_NOTHING,
        3,
    ),
    Quantity.FLATNESS: Guide(
        "Flatness, on a flat",
        f"The mean of several places shows how the station bends a plane. You need {_FLAT}.",
        "Certified flatness",
        _LAY_FLAT,
        "Slide the flat by more than a field, and see that it is still within top and bottom.",
        10,
    ),
    Quantity.Z_SCALE: Guide(
        "Z scale, on a certified step",
        "Repeats on a step of known height correct the stage's travel. You need a certified step "
        "or groove with a matte finish, about as high as what you measure.",
        "Certified height",
        f"Lay the step under the objective, with both levels in view. {_SET_UP} "
        "Leave five Z steps to spare at each end.",
        _TOUCH_NOTHING,
        3,
    ),
}
SIMULATED = "The simulator lays its own standard in place and sets the range."
