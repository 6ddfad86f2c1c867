"""Work through a batch. One bad stack does not stop the rest, and a stop loses nothing."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from app.failures import explain
from app.jobs.batch import changes
from app.jobs.batch.entries import Entry, Fused, Request, State
from app.jobs.batch.history import load_entries, save_entries
from app.jobs.batch.summary import write_summary
from app.jobs.fusing import Existing, fuse_and_save, open_stack, summary
from fusion_core.errors import InputError, SaveError
from fusion_core.files import results
from fusion_core.fusion import Fusion
from fusion_core.model.calibration import Calibration, Origin
from fusion_core.model.progress import Cancelled, Progress, nth, part
from fusion_core.model.result import Result
from fusion_core.model.stack import Stack

_FUSING_SHARE = 0.8  # of the time for a stack that is analysed too; for the progress bar alone
_DIRECTIONS = {None: None, False: "top-down", True: "bottom-up"}


def run_batch(
    planned: Sequence[Entry],
    root: Path,
    request: Request,
    progress: Progress,
    finished: Callable[[Entry], None] = lambda entry: None,
) -> list[Entry]:
    """Bring each entry up to date, and call `finished` with it."""
    results.check_output(root, overwrite=True)
    _check_analyses(request)
    entries = _with_history(planned, root)
    try:
        for index, entry in enumerate(entries):
            share = nth(progress, index, len(entries))
            entries[index] = _updated(entry, request, share)
            if entries[index].outcome is not State.SKIPPED:
                every = save_entries(entries, root)
                with suppress(SaveError):  # a spreadsheet may hold it; only the last try must work
                    write_summary(every, root)
            finished(entries[index])
    finally:
        write_summary(save_entries(entries, root), root)
    return entries


def _check_analyses(request: Request) -> None:
    for name, settings in request.analyses.items():
        from app.jobs.batch.figures import settings_text  # slow to load

        settings_text(name, settings)


def _with_history(planned: Sequence[Entry], root: Path) -> list[Entry]:
    """Each waits with what was last known of it. An input that was moved is known by its folder."""
    history = load_entries(root)
    known = {(entry.source, entry.output): entry for entry in history}
    moved = {entry.output: entry for entry in history if entry.fused and not entry.source.exists()}
    entries = []
    for entry in planned:
        if earlier := known.get((entry.source, entry.output)):
            note = "" if earlier.has_gone_wrong else earlier.note
            entries.append(replace(earlier, outcome=State.WAITING, note=note))
        else:
            entries.append(replace(entry, fused=moved.get(entry.output, entry).fused))
    return entries


def _updated(entry: Entry, request: Request, progress: Progress) -> Entry:
    started, fused_at = time.monotonic(), _FUSING_SHARE if request.analyses else 1
    try:
        entry = _with_fusion(entry, request, part(progress, 0, fused_at))
        entry = _with_analyses(entry, request, part(progress, fused_at, 1))
    except Cancelled:
        raise
    except Exception as error:
        outcome = State.REFUSED if isinstance(error, InputError) else State.FAILED
        entry = replace(entry, outcome=outcome, note=explain(error), scale={}, analysed={})
    return replace(entry, seconds=round(time.monotonic() - started, 1))


def _with_fusion(entry: Entry, request: Request, progress: Progress) -> Entry:
    folder, known = entry.output, entry.fused
    progress(0, "Checking for changes")
    # Taken before the frames are read, so that a change meanwhile is noticed next time.
    files = changes.files_of(entry)
    stamp = changes.stamp_of(files)
    if known and known.stamp == stamp:
        frames = known.inputs["frames"]
    else:
        frames = changes.content_of(files, progress)
    inputs = changes.inputs_of(request, progress) | {"frames": frames}

    def made(result: Result) -> Fused:
        names = [name for name in results.FILES if (folder / name).exists()]
        words = " ".join([f"{summary(result)}.", *result.warnings])
        return Fused(inputs, stamp, result.created, names, words)

    has_earlier = not request.overwrite and results.holds_result(folder)
    record = results.read_record(folder) if has_earlier else None
    changed: list[str] = []
    if record and known and known.created == record["created"]:
        changed = changes.changes_since(known, inputs, folder)
        if not changed:
            return _skipped(entry, replace(known, stamp=stamp), record)
    stack = open_stack([entry.source], request.options, progress)
    if record:
        _check_same_stack(stack, record, folder)
        _keep_calibration(stack, record)
        files += changes.shared_files(request).values()
        changed = changed or changes.changes_from_record(record, stack, request.recipe, files)
        if not changed:
            return _skipped(entry, made(results.read_result(folder)), record)
    existing = Existing.KEEP if record else Existing.of(request.overwrite)
    fused = made(fuse_and_save(Fusion(stack), request.recipe, folder, existing, progress))
    why = f"Changed: {', '.join(changed)}. " if changed else ""
    stale = f" {results.REPORT} and its tables are stale."
    note = why + fused.summary + (stale if (folder / results.REPORT).exists() else "")
    return replace(entry, outcome=State.FUSED, note=note, fused=fused)


def _check_same_stack(stack: Stack, record: Mapping[str, Any], folder: Path) -> None:
    if tuple(record["sources"]) != stack.paths:
        raise InputError(
            f"{folder} holds the result of another stack; choose another folder, "
            "or add --overwrite."
        )


def _keep_calibration(stack: Stack, record: Mapping[str, Any]) -> None:
    """What the user has since told a result fills in what neither files nor options say."""
    if record["corrections"]:
        told = vars(record["calibration"])
        missing = {name: told[name] for name, now in vars(stack.calibration).items() if now is None}
        if (record["frame_count"], record["checksum"]) == (len(stack), stack.checksum()):
            stack.recalibrate(Calibration(**missing), Origin.RESULT)


def _skipped(entry: Entry, fused: Fused, record: Mapping[str, Any]) -> Entry:
    corrected = [f"Calibration corrected on {each}." for each in record["corrections"]]
    note = " ".join([fused.summary, *corrected])
    return replace(entry, outcome=State.SKIPPED, note=note, fused=fused)


def _with_analyses(entry: Entry, request: Request, progress: Progress) -> Entry:
    """The figures of an earlier run stay for as long as they hold, asked for again or not."""
    folder = entry.output
    stamp = changes.stamp_of([folder / results.RECORD, folder / results.MEASUREMENT])
    analysed = {name: each for name, each in entry.analysed.items() if each.result_stamp == stamp}
    outcome = entry.outcome
    for index, (name, settings) in enumerate(request.analyses.items()):
        from app.jobs.batch import figures  # slow to load

        if name not in analysed or analysed[name].settings != figures.settings_text(name, settings):
            share = nth(progress, index, len(request.analyses))
            analysed[name] = figures.analyse_result(name, folder, settings, stamp, share)
            outcome = State.ANALYSED if outcome is State.SKIPPED else outcome
    calibration = results.read_record(folder)["calibration"]
    scale = {
        "pixel_um": calibration.pixel_um,
        "step_um": calibration.step_um,
        "direction": _DIRECTIONS[calibration.bottom_up],
    }
    return replace(entry, outcome=outcome, scale=scale, analysed=analysed)
