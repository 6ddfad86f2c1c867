"""Fuse many stacks, each into a folder of its own. One bad stack does not stop the rest."""

import itertools
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

import tifffile

from app.failures import explain
from app.jobs.fusing import Existing, StackOptions, fuse_and_save, open_stack, summary
from fusion_core.errors import InputError
from fusion_core.files import captures, results, tiff
from fusion_core.files.images import is_picture
from fusion_core.files.tables import write_table
from fusion_core.fusion import Fusion
from fusion_core.model.progress import Cancelled, Progress
from fusion_core.model.result import Recipe

SUMMARY = "summary.csv"
COLUMNS = ("input", "output", "outcome", "seconds", "note")


class State(StrEnum):
    """The values are those of the summary's `outcome` column."""

    WAITING = auto()
    FUSED = auto()
    SKIPPED = auto()
    REFUSED = auto()  # bad input
    FAILED = auto()


STATE_WORDS = {
    State.WAITING: "waiting",
    State.FUSED: "fused",
    State.SKIPPED: "skipped",
    State.REFUSED: "refused",
    State.FAILED: "failed",
}


class Entry(NamedTuple):
    source: Path
    output: Path
    outcome: State = State.WAITING
    seconds: float = 0.0
    note: str = ""


def find_stacks(inputs: Sequence[Path], root: Path) -> list[Path]:
    """Each input is a stack or a folder of stacks. `root` is where the results will go."""
    return [stack.resolve() for path in inputs for stack in _stacks_in(path, root)]


def plan_batch(sources: Sequence[Path], root: Path, queued: Sequence[Entry] = ()) -> list[Entry]:
    """An entry for each stack that is not queued yet. Stacks of the same name get a number."""
    entries, taken = [], {entry.output.name.casefold() for entry in queued}
    for source in dict.fromkeys(sources):
        if any(entry.source == source for entry in queued):
            continue
        stem = source.name if source.is_dir() else source.stem
        names = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        entries.append(Entry(source, root / name))
    return entries


def _stacks_in(path: Path, root: Path) -> list[Path]:
    if not path.is_dir() or results.holds_result(path) or (path / captures.FRAMES).is_dir():
        return [path]
    inside = [one for one in sorted(path.iterdir()) if not one.name.startswith(".")]
    pictures = [one for one in inside if is_picture(one)]
    folders = [one for one in inside if one.is_dir() and one.resolve() != root.resolve()]
    files = [one for one in pictures if not _is_one_picture(one)]
    if len(pictures) - len(files) < 2:
        return [*folders, *files] or [path]
    # Loose pictures may be a stack, or only lie beside the stacks; leave out neither.
    return [path, *(one for one in folders if not results.holds_result(one) and _has_frames(one))]


def _has_frames(folder: Path) -> bool:
    return (folder / captures.FRAMES).is_dir() or any(map(is_picture, folder.iterdir()))


def _is_one_picture(path: Path) -> bool:
    if path.suffix.lower() in tiff.SUFFIXES:
        with suppress(InputError), tiff.decoding(path), tifffile.TiffFile(path) as file:
            return len(tiff.full_pages(file)) == 1 and not file.series[0].is_truncated
        return False  # its own row in the summary will say what is wrong with it
    return True


def fuse_entry(
    entry: Entry, options: StackOptions, recipe: Recipe, overwrite: bool, progress: Progress
) -> Entry:
    started = time.monotonic()
    try:
        fusion = Fusion(open_stack([entry.source], options))
        earlier = results.holds_result(entry.output) and results.read_record(entry.output)
        if earlier and not overwrite and tuple(earlier["sources"]) == fusion.stack.paths:
            return entry._replace(outcome=State.SKIPPED, note="It has been fused before.")
        result = fuse_and_save(fusion, recipe, entry.output, Existing.of(overwrite), progress)
        outcome, note = State.FUSED, " ".join([f"{summary(result)}.", *result.warnings])
    except Cancelled:
        raise
    except Exception as error:
        outcome = State.REFUSED if isinstance(error, InputError) else State.FAILED
        note = explain(error)
    return entry._replace(outcome=outcome, seconds=round(time.monotonic() - started, 1), note=note)


def rows_of(entries: Sequence[Entry]) -> list[tuple[object, ...]]:
    return [(str(entry.source), str(entry.output), *entry[2:]) for entry in entries]


def write_summary(entries: Sequence[Entry], root: Path) -> None:
    write_table(root / SUMMARY, COLUMNS, rows_of(entries))


def tally(entries: Sequence[Entry]) -> str:
    counts = Counter(entry.outcome for entry in entries)
    return ", ".join(f"{count} {STATE_WORDS[outcome]}" for outcome, count in counts.items())
