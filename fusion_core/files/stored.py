"""What all stored files share: atomic writes, a format version, and no pickle."""

import errno
import json
import os
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fusion_core.errors import InputError, NewerFormat, SaveError

StrPath = str | os.PathLike[str]

_RETRY_PAUSES_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)  # outlast a virus scanner, but not a viewer


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` only if the block succeeds."""
    path = Path(path)
    draft = path.with_name(f".{os.urandom(4).hex()}-{path.name}")  # unique to this call
    with saving(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            rename(draft, path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def saving(folder: Path) -> Iterator[None]:
    """Turn a failure to write into a `SaveError` that names `folder` and the cause."""
    try:
        yield
    except OSError as error:
        cause = error.__cause__ if isinstance(error, SaveError) else error  # of an inner block
        raise SaveError(f"Cannot save in {folder}: {_in_words(cause)}.") from cause


def _in_words(error: BaseException | None) -> str:
    if isinstance(error, PermissionError):
        held = Path(error.filename2).name if error.filename2 else "a file"
        return f"{held} is open in another program, or the folder is read-only"
    if "requested and" in str(error):  # NumPy reports a short write without its error number
        return os.strerror(errno.ENOSPC)
    return getattr(error, "strerror", None) or str(error)


def rename(draft: Path, path: Path) -> None:
    retrying(lambda: draft.replace(path))


def retrying[Answer](action: Callable[[], Answer]) -> Answer:
    """On Windows, access is denied for a moment while a file is scanned, read or renamed."""
    for pause_s in _RETRY_PAUSES_S:
        try:
            return action()
        except (PermissionError, InputError) as error:
            if not isinstance(error.__cause__ or error, PermissionError):
                raise
        time.sleep(pause_s)
    return action()


def readable(name: str) -> str:
    """A file's name as text for people. Bytes that are not UTF-8 become a replacement mark."""
    return os.fsencode(name).decode(errors="replace")


def nearest_existing(path: Path) -> Path:
    """The path itself, or else the nearest of its parents that exists."""
    return next(each for each in (path, *path.absolute().parents) if each.exists())


def check_version(path: Path, found: object, newest: int) -> None:
    if not isinstance(found, int):
        raise InputError(f"{path} has no format_version, so MetalFocus did not write it.")
    if found > newest:
        raise NewerFormat(
            f"{path} comes from a newer MetalFocus (format {found}); update the program to open it."
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read or understand `path` into an error that names it."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except KeyError as error:
        raise InputError(f"{path} is damaged: {error} is missing.") from error
    except (ValueError, TypeError, AttributeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged: {error}.") from error


def write_json(path: Path, version: int, content: Mapping[str, Any]) -> None:
    text = json.dumps({"format_version": version, **content}, indent=2, ensure_ascii=False)
    with atomic(path) as draft:
        # The bytes of a path that is not UTF-8 become JSON's own escapes, and so are read back.
        draft.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")


def read_json(path: Path, newest: int) -> dict[str, Any]:
    with reading(path):
        content = json.loads(path.read_bytes())
        check_version(path, content.get("format_version"), newest)
    return content


def write_arrays(path: Path, version: int, arrays: Mapping[str, np.ndarray]) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, format_version=version, **arrays)


def read_arrays(path: Path, newest: int) -> dict[str, np.ndarray]:
    # Given a path, NumPy leaves a damaged archive open, and Windows then cannot remove it.
    with reading(path), Path(path).open("rb") as raw, np.load(raw, allow_pickle=False) as file:
        check_version(path, int(file["format_version"]), newest)
        return {name: file[name] for name in file if name != "format_version"}
