"""What was done to the heights, and what a reader must know, in words."""

import numpy as np

from fusion_core.analysis.roughness.filters import SHORTEST_WAVE_POINTS, Filters
from fusion_core.analysis.roughness.profiles import USUAL_SECTIONS, sections_of
from fusion_core.analysis.roughness.source import Source

LIMITATIONS = (
    "Roughness depends on the cut-offs, so compare only figures that share them. The filters are "
    "Gaussian. An uncertainty is for 95 %, and holds for this field, not for the whole specimen."
)
NOTABLE_GAP_SHARE = 0.02  # the edges of a few pits leave less


def settings_used(source: Source, filters: Filters) -> dict[str, str]:
    cutoffs = {"s_filter_um": filters.s_cutoff, "l_filter_um": filters.l_cutoff}
    unit = source.units.length
    used = {name: f"{each:g} {unit}" if each else "off" for name, each in cutoffs.items()}
    if source.surface.is_profile and not source.line:
        used["over"] = "The imported profile"
    return used


def processing(source: Source, filters: Filters, left_out: int) -> dict[str, str]:
    surface, unit = source.surface, source.units.length
    (rows, columns), (down, across) = surface.height.shape, surface.spacing
    facts = {"Points": f"{columns} × {rows}, {across:.5g} × {down:.5g} {unit} apart"}
    if surface.is_profile:
        sections = sections_of(surface, source.remaining(filters))
        facts["Points"] = f"{columns}, {across:.5g} {unit} apart"
        facts["Sections"] = (
            f"{sections.number} of {sections.length * across:.4g} {unit}, "
            f"after {sections.run_in * across:.4g} {unit} at each end"
        )
    else:
        facts["Heights shown"] = "Without the form, and filtered"
    if source.resolution:
        facts["Resolution"] = f"{source.resolution:.3g} {unit}, which counts towards the S filter"
    unmeasured = np.isnan(surface.height).sum()
    treatment = f"{left_out} left out, {unmeasured - left_out} given the nearest height"
    return facts | {"Unmeasured points": treatment if unmeasured else "none"}


def cautions(source: Source, filters: Filters) -> list[str]:
    found, unit, surface = [], source.units.length, source.surface
    if not source.resolution:
        found.append("The noise of these heights is not known, so the figures have no uncertainty.")
    if (gap_share := source.gap_share) > NOTABLE_GAP_SHARE:
        found.append(f"{gap_share:.0%} of the points are unmeasured, and left out of the figures.")
    if filters.s_cutoff < source.resolution:
        found.append(f"Waves under {source.resolution:.2g} {unit} are not resolved.")
    elif 0 < filters.s_cutoff < SHORTEST_WAVE_POINTS * min(surface.spacing):
        found.append("The S filter is shorter than two points, so it removes nothing.")
    if filters.l_cutoff > surface.shorter_side and not surface.is_profile:
        found.append(
            f"The field is only {surface.shorter_side:.4g} {unit} across, so it lacks the longest "
            "waves that the L filter would pass."
        )
    if not filters.l_cutoff:
        found.append("With no L filter, the figures include waviness.")
    elif surface.is_profile and 0 < (held := sections_of(surface, filters).number) < USUAL_SECTIONS:
        found.append(f"The profile holds {held} of the usual {USUAL_SECTIONS} sections.")
    return found
