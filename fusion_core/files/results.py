"""A result on disk: its picture, its maps and `result.json`."""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files.captures import MANIFEST
from fusion_core.files.images import open_image, read_image
from fusion_core.files.mosaics import TILE_TABLE, write_pyramids, write_tile_table
from fusion_core.files.pyramids import open_pyramid
from fusion_core.files.result_folder import Change, ResultFolder, Snapshot
from fusion_core.files.stored import StrPath, nearest_existing, read_json, reading, write_json
from fusion_core.files.tiff import origin_notes, write_tiff, write_unmeasured
from fusion_core.model.calibration import Calibration
from fusion_core.model.checks import StationRecord
from fusion_core.model.frame_cache import FrameCache
from fusion_core.model.imported import Imported
from fusion_core.model.lazy_result import LazyResult
from fusion_core.model.mosaic import MosaicRecord
from fusion_core.model.notes import Note
from fusion_core.model.progress import Progress, silent
from fusion_core.model.raster import Fetched, Raster
from fusion_core.model.result import Recipe, Result
from fusion_core.model.retouch import Retouch
from fusion_core.version import VERSION


class StoredMap(NamedTuple):
    """A map that a result has beside its heights."""

    file: str
    # People hand on only the picture, the heights and the record. This is given the heights.
    if_missing: Callable[[np.ndarray], np.ndarray] | None = None
    in_height_unit: bool = False


_Reader = Callable[[Path], Any]  # gives an array or a `Raster`

FORMAT_VERSION = 7
RECORD, FUSED, HEIGHT = "result.json", "fused.tif", "height.tif"
UNRETOUCHED = "unretouched.tif"
EARLIER = "earlier"
MAPS = {  # by their field of `Result`; one that is None has no file
    "confidence": StoredMap("confidence.tif", lambda height: np.isfinite(height).astype(np.uint8)),
    "beyond": StoredMap("beyond.tif", lambda height: np.zeros(height.shape, np.int8)),
    "uncertainty": StoredMap("uncertainty.tif", in_height_unit=True),
    "raw_height": StoredMap("raw_height.tif", in_height_unit=True),
    "gap": StoredMap("gap.tif"),
}
FILES = (FUSED, UNRETOUCHED, HEIGHT, *(stored.file for stored in MAPS.values()), RECORD)
MEASUREMENT, REPORT = "measurement.json", "report.pdf"  # measuring adds these, and CSV tables
ANNOTATIONS = "annotations.json"
_PLAIN_FIELDS = (
    "span_steps",
    "frame_count",
    "choice",
    "leave_out",
    "first_frame",
    "speed_um_s",
    "flat",
    "checksum",
    "sample",
    "simulated",
    "hdr",
    "created",
    "fused_at",
)


def holds_result(folder: StrPath) -> bool:
    return ResultFolder(folder).read(has_result)


def has_result(files: Snapshot) -> bool:
    return files.has(RECORD) and files.has(FUSED)


def check_output(folder: StrPath, overwrite: bool) -> None:
    """Refuse before the work is done, not after."""
    nearest = nearest_existing(Path(folder))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file; a result needs a folder.")
    if not overwrite:
        ResultFolder(folder).read(check_no_result)


def check_no_result(files: Snapshot) -> None:
    if any(map(files.has, FILES)):
        raise InputError(
            f"{files.folder} already holds a result; choose another or add --overwrite."
        )


def check_sources_are_safe(folder: Path, sources: Sequence[str]) -> None:
    """Not even `--overwrite` may replace frames, or put another stack's result beside a capture."""
    folder, paths = folder.resolve(), {Path(source) for source in sources}
    if taken := paths & {folder / name for name in FILES}:
        raise InputError(
            f"{taken.pop()} is the stack itself; choose another folder for the result."
        )
    if (folder / MANIFEST).exists() and not all(folder in (p, *p.parents) for p in paths):
        raise InputError(f"{folder} holds a capture of its own; choose another folder.")


def write_result(result: Result, folder: StrPath, overwrite: bool = False) -> None:
    """Save a result as a result folder, whole or not at all.

    Raises `InputError` if the folder holds a result and `overwrite` is false, and `SaveError`
    if the disk is full.
    """
    check_output(folder, overwrite=True)
    with ResultFolder(folder).change() as change:
        if not overwrite:
            check_no_result(change.before)
        put_result(change, result)


