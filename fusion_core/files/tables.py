"""CSV that opens in a spreadsheet, where text stays text."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from fusion_core.files.stored import StrPath, atomic

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def table_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Pass numbers as numbers: they get seven digits, and NaN or None an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in (header, *rows))
    return text.getvalue()


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = table_text(header, rows)
    # Excel needs the byte order mark to read UTF-8, but it gets in the way of scripts.
    with atomic(path) as draft:
        draft.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.7g}"
    if isinstance(value, str | Path) and str(value).startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
