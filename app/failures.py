"""A failure is one plain sentence for the user, with the details in the log file."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from app.settings.folders import log_folder
from fusion_core.errors import InputError, SaveError
from hardware.errors import DeviceError, Refused

log = logging.getLogger("metalfocus")


def log_path() -> Path:
    return log_folder() / "metalfocus.log"


def start_logging() -> None:
    """Send every library's messages to the log, and none to the terminal."""
    handler: logging.Handler = logging.NullHandler()
    with suppress(OSError):  # a read-only home must not stop the work
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), "a", 1_000_000, 2, "utf-8", delay=True)
    logging.basicConfig(
        handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True
    )
    logging.captureWarnings(True)


def explain(error: BaseException) -> str:
    """Log the error, and return the sentence to show."""
    log.error("%s", error, exc_info=error)
    if isinstance(error, InputError | SaveError | DeviceError | Refused):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough free memory for this; close other programs and try again."
    if isinstance(error, OSError):
        return f"{error.filename or 'A file could not be used'}: {error.strerror or error}."
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return f"MetalFocus ran into a fault of its own ({cause}); the details are in {log_path()}."
