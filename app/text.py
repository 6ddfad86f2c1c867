"""A measurement in words. The report, the window and the command line all use these."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from app.check_text import check_facts
from fusion_core.analysis.findings import Column, Figure, Row, Table, Value
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.parameters import Box, Cutoff, Pixels, Size, Strokes
from fusion_core.analysis.topography.profile import Profile
from fusion_core.model.imported import Imported
from fusion_core.model.notes import Note
from fusion_core.model.parameters import Parameter
from fusion_core.model.result import Result
from fusion_core.model.units import Units, figure, with_uncertainty
from fusion_core.render.colours import sample_of

NO_VALUE = "–"
SIMULATED = Note("Simulated data, not a real specimen.", "simulated")


def figure_text(shown: Figure) -> str:
    text = _value_text(shown.value, shown.lower_bound, {})
    if text == NO_VALUE:
        return text
    if isinstance(shown.value, float | np.floating) and not shown.lower_bound:
        value, half_width = float(shown.value), shown.uncertainty
        text = with_uncertainty(value, half_width) if half_width else figure(value, averaged=True)
    return f"{text}°" if shown.unit == "°" else f"{text} {shown.unit}".strip()


def figure_or_reason(shown: Figure) -> str:
    return shown.reason or figure_text(shown)


def figure_groups(figures: Sequence[Figure]) -> dict[str, list[Figure]]:
    """By their titles, in order. The figures that are shown large are in none."""
    groups: dict[str, list[Figure]] = {}
    for each in figures:
        if each.group:
            groups.setdefault(each.group, []).append(each)
    return groups


def reasons(figures: Sequence[Figure]) -> list[str]:
    """Why figures have no value, once for all that share a reason."""
    titles: dict[str, list[str]] = {}
    for each in figures:
        if each.reason:
            titles.setdefault(each.reason, []).append(each.title)
    return [f"{', '.join(names)}: {reason}" for reason, names in titles.items()]


def column_title(column: Column) -> str:
    return f"{column.title}\n{column.unit}".strip()


def cell_text(column: Column, row: Row, value: Value) -> str:
    """Flags have a line each."""
    return _value_text(value, column.name in row.lower_bounds, column.flag_titles)


def row_texts(table: Table, row: Row) -> list[str]:
    cells = zip(table.columns, row.values, strict=True)
    return [cell_text(column, row, value) for column, value in cells]


def is_number(value: Value) -> bool:
    return not isinstance(value, str | tuple)


def _value_text(value: Value, lower_bound: bool, flag_titles: Mapping[str, str]) -> str:
    if value is None:
        return NO_VALUE
    if isinstance(value, str):
        return flag_titles.get(value, value)
    if isinstance(value, tuple):
        return "\n".join(flag_titles[flag] for flag in value if flag in flag_titles)
    if isinstance(value, Integral):
        return f"≥ {value}" if lower_bound else str(value)
    return figure(value, lower_bound)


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


def scale(result: Result) -> dict[str, str]:
    calibration = result.calibration
    if result.imported:
        return {"Imported from": file_name(result.imported), "Spacing": _spacing(result)}
    optics = {
        "Objective": calibration.objective or "not recorded",
        "Pixel size": f"{calibration.pixel_um:g} µm" if calibration.pixel_um else "unknown",
    }
    if not result.has_frames:
        return optics
    order = {True: "bottom-up", False: "top-down", None: "top-down (assumed)"}
    return optics | {
        "Z step": f"{calibration.step_um:g} µm" if calibration.step_um else "unknown",
        "Frames": f"{result.frame_count}, {order[calibration.bottom_up]}",
    }


def file_name(imported: Imported) -> str:
    return PureWindowsPath(imported.file).name  # which takes either slash


def _spacing(result: Result) -> str:
    assert result.imported
    if not (pixel_um := result.calibration.pixel_um):
        return "unknown"
    down, across = (f"{pixel_um * each:g}" for each in result.imported.spacing_px)
    return f"{across} µm" if across == down else f"{across} × {down} µm"


def field_size(result: Result) -> str:
    rows, columns = result.image.shape[:2]
    if result.imported and result.imported.is_profile:
        units = Units.of(result.calibration)
        return f"A profile of {figure(columns * units.pixel)} {units.length}"
    if pixel_um := result.calibration.pixel_um:
        return f"{figure(columns * pixel_um)} × {figure(rows * pixel_um)} µm"
    return f"{columns} × {rows} px"


class History(NamedTuple):
    """How a result came about."""

    noun: str
    verb: str
    facts: list[tuple[str, str]]  # all that was done to the data on the way


def history(result: Result) -> History:
    corrections = [("Calibration changed", change) for change in result.corrections]
    if result.has_frames:
        return History("Fusion", "Fused", [*_fusion_facts(result), *corrections])
    if result.imported:
        picture = "A shaded relief of the heights, on square pixels"
        facts = [("File", result.imported.file), ("Picture", picture)]
        return History("Import", "Imported", [*facts, *corrections])
    return History("Picture", "Opened", [*_picture_facts(result), *corrections])


def picture_processing(result: Result) -> str:
    """What was done to the pixels of one picture."""
    steps = {"flat field": result.flat is not None, "denoised": result.recipe.denoise}
    return ", ".join(step for step, done in steps.items() if done) or "unchanged"


def _picture_facts(result: Result) -> list[tuple[str, str]]:
    source = result.sources[0] if result.sources else "not recorded"
    if len(result.sources) > 1:
        source = result.sources[result.first_frame - 1]
    elif result.leave_out:
        source += f", frame {result.first_frame}"
    chosen = [f"{axis} {number}" for axis, number in result.choice.items()]
    return [
        ("Source", ", ".join([source, *chosen])),
        ("Pixels", picture_processing(result)),
        ("Heights", "none"),
    ]


def _fusion_facts(result: Result) -> list[tuple[str, str]]:
    recipe = result.recipe
    settings = {"align": recipe.align, "denoise": recipe.denoise, **recipe.parameters}
    listed = ", ".join(f"{name}={value}" for name, value in settings.items())
    return [
        ("Fusion", f"{recipe.method}: {listed}"),
        ("Height fit", _height_fit(result)),
        *_typical_uncertainty(result),
        *check_facts(result),
    ]


def _height_fit(result: Result) -> str:
    cutoff_um = result.recipe.smoothing_um
    if result.height_version == 1:
        return "Thin plate through the focus peaks; narrow, even gaps bridged"
    if cutoff_um is None:
        smoothing = (
            "smoothed by a window that adapts to each place (thin plate plus local Wiener filter)"
        )
    elif cutoff_um:
        smoothing = f"smoothed by a Gaussian filter with a cut-off of {cutoff_um:g} µm"
    else:
        smoothing = "not smoothed"
    return f"Focus peaks, {smoothing}; narrow, even gaps bridged"


def _typical_uncertainty(result: Result) -> list[tuple[str, str]]:
    if result.uncertainty is None or not (sample := sample_of(result.uncertainty)).size:
        return []
    median = float(np.median(sample))
    length = f"{median:.{uncertainty_decimals(median)}f} {result.calibration.height_unit}"
    return [("Height uncertainty", f"Typically {length} (the median standard uncertainty)")]


def uncertainty_decimals(uncertainty: float) -> int:
    """Two significant digits for the usual uncertainties, from 0.01 to 1."""
    return 3 if uncertainty < 0.1 else 2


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
        return used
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
    if isinstance(value, bool):
        return "yes" if value else "no"
    if parameter.choices:
        return parameter.choice_labels[value]
    return f"{value} {parameter.unit}".strip()


def cautions(measurement: Measurement) -> list[str]:
    """What a reader must know before trusting the figures."""
    result, found = measurement.field.result, measurement.findings.cautions
    if result is None:
        return list(found)
    first = [SIMULATED] if result.simulated else []
    return [*first, *found, *result.warnings]
