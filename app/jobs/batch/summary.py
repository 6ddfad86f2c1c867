"""`summary.csv`: a row for each stack, with its scale and the figures of its analyses."""

from collections.abc import Sequence
from pathlib import Path

from app.jobs.batch.entries import Cells, Entry
from fusion_core.files.stored import readable
from fusion_core.files.tables import table_text, write_table

SUMMARY = "summary.csv"
UNCERTAINTY, LOWER_BOUND = "_u", "_is_lower_bound"  # endings of the columns that qualify a figure
_ALWAYS = ("input", "output", "outcome", "seconds", "note")


def write_summary(entries: Sequence[Entry], root: Path) -> None:
    write_table(root / SUMMARY, *_table(entries))


def summary_text(entries: Sequence[Entry]) -> str:
    return table_text(*_table(entries))


def _table(entries: Sequence[Entry]) -> tuple[list[str], list[list[object]]]:
    rows = [_cells(entry) for entry in entries]
    filled = {name for row in rows for name, value in row.items() if value is not None}
    header = [
        name
        for name in dict.fromkeys([*_ALWAYS, *(name for row in rows for name in row)])
        if name in filled or not name.endswith((UNCERTAINTY, LOWER_BOUND))
    ]
    return header, [[row.get(name) for name in header] for row in rows]


def _cells(entry: Entry) -> Cells:
    first = str(entry.source), str(entry.output), entry.outcome, entry.seconds, entry.note
    cells: Cells = dict(zip(_ALWAYS, first, strict=True))
    if not entry.has_gone_wrong:  # else any figures are of frames that have since changed
        cells |= entry.scale
        for name, analysed in entry.analysed.items():
            cells |= {f"{name}_{column}": value for column, value in analysed.cells.items()}
    return {name: readable(v) if isinstance(v, str) else v for name, v in cells.items()}
