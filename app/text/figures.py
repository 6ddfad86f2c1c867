"""An analysis's figures and tables in words."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from fusion_core.analysis.findings import Column, Figure, Row, Table, Value
from fusion_core.model.parameters import Parameter
from fusion_core.model.units import figure, with_uncertainty

NO_VALUE = "–"
# From so much of a unit on, the larger one is shown: seven or eight digits are hard to read.
LARGER_UNITS = {"µm²": (1e6, 1e6, "mm²"), "µm³": (1e7, 1e9, "mm³")}  # from, factor, unit
UNIT_IN_CELLS = "µm³"  # volumes differ so much that no one unit suits a whole column
FIRST_FIGURE = 1  # the column after the row's name


def figure_text(shown: Figure) -> str:
    text, unit = _value_text(shown.value, shown.lower_bound, {}), shown.unit
    if text == NO_VALUE:
        return text
    if isinstance(shown.value, float | np.floating):
        factor, unit = _fitting_unit(float(shown.value), unit)
        value = float(shown.value) / factor
        if shown.lower_bound:
            text = figure(value, at_least=True, averaged=factor > 1)
        elif shown.uncertainty:
            text = with_uncertainty(value, shown.uncertainty / factor)
        else:
            text = figure(value, averaged=True)
    return f"{text}°" if unit == "°" else f"{text} {unit}".strip()


def _fitting_unit(value: float, unit: str) -> tuple[float, str]:
    """The unit to show it in, and how many of its own make one of that."""
    start, factor, larger = LARGER_UNITS.get(unit, (math.inf, 1, unit))
    return (factor, larger) if value >= start else (1, unit)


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


def value_words(parameter: Parameter, value: Any) -> str:
    """A plain setting's value."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if parameter.choices:
        return parameter.choice_labels.get(value, value)
    text = f"{value:g}" if isinstance(value, float) else value
    return f"{text} {parameter.unit}".strip()


def column_title(column: Column) -> str:
    return (
        column.title if column.unit == UNIT_IN_CELLS else f"{column.title}\n{column.unit}".strip()
    )


def cell_text(column: Column, row: Row, value: Value) -> str:
    """Flags have a line each."""
    lower_bound = column.name in row.lower_bounds
    if column.unit == UNIT_IN_CELLS and isinstance(value, Real) and math.isfinite(value):
        factor, unit = _fitting_unit(float(value), column.unit)
        digits = figure(float(value) / factor, lower_bound, averaged=factor > 1)
        return f"{digits}\N{NO-BREAK SPACE}{unit}"
    return _value_text(value, lower_bound, column.flag_titles)


def row_texts(table: Table, row: Row) -> list[str]:
    cells = zip(table.columns, row.values, strict=True)
    return [cell_text(column, row, value) for column, value in cells]


def reading_order(columns: Sequence[Column]) -> list[int]:
    """Each ± follows its figure, and flags follow the first figure."""
    titles = [each.title for each in columns]

    def place(number: int) -> tuple[int, int]:
        if columns[number].flag_titles and number > FIRST_FIGURE:
            return FIRST_FIGURE, 2
        figure = titles[number].removesuffix(" ±")
        if figure != titles[number] and figure in titles:
            return titles.index(figure), 1
        return number, 0

    return sorted(range(len(columns)), key=place)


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
