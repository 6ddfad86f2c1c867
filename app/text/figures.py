"""An analysis's figures and tables in words."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real

import numpy as np

from fusion_core.analysis.findings import Column, Figure, Row, Table, Value
from fusion_core.model.units import figure, with_uncertainty

NO_VALUE = "–"
UM3_PER_MM3 = 1e9
LARGE_VOLUME_UM3 = 1e7  # eight digits are hard to read, and widen their column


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
    """Flags have a line each. A large volume brings its own unit."""
    lower_bound = column.name in row.lower_bounds
    if column.unit == "µm³" and isinstance(value, Real) and value >= LARGE_VOLUME_UM3:
        return f"{figure(float(value) / UM3_PER_MM3, lower_bound, averaged=True)} mm³"
    return _value_text(value, lower_bound, column.flag_titles)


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
