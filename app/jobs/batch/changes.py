"""Tell whether a result is still what a batch would make, without decoding a frame."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from app.jobs.batch.entries import Entry, Fused, Request
from app.jobs.batch.finding import may_hold_frames
from fusion_core.files import captures, results
from fusion_core.files.multipage import other_parts
from fusion_core.files.placing import LeaveOut
from fusion_core.files.stored import reading
from fusion_core.fusion import with_defaults
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress
from fusion_core.model.result import Recipe, Result
from fusion_core.model.stack import Stack
from fusion_core.version import VERSION

INPUT_WORDS = {
    "frames": "frames",
    "pixel_um": "pixel size",
    "step_um": "Z step",
    "bottom_up": "direction",
    "objective": "objective",
    "speed_um_s": "speed",
    "choice": "choice of series or channel",
    "leave_out": "frames to leave out",
    "flat": "flat field",
    "recipe": "fusion settings",
    "basis": "denoising basis",
    "program": "version of MetalFocus",
}
_CHUNK_BYTES = 2**22  # read between two chances to cancel


def files_of(entry: Entry) -> list[Path]:
    """Every file that reading the entry's stack may depend on."""
    source = entry.source
    if source.name in (results.RECORD, captures.MANIFEST):
        source = source.parent
    files = _raw_files(source)
    if results.holds_result(source):
        record = results.read_record(source)
        files += [file for one in record["sources"] for file in _raw_files(Path(one))]
        files += [Path(record["flat"])] if record["flat"] else []
        if source != entry.output.resolve():  # a capture may be fused in its own folder
            files.append(source / results.RECORD)
    return [path for path in dict.fromkeys(files) if path.exists()]


def _raw_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path, *other_parts(path)]
    inside = sorted([*path.glob("*"), *path.glob(f"{captures.FRAMES}/*")])
    frames = [one for one in inside if may_hold_frames(one) and one.name not in results.FILES]
    return [*frames, path / captures.MANIFEST]


def stamp_of(files: Iterable[Path]) -> str:
    """It changes when a file is written, replaced or touched. No file is opened."""
    statuses = ((path.name, path.stat()) for path in files if path.exists())
    return _digest([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in statuses])


def content_of(files: Iterable[Path], progress: Progress) -> str:
    """It changes only with the files' names and bytes, so it outlasts a copy."""
    sums = []
    for path in files:
        checksum = 0
        with reading(path), path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                progress(0, "Checking for changes")
                checksum = zlib.crc32(chunk, checksum)
        sums.append((path.name, checksum))
    return _digest(sums)


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()


def shared_files(request: Request) -> dict[str, Path]:
    """The files that go into every stack's fusion."""
    files = {"flat": request.options.flat} if request.options.flat else {}
    if request.recipe.denoise:
        from app.jobs.denoising import own_basis_path

        files |= {"basis": own_basis_path()} if own_basis_path().exists() else {}
    return files


def inputs_of(request: Request, progress: Progress) -> dict[str, str]:
    """All that decides a result besides its frames, by the names of `INPUT_WORDS`."""
    options = request.options
    values = {
        **_settings(options.scale, options.choice, options.speed_um_s, options.leave_out),
        "recipe": _recipe(request.recipe),
        "program": (VERSION, Result.height_version),
        **{name: content_of([path], progress) for name, path in shared_files(request).items()},
    }
    return {name: json.dumps(value, sort_keys=True) for name, value in values.items()}


def _recipe(recipe: Recipe) -> dict[str, object]:
    """Batches that were noted before denoising had these settings must still compare as equal."""
    values = asdict(with_defaults(recipe))
    for name in ("denoise_strength", "denoise_one_pass"):
        if values[name] == getattr(Recipe, name):
            del values[name]
    return values


def _settings(
    scale: Calibration, choice: Mapping[str, int], speed_um_s: float | None, leave_out: LeaveOut
) -> dict[str, object]:
    """How a stack is read, whether a request, a stack or a record states it."""
    left_out = sorted(set(map(str, leave_out)))
    return {**asdict(scale), "choice": choice, "speed_um_s": speed_um_s, "leave_out": left_out}


def changes_since(fused: Fused, inputs: Mapping[str, str], folder: Path) -> list[str]:
    """In words."""
    names = (name for name in INPUT_WORDS if fused.inputs.get(name) != inputs.get(name))
    lost = (name for name in fused.files if not (folder / name).exists())
    return [*(INPUT_WORDS[name] for name in names), *lost]


def changes_from_record(
    record: Mapping[str, Any], stack: Stack, recipe: Recipe, files: Sequence[Path]
) -> list[str]:
    """Likewise for a result that no batch has noted: by its own record, and the files' times."""
    if record.get("height_version") != Result.height_version:
        return [INPUT_WORDS["program"]]
    created = datetime.fromisoformat(record["created"]).timestamp()
    frames = len(stack), stack.checksum()
    wanted = asdict(with_defaults(recipe))
    before = _settings(*(record[k] for k in ("calibration", "choice", "speed_um_s", "leave_out")))
    now = _settings(stack.calibration, stack.choice, stack.speed_um_s, stack.leave_out)
    is_same = {
        "frames": (record["frame_count"], record["checksum"]) == frames
        and all(max(path.stat().st_mtime, path.stat().st_ctime) <= created for path in files),
        **{name: before[name] == now[name] for name in now},
        "flat": record["flat"] == stack.flat_path,
        "recipe": all(record.get(name) == value for name, value in wanted.items()),
    }
    return [words for name, words in INPUT_WORDS.items() if not is_same.get(name, True)]
