"""Findings for other programs: as CSV, and as the values that JSON takes."""

import math
import statistics
from collections.abc import Mapping, Sequence
from itertools import compress, repeat
from numbers import Integral
from pathlib import Path
from typing import Any

from fusion_core.analysis.findings import Column, Figure, Findings, Row, Table, Value
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.pooling import Pooled, half_width_of_mean
from fusion_core.analysis.topography.profile import Profile
from fusion_core.analysis.topography.profile_errors import point_uncertainty
from fusion_core.files.tables import write_table
from fusion_core.model.checks import COVERAGE
from fusion_core.model.notes import Note
from fusion_core.model.units import Units


def save_table(path: Path, table: Table) -> None:
    """In the result folder."""
    saved = [column.is_saved for column in table.columns]
    header, *rows = (list(compress(row, saved)) for row in _csv_rows(table))
    write_table(path, header, rows)


def export_table(path: Path, findings: Findings, constants: Mapping[str, object]) -> None:
    """The first table, or else the figures. No report goes with it, so it carries the cautions."""
    header, *rows = _csv_rows(findings.tables[0] if findings.tables else _figure_table(findings))
    write_table(path, header, rows, {"warnings": " ".join(findings.cautions), **constants})


def _csv_rows(table: Table) -> list[list[Any]]:
    """The header first."""
    rows = [list(map(_csv_cell, table.columns, row.values, strict=False)) for row in table.counted]
    return [[column.name for column in table.columns], *rows]


def write_profiles(
    path: Path, profiles: Sequence[Profile], units: Units, constants: Mapping[str, object]
) -> None:
    """A row for each point, one profile after the other."""
    length, height = _ascii(units.length), _ascii(units.height)
    header = [f"distance_{length}", f"height_{height}", f"height_u_{height}", "profile"]
    rows: list[Sequence[object]] = []
    for number, profile in enumerate(profiles, 1):
        half_width = COVERAGE * point_uncertainty(profile)
        rows += zip(profile.distance, profile.height, half_width, repeat(number))
    write_table(path, header, rows, constants)


def write_readings(path: Path, measurement: Measurement, constants: Mapping[str, object]) -> None:
    """A row for each profile: where it lies, and what is read between its cursors."""
    records = [
        {"profile": number, **_readings_record(profile, measurement)}
        for number, profile in enumerate(measurement.profiles, 1)
    ]
    write_table(path, list(records[0]), [list(each.values()) for each in records], constants)


def _readings_record(profile: Profile, measurement: Measurement) -> dict[str, object]:
    units = measurement.field.units
    length = _ascii(units.length)
    (start_y, start_x), (end_y, end_x) = profile.ends
    record: dict[str, object] = {
        "start_x_px": start_x,
        "start_y_px": start_y,
        "end_x_px": end_x,
        "end_y_px": end_y,
        f"width_{length}": profile.width_px * units.pixel,
        f"cursor_a_{length}": profile.distance[profile.cursors[0]],
        f"cursor_b_{length}": profile.distance[profile.cursors[1]],
    }
    figures = measurement.readings(profile).figures
    for figure in figures:
        stem, unit = figure.name.rpartition("_")[0], _ascii(figure.unit)
        record |= {f"{stem}_{unit}": figure.value, f"{stem}_u_{unit}": figure.uncertainty}
    refused = (f"{figure.title}: {figure.reason}" for figure in figures if figure.reason)
    return record | {"refused": " ".join(refused)}


def _ascii(unit: str) -> str:
    return unit.replace("µ", "u").replace("°", "deg")


def _figure_table(findings: Findings) -> Table:
    names = "name", "value", "unit", "uncertainty", "refused", "flags"
    columns = [Column(name, name) for name in names]
    rows = []
    for each in findings.figures:
        flags = ("lower_bound",) if each.lower_bound else ()
        rows.append(Row((each.name, each.value, each.unit, each.uncertainty, each.reason, flags)))
    return Table("figures", "Figures", columns, rows)


def findings_record(findings: Findings) -> dict[str, Any]:
    """Each figure and table by its name, and what qualifies the figures."""
    record = {figure.name: _json_value(figure.value) for figure in findings.figures}
    for name, listed in _share_lists(findings.figures).items():
        record[name] = list(listed.values())
    record["lower_bounds"] = [figure.name for figure in findings.figures if figure.lower_bound]
    record["uncertainties"] = {
        figure.name: _json_value(figure.uncertainty)
        for figure in findings.figures
        if figure.uncertainty is not None
    }
    record["refused"] = {figure.name: figure.reason for figure in findings.figures if figure.reason}
    for table in findings.tables:
        record[table.name] = [
            _row_record(table.columns, row.values) | {"lower_bounds": list(row.lower_bounds)}
            for row in table.counted
        ]
    return record


def warning_record(sentence: str) -> dict[str, Any]:
    note = sentence if isinstance(sentence, Note) else Note(sentence)
    return {"code": note.code, "values": note.values, "text": sentence}


def summary_record(pooled: Mapping[str, Pooled]) -> dict[str, Any]:
    return {
        name: {
            "mean": mean,
            "ci95": None if half_width is None else [mean - half_width, mean + half_width],
            "n": count,
            "lower_bound": lower_bound,
            **({} if more_fields is None else {"more_fields": more_fields}),
        }
        for name, (mean, half_width, count, lower_bound, more_fields) in pooled.items()
    }


def shares_summary(fields: Sequence[Sequence[Figure]]) -> dict[str, Any]:
    """Like `summary_record`, for each list of shares that has the same figures in every field."""
    lists = [_share_lists(figures) for figures in fields]
    summary = {}
    for name, first in lists[0].items() if lists else ():
        if all(each.get(name, {}).keys() == first.keys() for each in lists):
            shares = [[each[name][figure] for each in lists] for figure in first]
            pooled = [(statistics.fmean(each), half_width_of_mean(each)) for each in shares]
            summary[name] = {
                "mean": [mean for mean, _ in pooled],
                "ci95": [[m - half, m + half] for m, half in pooled if half is not None] or None,
                "n": len(fields),
            }
    return summary


def _share_lists(figures: Sequence[Figure]) -> dict[str, dict[str, float]]:
    """By the name of the list, and then of the figure."""
    lists: dict[str, dict[str, float]] = {}
    for figure in figures:
        if figure.share_in:
            lists.setdefault(figure.share_in, {})[figure.name] = _json_value(figure.value) / 100
    return lists


def _row_record(columns: Sequence[Column], values: Sequence[Value]) -> dict[str, Any]:
    return {column.name: _json_value(value) for column, value in zip(columns, values, strict=True)}


def _json_value(value: Value) -> Any:
    """JSON has no NaN, and Python's encoder takes none of NumPy's numbers."""
    if value is None or isinstance(value, str | tuple):
        return value
    if isinstance(value, Integral):
        return int(value)
    return float(value) if math.isfinite(value) else None


def _csv_cell(column: Column, value: Value) -> object:
    if isinstance(value, tuple):
        return " ".join(value)
    if value is None or isinstance(value, str) or column.decimals is None:
        return value
    return round(value, column.decimals)
