"""What the user can set, and the cut-offs that are chosen for them."""

import math

from fusion_core.analysis.parameters import Cutoff, Pixels
from fusion_core.analysis.roughness.filters import SHORTEST_WAVE_POINTS, Filters
from fusion_core.analysis.roughness.profiles import USUAL_SECTIONS
from fusion_core.analysis.roughness.source import Source
from fusion_core.errors import InputError
from fusion_core.model.parameters import Parameter, Settings

FORM_DEGREES = {"none": 0, "plane": 1, "quadratic": 2, "cubic": 3, "quartic": 4}
PARAMETERS = (
    Parameter(
        "over",
        "area",
        "Evaluate the whole area, a box, or the profile along a line",
        choices=("area", "line", "box"),
        choice_titles=("The whole area", "A line", "A box"),
        title="Evaluate",
    ),
    Pixels("line", (), "The two ends of the profile", count=2, only_with=("over", "line")),
    Pixels("corners", (), "Two opposite corners of the box", count=2, only_with=("over", "box")),
    Parameter(
        "form",
        "plane",
        "The form that is fitted and removed; on a profile, a plane is a straight line",
        choices=tuple(FORM_DEGREES),
        choice_titles=tuple(map(str.capitalize, FORM_DEGREES)),
    ),
    Cutoff("s_filter_um", None, "Shorter waves are removed", title="S filter"),
    Cutoff("l_filter_um", None, "Longer waves are removed", title="L filter"),
)

_SERIES = (2.5, 8)  # times a power of ten: the cut-offs that drawings and instruments use
_POINTS_PER_S_CUTOFF = 3  # the customary sampling of optical data
_USUAL_RATIO = 320  # of the L cut-off to the S cut-off, as in 800 and 2.5 µm
_ROUNDING_POINTS = 1e-3  # by which a rounded spacing may miss a whole number of them
_LEAST_RATIO = 3  # a narrower band passes under 80 % of any wave


def choose_filters(settings: Settings, source: Source) -> Filters:
    """Automatic cut-offs depend on the grid alone, so that like fields get the same ones."""
    s_cutoff, l_cutoff = settings["s_filter_um"], settings["l_filter_um"]
    side, spacing = source.surface.shorter_side, source.surface.coarser_spacing
    unit = source.units.length
    longest = max(each for each in _series_near(side) if each <= side / USUAL_SECTIONS)
    if s_cutoff is None:
        finest = max(_POINTS_PER_S_CUTOFF * spacing, source.resolution, longest / _USUAL_RATIO)
        s_cutoff = min(each for each in _series_near(finest) if each >= finest)
    if l_cutoff is None:
        l_cutoff = longest if longest >= _LEAST_RATIO * max(s_cutoff, spacing) else 0.0
    if l_cutoff and l_cutoff <= (least := max(s_cutoff, SHORTEST_WAVE_POINTS * spacing)):
        raise InputError(
            f"An L filter of {l_cutoff:g} {unit} would leave nothing: it must be longer than "
            f"the S filter and than two points, which is {least:g} {unit}."
        )
    if s_cutoff > side / _LEAST_RATIO:
        raise InputError(
            f"An S filter of {s_cutoff:g} {unit} is too long for a field of {side:.4g} {unit}; "
            "set a shorter one, or measure a larger field."
        )
    if source.result.imported and source.surface.is_profile and s_cutoff >= spacing:
        # A whole number of points, as NIST's reference software takes it.
        s_cutoff = spacing * math.floor(s_cutoff / spacing + _ROUNDING_POINTS)
    return Filters(FORM_DEGREES[settings["form"]], s_cutoff, l_cutoff)


def _series_near(length: float) -> list[float]:
    power = math.floor(math.log10(length))
    return [float(f"{each}e{power + shift}") for shift in (-2, -1, 0, 1) for each in _SERIES]
