"""Captures that were begun and have no result yet, so that the next start can offer them."""

import logging
from pathlib import Path

from app.settings.folders import settings_folder
from fusion_core.errors import InputError
from fusion_core.files.captures import frame_paths
from fusion_core.files.results import holds_result
from fusion_core.files.stored import read_json, write_json
from fusion_core.files.tile_runs import holds_run

FORMAT_VERSION = 1

log = logging.getLogger(__name__)


def unfinished_captures() -> list[Path]:
    """Newest first. One frame is no stack, and a run takes its unfinished tile anew."""
    alone = (folder for folder in _listed() if not holds_run(folder.parent.parent))
    return [folder for folder in alone if len(frame_paths(folder)) >= 2]


def unfinished_runs() -> list[Path]:
    """Runs of tiles that have no mosaic, newest first."""
    return [folder for folder in _listed() if holds_run(folder)]


def note_begun(folder: Path) -> None:
    _store([folder.resolve(), *_listed()])


def dismiss(folder: Path) -> None:
    """Offer it no more. Its frames stay."""
    _store([other for other in _listed() if other != folder.resolve()])


def _listed() -> list[Path]:
    try:
        names = read_json(_path(), FORMAT_VERSION).get("folders", [])
    except InputError:  # none yet, or unreadable: every capture still opens from its folder
        return []
    folders = (Path(name).resolve() for name in dict.fromkeys(names))
    return [folder for folder in folders if folder.exists() and not holds_result(folder)]


def _store(folders: list[Path]) -> None:
    try:
        write_json(_path(), FORMAT_VERSION, {"folders": list(map(str, folders))})
    except OSError:
        log.warning("The list of unfinished captures could not be saved", exc_info=True)


def _path() -> Path:
    return settings_folder() / "unfinished.json"
