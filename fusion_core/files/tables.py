"""CSV that opens in a spreadsheet, where text stays text."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from fusion_core.files.stored import StrPath, atomic

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def table_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Pass numbers as numbers: they get seven digits, and NaN or None an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in (header, *rows))
    return text.getvalue()


def origin_columns(pixel_um: float | None, simulated: bool) -> dict[str, object]:
    """What a table must say of itself once it leaves its result's folder."""
    return {"simulated": simulated, "pixel_um": pixel_um}


def write_table(
    path: StrPath,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    constants: Mapping[str, object] | None = None,
) -> None:
    """`constants` are further columns, the same in every row: CSV readers know no comments."""
    constants = constants or {}
    text = table_text([*header, *constants], ([*row, *constants.values()] for row in rows))
    # Excel needs the byte order mark to read UTF-8, but it gets in the way of scripts.
    with atomic(path) as draft:
        draft.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.7g}"
    if isinstance(value, str | Path) and str(value).startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
