"""`batch.json`: the entries of every batch that has run into a folder."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from app.jobs.batch.entries import Analysed, Entry, Fused, State
from app.jobs.batch.summary import SUMMARY
from fusion_core.files.result_folder import LOCK_WAIT_S, ResultFolder
from fusion_core.files.stored import read_json, reading, write_json

FORMAT_VERSION = 1
HISTORY = "batch.json"


def load_entries(root: Path) -> list[Entry]:
    if not (root / HISTORY).exists():
        return _from_summary(root)
    content = read_json(root / HISTORY, FORMAT_VERSION)
    with reading(root / HISTORY):
        return [_entry_of(record, root) for record in content["entries"]]


def save_entries(entries: Sequence[Entry], root: Path) -> list[Entry]:
    """Put these in place of their earlier selves. Returns all that the folder now has."""
    with ResultFolder(root).lock(LOCK_WAIT_S):  # another batch may be running into it
        owned = {entry.output for entry in entries if entry.is_done}
        sources = {entry.source for entry in entries}
        others = [
            entry
            for entry in load_entries(root)
            if entry.source not in sources and entry.output not in owned and _still_exists(entry)
        ]
        every = [*others, *entries]
        write_json(root / HISTORY, FORMAT_VERSION, {"entries": list(map(_record_of, every))})
    return every


def _still_exists(entry: Entry) -> bool:
    """A row goes when its result is deleted; with no result, when its input is."""
    return (entry.output if entry.is_done or entry.fused else entry.source).exists()


def _record_of(entry: Entry) -> dict[str, Any]:
    return vars(entry) | {
        "source": str(entry.source),
        "output": entry.output.name,  # so that the folder can be moved
        "fused": entry.fused and asdict(entry.fused),
        "analysed": {name: vars(analysed) for name, analysed in entry.analysed.items()},
    }


def _entry_of(record: dict[str, Any], root: Path) -> Entry:
    converted: dict[str, Any] = {
        "source": Path(record["source"]),
        "output": root / Path(record["output"]).name,
        "outcome": State(record["outcome"]),
        "fused": record["fused"] and Fused(**record["fused"]),
        "analysed": {name: Analysed(**each) for name, each in record["analysed"].items()},
    }
    return Entry(**(record | converted))


def _from_summary(root: Path) -> list[Entry]:
    """Version 0.1.0 wrote only the summary. One that a spreadsheet has rewritten gives no rows."""
    with (
        suppress(OSError, ValueError, KeyError, TypeError, csv.Error),
        (root / SUMMARY).open(encoding="utf-8-sig", newline="") as file,
    ):
        return [
            Entry(
                Path(row["input"]),
                root / Path(row["output"]).name,
                State(row["outcome"]),
                float(row["seconds"]),
                row["note"],
            )
            for row in csv.DictReader(file)
        ]
    return []
