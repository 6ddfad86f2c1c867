"""How the user chooses the level, and how it is described, for any analysis of heights."""

from collections.abc import Sequence
from dataclasses import replace

from fusion_core.analysis.findings import Area, Findings
from fusion_core.analysis.parameters import Pixels, Strokes
from fusion_core.analysis.strokes import Tool
from fusion_core.analysis.topography.form import CURVED, PLANE, ROUNDED, WARPED, Form
from fusion_core.model.parameters import Parameter
from fusion_core.model.units import Units, figure

LEVELS = {
    "auto": "Automatic",
    "plane": "Plane",
    "curved": "Curved, as on a tube",
    "points": "By three points…",
    "painted": "By a painted area…",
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
REFERENCE = Strokes(
    "reference",
    (),
    "Paint the undamaged surface, in places far apart",
    title="Reference area",
    tool=Tool.BRUSH,
    only_with=("level", "painted"),
)
# An analysis that levels lists these, and `find_form` reads them.
LEVELLING = (LEVEL, POINTS, REFERENCE)
HOW_CHOSEN = {"points": "through three points", "painted": "fitted to an area painted by hand"}


def refused(unlevelled: Findings, reason: str, level: str) -> Findings:
    """What an analysis gives when `find_form` finds no level: the reason, and the next step."""
    if level == "painted":
        refusal = f"{reason} Paint the undamaged surface alone, in places far apart."
        return replace(unlevelled, refusal=refusal, wanted=REFERENCE.name)
    refusal = f"{reason} Give three points on the surface, paint it, or choose no level."
    return replace(unlevelled, refusal=refusal, wanted=POINTS.name)


def reference_area(form: Form) -> Area:
    return Area("Reference", form.reference)


def describe_form(form: Form, level: str, shape: Sequence[int], units: Units) -> str:
    kind = FORM_TITLES[len(form.coefficients)]
    how = HOW_CHOSEN.get(level, "found automatically")
    parts = [f"{kind} {how}", f"{form.support:.0%} of the field lies on it"]
    if units.length == units.height:
        parts.append(f"tilt {form.tilt_degrees(shape, units.pixel):.1f}°")
    parts.append(f"scatter about it {figure(form.residual_sigma)} {units.height}")
    return "; ".join(parts)
