"""How the user chooses the level, and how it is described, for any analysis of heights."""

from collections.abc import Sequence

from fusion_core.analysis.parameters import Pixels
from fusion_core.analysis.topography.form import CURVED, PLANE, ROUNDED, WARPED, Form
from fusion_core.model.parameters import Parameter
from fusion_core.model.units import Units, figure

LEVELS = {
    "auto": "Automatic",
    "plane": "Plane",
    "curved": "Curved, as on a tube",
    "points": "By three points…",
    "none": "Not levelled",
}
FORM_TITLES = {PLANE: "Plane", CURVED: "Curved form", ROUNDED: "Round form", WARPED: "Warped form"}
LEVEL = Parameter(
    "level",
    "auto",
    "The shape of the undamaged surface, from which heights count",
    choices=tuple(LEVELS),
    choice_titles=tuple(LEVELS.values()),
)
POINTS = Pixels(
    "points",
    (),
    "Three points on the undamaged surface, far apart",
    title="Levelling points",
    count=3,
    only_with=("level", "points"),
)
LEVELLING = (LEVEL, POINTS)  # an analysis that levels lists these, and `find_form` reads them


def describe_form(form: Form, level: str, shape: Sequence[int], units: Units) -> str:
    kind = FORM_TITLES[len(form.coefficients)]
    how = "through three points" if level == "points" else "found automatically"
    parts = [f"{kind} {how}", f"{form.support:.0%} of the field lies on it"]
    if units.length == units.height:
        parts.append(f"tilt {form.tilt_degrees(shape, units.pixel):.1f}°")
    parts.append(f"scatter about it {figure(form.residual_sigma)} {units.height}")
    return "; ".join(parts)
