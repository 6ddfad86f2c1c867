"""A result set aside before and after a change, so that the change can be undone and redone."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from app.jobs.documents import Document
from fusion_core.analysis.stored import Fused, load_choices, save_choices
from fusion_core.errors import InputError
from fusion_core.files import results
from fusion_core.files.mosaics import TILE_TABLE
from fusion_core.files.result_folder import ResultFolder, Snapshot
from fusion_core.files.stored import atomic
from fusion_core.fusion import Fusion
from fusion_core.model.calibration import Calibration
from fusion_core.model.parameters import Settings

FILES = (TILE_TABLE, *results.FILES)  # a mosaic's table has its scale too


class Version(NamedTuple):
    files: dict[str, Path]  # by name; on disk, since a result may be larger than memory
    stack_scale: tuple[Calibration, tuple[str, ...]] | None  # with its corrections
    settings: dict[str, Settings]  # of the analyses, whose sizes a new calibration resets


def set_aside(folder: Path, fusion: Fusion | None, root: Path) -> Version:
    """The result that `folder` holds now, in `root`. Versions share the files that are equal."""

    def copy(files: Snapshot) -> dict[str, Path]:
        return {name: _kept(files.path(name), root) for name in FILES if files.has(name)}

    scale = (fusion.stack.calibration, fusion.stack.corrections) if fusion else None
    settings: dict[str, Settings] = {}
    with suppress(InputError):  # the Measure page tells of a damaged file
        settings = load_choices(folder, Fused.of(results.read_record(folder))).settings
    return Version(ResultFolder(folder).read(copy), scale, settings)


def put_back(version: Version, document: Document) -> Document:
    """In place of the document's result, unless another program has changed that meanwhile."""
    with ResultFolder(document.folder).change() as change:
        results.check_unchanged(change, document.result)
        for name in FILES:
            if name in version.files:
                change.copy(version.files[name], name)
            elif name in results.FILES:
                change.remove(name)
    if (fusion := document.fusion) and version.stack_scale:
        fusion.stack.calibration, fusion.stack.corrections = version.stack_scale
    result = results.read_result(document.folder)
    if version.settings and result.calibration != document.result.calibration:
        choices = load_choices(document.folder, result)
        settings = choices.settings | version.settings
        save_choices(document.folder, result, replace(choices, settings=settings))
    restored = Document.of(result, document.folder, fusion)
    return replace(restored, no_frames=document.no_frames)


def _kept(path: Path, root: Path) -> Path:
    """A copy that is named after its content."""
    with path.open("rb") as file:
        copy = root / hashlib.file_digest(file, "sha256").hexdigest()
        if not copy.exists():
            file.seek(0)
            with atomic(copy) as draft, draft.open("wb") as target:
                shutil.copyfileobj(file, target)
    return copy
