"""The result folder."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files.captures import MANIFEST
from fusion_core.files.images import read_image
from fusion_core.files.stored import read_json, reading, rename, write_json
from fusion_core.files.tiff import write_tiff
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import Recipe, Result
from fusion_core.version import VERSION

FORMAT_VERSION = 1
RECORD = "result.json"
FUSED, HEIGHT, CONFIDENCE, BEYOND = "fused.tif", "height.tif", "confidence.tif", "beyond.tif"
FILES = (FUSED, HEIGHT, CONFIDENCE, BEYOND, RECORD)  # the record last: it marks a whole result
_PLAIN_FIELDS = (
    "span_steps",
    "frame_count",
    "choice",
    "flat",
    "checksum",
    "sample",
    "simulated",
    "created",
)


def holds_result(folder: Path) -> bool:
    return (folder / RECORD).exists() and (folder / FUSED).exists()


def check_output(folder: Path, overwrite: bool) -> None:
    """Refuse before the work is done, not after."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file; a result needs a folder.")
    if not overwrite and any((folder / name).exists() for name in FILES):
        raise InputError(f"{folder} already holds a result; choose another or add --overwrite.")


def check_sources_are_safe(folder: Path, sources: Sequence[str]) -> None:
    """Not even `--overwrite` may replace frames, or put another stack's result beside a capture."""
    folder, paths = folder.resolve(), {Path(source) for source in sources}
    if taken := paths & {folder / name for name in FILES}:
        raise InputError(
            f"{taken.pop()} is the stack itself; choose another folder for the result."
        )
    if (folder / MANIFEST).exists() and not all(folder in (p, *p.parents) for p in paths):
        raise InputError(f"{folder} holds a capture of its own; choose another folder.")


def write_result(result: Result, folder: Path, overwrite: bool = False) -> None:
    """Write beside the final names first, so that a full disk leaves an earlier result whole."""
    check_output(folder, overwrite)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=folder))
    try:
        _write_files(result, draft, folder)
        for path in filter(Path.exists, (folder / name for name in FILES)):
            path.open("ab").close()  # on Windows, fail now if a viewer holds one of them
        for name in FILES:
            rename(draft / name, folder / name)
    finally:
        shutil.rmtree(folder if is_new and not holds_result(folder) else draft, ignore_errors=True)


def _write_files(result: Result, draft: Path, folder: Path) -> None:
    pixel_um, unit = result.calibration.pixel_um, result.calibration.height_unit
    notes = {"source": "simulated"} if result.simulated else {}
    write_tiff(draft / FUSED, result.image, pixel_um, **notes)
    write_tiff(draft / HEIGHT, result.height, pixel_um, vunit=unit.replace("µ", "u"), **notes)
    write_tiff(draft / CONFIDENCE, result.confidence, pixel_um)
    write_tiff(draft / BEYOND, result.beyond, pixel_um)
    record = {
        "program_version": VERSION,
        **asdict(result.recipe),
        "calibration": asdict(result.calibration),
        "height_unit": unit,
        "direction_assumed": result.calibration.bottom_up is None,
        **{name: getattr(result, name) for name in _PLAIN_FIELDS},
        "corrections": result.corrections,
        "warnings": result.warnings,
        "sources": result.sources,
        "saved_in": str(folder.resolve()),
    }
    write_json(draft / RECORD, FORMAT_VERSION, record)


def read_record(folder: Path) -> dict[str, Any]:
    if not holds_result(folder):
        raise InputError(f"{folder} holds no result: it needs {RECORD} and {FUSED}.")
    record = read_json(folder / RECORD, FORMAT_VERSION)
    with reading(folder / RECORD):
        record["calibration"] = Calibration(**record["calibration"])
        record["sources"] = [_found(s, record["saved_in"], folder) for s in record["sources"]]
        record["flat"] = record["flat"] and _found(record["flat"], record["saved_in"], folder)
    return record


def _found(source: str, saved_in: str, folder: Path) -> str:
    """Where a source is now: results are often moved together with their frames."""
    try:
        beside = (folder / os.path.relpath(source, saved_in)).resolve()
    except ValueError:  # another Windows drive
        return source
    return str(beside) if beside.exists() and not Path(source).exists() else source


def read_result(folder: Path) -> Result:
    record = read_record(folder)
    image, height = read_image(folder / FUSED), read_image(folder / HEIGHT)
    if height.shape != image.shape[:2]:
        raise InputError(f"{folder / HEIGHT} is not the size of {FUSED}.")

    def optional(name: str, otherwise: np.ndarray) -> np.ndarray:
        """People hand on only the picture, the heights and the record."""
        found = read_image(folder / name) if (folder / name).exists() else otherwise
        return found if found.shape == height.shape else otherwise

    with reading(folder / RECORD):
        return Result(
            image=image,
            height=height,
            confidence=optional(CONFIDENCE, np.isfinite(height).astype(np.uint8)),
            beyond=optional(BEYOND, np.zeros(height.shape, np.int8)),
            recipe=Recipe(**{name: record[name] for name in asdict(Recipe())}),
            calibration=record["calibration"],
            **{name: record[name] for name in _PLAIN_FIELDS},
            sources=tuple(record["sources"]),
            warnings=tuple(record["warnings"]),
            corrections=tuple(record["corrections"]),
        )
