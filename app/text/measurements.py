"""How a measurement was made, and what to beware of, in words."""

import math

from app.text.figures import row_texts, value_words
from fusion_core.analysis.findings import NOT_GIVEN
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.parameters import Box, Cutoff, Pixels, Size, Strokes
from fusion_core.analysis.topography.profile import Profile
from fusion_core.model.notes import Note
from fusion_core.model.parameters import Parameter
from fusion_core.model.units import Units, figure

SIMULATED = Note("Simulated data, not a real specimen.", "simulated")


def profile_place(profile: Profile, units: Units) -> str:
    start, end = (
        f"X {figure((column + 0.5) * units.pixel)}, Y {figure((row + 0.5) * units.pixel)}"
        for row, column in profile.ends
    )
    place = f"From {start} to {end} {units.length}"
    if profile.width_px == 1:
        return f"{place}, one pixel wide."
    return f"{place}, averaged across {figure(profile.width_px * units.pixel)} {units.length}."


def ruler_reading(measurement: Measurement) -> str:
    ruler, units = measurement.choices.ruler, measurement.field.units
    return f"{figure(math.dist(*ruler) * units.pixel)} {units.length}" if ruler else ""


def analysis_facts(measurement: Measurement) -> list[tuple[str, str]]:
    """All that was done to the data between the result and the figures."""
    findings = measurement.findings
    facts = list(findings.processing.items())
    for parameter in measurement.analysis.parameters:
        if text := _setting_text(parameter, measurement):
            facts.append((parameter.label, text))
    rows = [(table, row) for table in findings.tables for row in table.rows if row.place]
    struck = [f"{t.columns[0].title} {row_texts(t, row)[0]}" for t, row in rows if row.struck]
    if rows:
        facts.append(("Struck out", ", ".join(struck) or "none"))
    return facts


def _setting_text(parameter: Parameter, measurement: Measurement) -> str:
    """Empty for one that played no part."""
    settings, units = measurement.settings, measurement.field.units
    value, used = settings[parameter.name], measurement.findings.used.get(parameter.name, "")
    if isinstance(parameter, Cutoff):
        return used and f"{used} ({'automatic' if value is None else 'set by hand'})"
    if isinstance(parameter, Size):
        if value:
            return f"{figure(value)} {parameter.unit_in(units)} (set by hand)"
        return f"{used} (automatic)" if used else ""
    if used:
        return "" if used == NOT_GIVEN else used
    if isinstance(parameter, Pixels):
        points = value if parameter.applies(settings) else ()
        return "; ".join(f"x {column:g}, y {row:g}" for row, column in points)
    if isinstance(parameter, Strokes):
        count = len(value) if parameter.applies(settings) else 0
        return f"{count} drawn by hand" if count else ""
    if isinstance(parameter, Box):
        if value is None:
            return "the whole picture"
        return f"{value.shape[1]} × {value.shape[0]} px at x {value.left}, y {value.top}"
    return value_words(parameter, value)


def cautions(measurement: Measurement) -> list[str]:
    """What a reader must know before trusting the figures."""
    result, found = measurement.field.result, measurement.findings.cautions
    if result is None:
        return list(found)
    first = [SIMULATED] if result.simulated else []
    return [*first, *found, *result.warnings]