def put_result(change: Change, result: Result, progress: Progress = silent) -> None:
    """Make saving this result part of a larger change. Only a mosaic reports its progress."""
    pixel_um = result.calibration.pixel_um
    unit = _height_unit(result)
    notes = origin_notes(result.simulated)
    height_notes = {"vunit": unit.replace("µ", "u"), **notes} if unit else notes
    targets = {"height": (change.draft(HEIGHT), height_notes)}
    for field, stored in MAPS.items():
        # With no heights, only the maps that other programs rely on: those in which NaN says so.
        # A mosaic's gaps say where it has no tile.
        is_wanted = result.has_heights or stored.in_height_unit or field == "gap"
        if is_wanted and result.has_map(field):
            map_notes = height_notes if stored.in_height_unit else notes
            targets[field] = change.draft(stored.file), map_notes
        else:
            change.remove(stored.file)
    if result.mosaic:
        write_pyramids(result, {"image": (change.draft(FUSED), notes), **targets}, progress)
        rise_um = result.calibration.step_um and result.calibration.rise_per_step
        write_tile_table(change.draft(TILE_TABLE), result.mosaic, rise_um)
        change.remove(UNRETOUCHED)
        _put_record(change, result)
        return
    write_map = write_tiff if result.has_heights else write_unmeasured
    for field, (path, map_notes) in targets.items():
        write_map(path, getattr(result, field), pixel_um, **map_notes)
    put_picture(change, result)


def put_picture(change: Change, result: Result) -> None:
    """Save the picture and the record. By itself, for a result whose maps the folder has."""
    for name, image in ((FUSED, result.image), (UNRETOUCHED, result.unretouched)):
        if image is None:
            change.remove(name)
        else:
            notes = origin_notes(result.simulated)
            write_tiff(change.draft(name), image, result.calibration.pixel_um, **notes)
    _put_record(change, result)


def _put_record(change: Change, result: Result) -> None:
    record = {
        "program_version": VERSION,
        **asdict(result.recipe),
        "calibration": asdict(result.calibration),
        "station": asdict(result.station),
        "has_heights": result.has_heights,
        "height_unit": _height_unit(result),
        "direction_assumed": result.has_z and result.calibration.bottom_up is None,
        **{name: getattr(result, name) for name in _PLAIN_FIELDS},
        "range_margin_steps": result.range_margin_steps,
        "height_version": result.height_version,
        "corrections": result.corrections,
        "correction_codes": _codes(result.corrections),
        "warnings": result.warnings,
        "warning_codes": _codes(result.warnings),
        "retouches": [retouch.record() for retouch in result.retouches],
        "sources": result.sources,
        "imported": result.imported and asdict(result.imported),
        "mosaic": result.mosaic and result.mosaic.record(),
        "saved_in": str(change.folder.resolve()),
    }
    write_json(change.draft(RECORD), FORMAT_VERSION, record)  # last: other programs wait for it


def _height_unit(result: Result) -> str | None:
    return result.calibration.height_unit if result.has_heights else None


def _codes(sentences: Sequence[str]) -> list[dict[str, Any]]:
    notes = [each if isinstance(each, Note) else Note(each) for each in sentences]
    return [{"code": note.code, "values": note.values} for note in notes]


def _notes(sentences: Sequence[str], codes: Sequence[dict[str, Any]]) -> tuple[Note, ...]:
    if len(codes) != len(sentences):  # format 1, or another program has edited the sentences
        return tuple(map(Note, sentences))
    pairs = zip(sentences, codes, strict=True)
    return tuple(Note(sentence, each["code"], each["values"]) for sentence, each in pairs)


def _result_and_report(files: Snapshot) -> list[str]:
    tables = sorted(path.name for path in files.folder.glob("[!.]*.csv"))
    return [*tables, ANNOTATIONS, MEASUREMENT, REPORT, *FILES]


def keep_earlier(change: Change) -> None:
    """Copy the result and its report, as they were before the change, to the next `earlier/N`."""
    numbered = (f"{EARLIER}/{number}" for number in itertools.count(1))
    subfolder = next(name for name in numbered if not change.before.has(name))
    for name in filter(change.before.has, _result_and_report(change.before)):
        change.copy(change.before.path(name), f"{subfolder}/{name}")


def copy_result(folder: StrPath, target: StrPath) -> None:
    """Copy the result and its report into a folder that has none. The frames stay behind."""
    with ResultFolder(target).change() as change:
        check_no_result(change.before)

        def copy(files: Snapshot) -> None:
            for name in _result_and_report(files):
                if files.has(name):
                    change.copy(files.path(name), name)
                else:
                    change.remove(name)

        ResultFolder(folder).read(copy)


def check_unchanged(change: Change, result: Result) -> None:
    """Refuse to add to a folder whose result has been replaced since `result` was read from it."""
    record = record_in(change.before)
    if (record["created"], record["calibration"]) != (result.created, result.calibration):
        raise InputError(f"The result in {change.folder} has changed meanwhile; try again.")


def read_record(folder: StrPath) -> dict[str, Any]:
    """The content of `result.json`, with a `Calibration`, `Note`s and today's source paths."""
    return ResultFolder(folder).read(record_in)


