"""Find the stacks in what the user points at, and give each a folder for its result."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import tifffile

from app.jobs.batch.entries import Entry
from app.jobs.batch.history import load_entries
from fusion_core.errors import InputError
from fusion_core.files import captures, foreign, results, tiff
from fusion_core.files.containers import holds_stack, is_container
from fusion_core.files.images import is_picture


def find_stacks(inputs: Sequence[Path], root: Path) -> list[Path]:
    """Each input is a stack or a folder of stacks. `root` is where the results will go."""
    found = (stack.resolve() for path in inputs for stack in _stacks_in(path, root))
    return list(dict.fromkeys(found))


def plan_batch(sources: Sequence[Path], root: Path) -> list[Entry]:
    """A stack keeps the folder that it had. New stacks of the same name get a number."""
    earlier = {entry.source: entry.output.name for entry in load_entries(root) if entry.fused}
    names = {source: earlier[source] for source in sources if source in earlier}
    taken = {name.casefold() for name in names.values()}
    for source in sources:
        if source not in names:
            stem = source.name if source.is_dir() else source.stem
            offered = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
            names[source] = next(name for name in offered if name.casefold() not in taken)
            taken.add(names[source].casefold())
    return [Entry(source, root / names[source]) for source in sources]


def may_hold_frames(path: Path) -> bool:
    return (is_picture(path) or is_container(path)) and not path.is_dir()


def _stacks_in(path: Path, root: Path) -> list[Path]:
    if not path.is_dir() or _is_result_or_capture(path):
        return [path]
    inside = [one for one in sorted(path.iterdir()) if not one.name.startswith(".")]
    folders = [one for one in inside if one.is_dir() and one.resolve() != root.resolve()]
    counts = {one: _picture_count(one) for one in inside if may_hold_frames(one)}
    # These get a row that says what to export, unless they are a picture's raw file or archive.
    readable = {one.stem for one in (*counts, *folders)}
    others = [one for one in inside if _is_foreign(one) and one.stem not in readable]
    if not (folders or counts):
        return [path]
    if list(counts.values()).count(1) < 2:
        files = [one for one, count in counts.items() if count != 1]
        stacks = [*_in_folders(folders), *files]
        lone = [one for one, count in counts.items() if count == 1]
        return [*stacks, *(lone if stacks else [path]), *others]
    # Loose pictures may be a stack, or only lie beside the stacks; leave out neither.
    folders = [one for one in folders if not results.holds_result(one) and _has_frames(one)]
    files = [one for one, count in counts.items() if count > 1]
    return [path, *_in_folders(folders), *files, *others]


def _is_foreign(path: Path) -> bool:
    return path.suffix.lower() in foreign.SUFFIXES and not path.is_dir()


def _in_folders(folders: Sequence[Path]) -> list[Path]:
    """A folder is one stack, unless it holds several videos or microscopes' own files."""
    stacks = []
    for folder in folders:
        files = [
            one for one in sorted(folder.glob("*")) if not is_picture(one) and holds_stack(one)
        ]
        stacks += files if len(files) > 1 and not _is_result_or_capture(folder) else [folder]
    return stacks


def _is_result_or_capture(folder: Path) -> bool:
    return results.holds_result(folder) or (folder / captures.FRAMES).is_dir()


def _has_frames(folder: Path) -> bool:
    has_files = any(may_hold_frames(one) or _is_foreign(one) for one in folder.glob("*"))
    return has_files or (folder / captures.FRAMES).is_dir()


def _picture_count(path: Path) -> int:
    """Counted up to 2; 0 for a broken TIFF, whose row in the summary will say what is wrong."""
    if path.suffix.lower() not in tiff.SUFFIXES:
        return 2 if holds_stack(path) else 1
    with suppress(InputError), tiff.decoding(path), tifffile.TiffFile(path) as file:
        count = len(tiff.full_pages(file, most=2))
        return 2 if count == 1 and file.series[0].is_truncated else count
    return 0
