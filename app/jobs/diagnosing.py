"""One file with all that is needed to find a station's fault from afar. It has no pictures."""

import io
import platform
import traceback
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from typing import TextIO
from zipfile import ZIP_DEFLATED, ZipFile

from app.failures import log_path
from app.jobs.checking import check_station
from app.settings.station_file import saved_description, station_path
from app.settings.sweep_checks import sweep_checks_path
from fusion_core.files.stored import atomic
from hardware.station_file import read_description


def save_diagnostics(path: Path, station_file: Path | None = None) -> None:
    """Nothing moves. The devices must be free, since this connects to them."""
    replies = io.StringIO()
    findings = "\n".join(_findings(station_file, replies))
    logs = log_path().parent.glob(f"{log_path().name}*")
    with (
        atomic(path) as draft,
        ZipFile(draft, "w", ZIP_DEFLATED, strict_timestamps=False) as bundle,
    ):
        bundle.writestr("check.txt", findings)
        bundle.writestr("serial.txt", replies.getvalue())
        bundle.writestr("versions.txt", _versions())
        for file in (station_file or station_path(), sweep_checks_path(), *logs):
            if file.is_file():
                bundle.write(file, file.name)


def _findings(station_file: Path | None, replies: TextIO) -> Iterator[str]:
    try:
        description = read_description(station_file) if station_file else saved_description()
        yield from map(str, check_station(description, replies))
    except Exception:  # whatever goes wrong here is what the bundle is for
        yield traceback.format_exc()


def _versions() -> str:
    packages = sorted(f"{each.name} {each.version}" for each in distributions())
    return "\n".join([platform.platform(), f"Python {platform.python_version()}", *packages])
