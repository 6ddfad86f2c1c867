"""The table of a report's formats. Each is a module with `content_of(report, progress)`."""

import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from app.qt_libraries import how_to_install, missing_packages
from app.report.sections import Report
from fusion_core.errors import InputError
from fusion_core.files.stored import atomic
from fusion_core.model.progress import Progress, silent


class Format(NamedTuple):
    title: str
    module: str  # loaded on first use
    needs_qt: bool = False


FORMATS = {
    ".pdf": Format("PDF", "app.report.pdf", needs_qt=True),
    ".docx": Format("Word", "app.report.word"),
    ".xlsx": Format("Excel", "app.report.excel"),
}


def format_of(path: Path) -> Format:
    """By its ending. Call it before the work is done, since it refuses what cannot be written."""
    if not (found := FORMATS.get(path.suffix.lower())):
        raise InputError(f"{path} must end in one of {', '.join(FORMATS)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder; a report needs a file's name.")
    if found.needs_qt and sys.platform == "linux" and (packages := missing_packages(x11=False)):
        raise InputError(how_to_install(packages))
    return found


def write_report(path: Path, report: Report, progress: Progress = silent) -> None:
    """The libraries write to memory, since they would keep quiet about a full disk."""
    content = import_module(format_of(path).module).content_of(report, progress)
    with atomic(path) as draft:
        draft.write_bytes(content)