def record_in(files: Snapshot) -> dict[str, Any]:
    folder = files.folder
    if not has_result(files):
        raise InputError(f"{folder} holds no result: it needs {RECORD} and {FUSED}.")
    record = read_json(files.path(RECORD), FORMAT_VERSION)
    with reading(folder / RECORD):
        record["calibration"] = Calibration(**record["calibration"])
        record["sources"] = [_relocated(s, record["saved_in"], folder) for s in record["sources"]]
        record["leave_out"] = tuple(record.get("leave_out", ()))  # these are new in format 4
        record.setdefault("first_frame", 1)
        record.setdefault("speed_um_s", None)
        record.setdefault("has_heights", True)
        record.setdefault("denoise_strength", Recipe.denoise_strength)  # these in format 5
        record.setdefault("fused_at", None)
        record.setdefault("hdr", False)  # in format 6
        record.setdefault("denoise_one_pass", False)  # in format 7
        record["retouches"] = tuple(map(Retouch.from_record, record.get("retouches", ())))
        record["mosaic"] = record.get("mosaic") and MosaicRecord.from_record(record["mosaic"])
        record["flat"] = record["flat"] and _relocated(record["flat"], record["saved_in"], folder)
        record["warnings"] = _notes(record["warnings"], record.get("warning_codes", []))
        record["corrections"] = _notes(record["corrections"], record.get("correction_codes", []))
    return record


def _relocated(source: str, saved_in: str, folder: Path) -> str:
    """Where a source is now: results are often moved together with their frames."""
    try:
        beside = (folder / os.path.relpath(source, saved_in)).resolve()
    except ValueError:  # another Windows drive
        return source
    return str(beside) if beside.exists() and not Path(source).exists() else source


def read_result(folder: StrPath) -> Result:
    """Open a result folder, which may be read-only. Raises `InputError` if it holds none."""
    return ResultFolder(folder).read(result_in)


def open_result(folder: StrPath, cache: FrameCache | None = None) -> Result:
    """As `read_result`, but each map stays on disk until it is used, as a mosaic's always do.

    Many results can share a `cache` for maps that have to be decoded.
    """
    return ResultFolder(folder).read(partial(result_in, cache=cache or FrameCache()))


def result_in(files: Snapshot, cache: FrameCache | None = None) -> Result:
    record = record_in(files)
    kind: type[Result] = Result
    read: _Reader = read_image
    if cache or record["mosaic"]:
        kind, read = LazyResult, partial(_open_raster, cache=cache or FrameCache())
    image = read(files.path(FUSED))
    maps = _read_maps(files, image.shape[:2], read) if record["has_heights"] else {}
    make = kind if maps else kind.without_heights
    if record["mosaic"] and not maps:
        maps = {"gap": _read_map(files, MAPS["gap"], image, read)}
    with reading(files.folder / RECORD):
        # A setting that is newer than the record keeps its default.
        settings = {field.name for field in fields(Recipe)} & record.keys() | {"method"}
        return make(
            image=image,
            **maps,
            recipe=Recipe(**{name: record[name] for name in settings}),
            calibration=record["calibration"],
            station=StationRecord.from_record(record.get("station", {})),
            **{name: record[name] for name in _PLAIN_FIELDS},
            range_margin_steps=record.get("range_margin_steps", Result.range_margin_steps),
            height_version=record.get("height_version", 1),
            sources=tuple(record["sources"]),
            imported=Imported(**record["imported"]) if record.get("imported") else None,
            warnings=record["warnings"],
            corrections=record["corrections"],
            mosaic=record["mosaic"],
            retouches=record["retouches"],
            unretouched=_read_unretouched(files, image) if record["retouches"] else None,
        )


def _read_unretouched(files: Snapshot, image: np.ndarray) -> np.ndarray | None:
    before = read_image(files.path(UNRETOUCHED)) if files.has(UNRETOUCHED) else None
    return before if before is not None and before.shape[:2] == image.shape[:2] else None


def _read_maps(files: Snapshot, shape: tuple[int, ...], read: _Reader) -> dict[str, Any]:
    height = read(files.path(HEIGHT))
    if height.shape != shape:
        raise InputError(f"{files.folder / HEIGHT} is not the size of {FUSED}.")
    maps = {field: _read_map(files, stored, height, read) for field, stored in MAPS.items()}
    return {"height": height, **maps}


def _read_map(files: Snapshot, stored: StoredMap, like: Any, read: _Reader) -> Any:
    """`like` is the heights, or the picture of a mosaic that has none."""
    if files.has(stored.file):
        values = read(files.path(stored.file))
        if values.shape == like.shape:
            return values
    if stored.if_missing is None:
        return None
    return like.mapped(stored.if_missing) if isinstance(like, Raster) else stored.if_missing(like)


def _open_raster(path: Path, cache: FrameCache) -> Raster:
    return open_pyramid(path) or Fetched(partial(cache.get, path, open_image(path)))
