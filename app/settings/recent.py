"""The results that were made or opened last, each with a thumbnail."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.files.images import write_image
from fusion_core.files.results import holds_result
from fusion_core.files.stored import read_json, write_json
from fusion_core.imaging.pixels import fitted
from fusion_core.model.result import Result

FORMAT_VERSION = 1
_MOST = 24  # a few rows of the welcome page
_THUMBNAIL_PX = 256  # twice the size shown, for a high-density screen


class Recent(NamedTuple):
    folder: Path
    title: str
    thumbnail: Path


def load_recent() -> list[Recent]:
    """Newest first, leaving out results that have been moved or deleted."""
    listed = [
        Recent(Path(folder), title, _thumbnail(folder)) for folder, title in _stored().items()
    ]
    return [recent for recent in listed if holds_result(recent.folder)]


def remember(folder: Path, result: Result) -> None:
    name = str(folder.resolve())
    write_image(_thumbnail(name), fitted(result.overview(), _THUMBNAIL_PX))
    title = f"{result.sample or folder.name}\n{result.date[:16].replace('T', ' ')}"
    entries = [(name, title), *(entry for entry in _stored().items() if entry[0] != name)]
    for old, _ in entries[_MOST:]:
        _thumbnail(old).unlink(missing_ok=True)
    write_json(_home() / "recent.json", FORMAT_VERSION, {"results": dict(entries[:_MOST])})


def _stored() -> dict[str, str]:
    try:
        return read_json(_home() / "recent.json", FORMAT_VERSION).get("results", {})
    except InputError:  # none yet, or unreadable: the list is only a convenience
        return {}


def _thumbnail(folder: str) -> Path:
    return _home() / f"{hashlib.sha256(folder.encode()).hexdigest()[:16]}.png"


def _home() -> Path:
    return settings_folder() / "recent"
