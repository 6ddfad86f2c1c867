"""Each parameter as a figure: its value and uncertainty, or why it has none."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fusion_core.analysis.findings import Figure
from fusion_core.analysis.roughness.catalogue import HEADLINE, Kind, entry_of, sibling_of, size_of
from fusion_core.analysis.roughness.filters import Filters
from fusion_core.analysis.roughness.source import Source
from fusion_core.analysis.roughness.uncertainty import Doubts
from fusion_core.model.notes import Note

LEAST_SIGNAL_TO_NOISE = 1.8  # in RMS; below it, a third of the measured variance may be error
MOST_UNCERTAIN_SHARE = 0.5  # of the value; a wider interval tells a reader nothing
OUT_OF_RANGE_SHARE = 0.001  # stray cells make less
_ROUNDING = 1e-6  # of the largest height, in 32 bits
_UNDEFINED = {
    "al": "The field is too small for this texture; set a shorter L filter.",
    "tr": "Along its lay, the texture stays alike across half of the field or more.",
    **dict.fromkeys(("Sm", "c"), "The profile holds no whole peak and valley; take a longer one."),
}


@dataclass(frozen=True)
class Evidence:
    """What is known of one field."""

    source: Source
    filters: Filters
    values: dict[str, float]
    doubts: Doubts | None  # None where the instrument's errors are unknown

    def figure(self, name: str) -> Figure:
        entry, reason = entry_of(name), self._reason(name)
        is_large = name in HEADLINE
        return Figure(
            name,
            name if is_large else f"{name} ({entry.title})",
            None if reason else self.values[name],
            entry.unit_in(self.source.units),
            uncertainty=self.doubts.half_widths[name] if self.doubts and not reason else None,
            reason=reason,
            group="" if is_large else entry.group,
        )

    def _reason(self, name: str) -> str:
        # Without their detail, they read up to a fifth too smooth, and noise passes for roughness.
        for note in self.source.result.warnings:
            if isinstance(note, Note) and note.code == "own_heights_imported":
                return str(note)
        if name not in self.values:
            return "The profile is too short for this L filter; set a shorter one."
        source, kind = self.source, entry_of(name).kind
        rms_name = sibling_of(name, "q")
        if self.doubts and (reason := self._drowned(rms_name, self.doubts)):
            return reason
        if kind in (Kind.SHAPE, Kind.SPACING) and self.values[rms_name] <= self._rounding:
            return "The surface is flat."
        if math.isnan(self.values[name]):
            return _UNDEFINED.get(name[1:], "Too few neighbouring points are measured.")
        if kind is Kind.SLOPE and self.filters.s_cutoff < source.resolution:
            return (
                f"Slopes depend on waves under {source.resolution:.2g} {source.units.length}, "
                "which are not resolved; set an S filter longer than that."
            )
        if kind is Kind.EXTREME and source.beyond_share > OUT_OF_RANGE_SHARE:
            return "Part of the surface lies beyond the captured range; capture a longer one."
        widest = MOST_UNCERTAIN_SHARE * size_of(name, self.values[name])
        if self.doubts and not self.doubts.half_widths[name] < widest:  # NaN too
            return (
                "Noise or unmeasured areas leave it uncertain by over half of its value; "
                "set a longer S filter, or use a stronger objective."
            )
        return ""

    @cached_property
    def _rounding(self) -> float:
        return _ROUNDING * float(np.nanmax(np.abs(self.source.surface.height)))

    def _drowned(self, rms_name: str, doubts: Doubts) -> str:
        rms, noise = self.values[rms_name], doubts.noise.get(rms_name, 0)
        if rms >= LEAST_SIGNAL_TO_NOISE * noise:
            return ""
        unit = self.source.units.height
        return (
            f"The texture cannot be told from the heights' own error of {noise:.2g} {unit}; "
            f"{rms_name} is under {rms + 2 * noise:.2g} {unit}. "
            "Use a stronger objective, or an instrument for smooth surfaces."
        )


def conditions(source: Source, filters: Filters) -> list[Figure]:
    """What the parameters hold for. A cut-off of 0 is off."""
    return [
        Figure("s_filter_um", "S filter", filters.s_cutoff, source.units.length),
        Figure("l_filter_um", "L filter", filters.l_cutoff, source.units.length),
        Figure("unmeasured_percent", "Unmeasured", 100 * source.gap_share, "%", group="Points"),
    ]
