"""An analysis's figures, tables and pictures as the blocks of a report."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import imagecodecs
import numpy as np

from app.report.sections import Cell, Fact, Grid, Head, Image, Number
from app.text.figures import NO_VALUE, UNIT_IN_CELLS, figure_text, reading_order, row_texts
from fusion_core.analysis.findings import Figure, Table, Value

JPEG_QUALITY = 92  # no loss that shows in print


def figure_fact(figure: Figure) -> Fact:
    return figure.title, figure_cell(figure)


def in_two(facts: Sequence[Fact]) -> list[Sequence[Fact]]:
    half = math.ceil(len(facts) / 2)
    return [facts[:half], facts[half:]]


def figure_cell(figure: Figure, with_unit: bool = True) -> Cell:
    text = figure_text(figure if with_unit else replace(figure, unit=""))
    return _cell(text, figure.value, figure.unit, figure.lower_bound, figure.uncertainty)


def count_cell(count: int) -> Cell:
    return Number(str(count), count)


def table_grid(table: Table) -> Grid:
    header = [Head(c.title, c.unit, c.unit == UNIT_IN_CELLS) for c in table.columns]
    rows = []
    for row in table.counted:
        cells = zip(row_texts(table, row), row.values, table.columns, strict=True)
        rows.append([_cell(t, value, c.unit, c.name in row.lower_bounds) for t, value, c in cells])
    order = reading_order(table.columns)
    return filled_grid([header[n] for n in order], [[row[n] for n in order] for row in rows])


def filled_grid(header: Sequence[Head], rows: Sequence[Sequence[Cell]]) -> Grid:
    """Without the columns that have nothing in them."""
    columns = enumerate(zip(*rows, strict=True))
    kept = [number for number, cells in columns if set(cells) - {"", NO_VALUE}]
    return Grid([header[n] for n in kept], [[row[n] for n in kept] for row in rows])


def photograph(picture: np.ndarray, caption: str = "") -> Image:
    """Colours are kept for every pixel, since thin outlines would bleed."""
    content = imagecodecs.jpeg8_encode(
        np.ascontiguousarray(picture), level=JPEG_QUALITY, subsampling="444"
    )
    return Image(bytes(content), picture.shape[1], picture.shape[0], caption)


def drawing(picture: np.ndarray, caption: str = "") -> Image:
    content = imagecodecs.png_encode(np.ascontiguousarray(picture), level=1)  # the quickest
    return Image(bytes(content), picture.shape[1], picture.shape[0], caption)


def _cell(
    text: str, value: Value, unit: str, lower_bound: bool, half_width: float | None = None
) -> Cell:
    if not isinstance(value, Real) or not math.isfinite(value):
        return text
    if lower_bound or not half_width or not math.isfinite(half_width):
        return Number(text, float(value), unit, lower_bound=bool(lower_bound))
    return Number(text, float(value), unit, float(half_width))
