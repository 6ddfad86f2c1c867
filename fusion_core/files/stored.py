"""What all stored files share: atomic writes, a format version, and no pickle."""

import json
import os
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fusion_core.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield draft
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def rename(draft: Path, path: Path) -> None:
    # On Windows, a virus scanner holds a new file for a moment.
    for pause_s in (0.02, 0.1, 0.5):
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(pause_s)
    draft.replace(path)


def check_version(path: Path, found: object, newest: int) -> None:
    if not isinstance(found, int):
        raise InputError(f"{path} has no format_version, so MetalFocus did not write it.")
    if found > newest:
        raise InputError(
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
        draft.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path, newest: int) -> dict[str, Any]:
    with reading(path):
        content = json.loads(path.read_bytes())
        check_version(path, content.get("format_version"), newest)
    return content


def write_arrays(path: Path, version: int, arrays: Mapping[str, np.ndarray]) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, format_version=version, **arrays)


def read_arrays(path: Path, newest: int) -> dict[str, np.ndarray]:
    with reading(path), np.load(path, allow_pickle=False) as file:
        check_version(path, int(file["format_version"]), newest)
        return {name: file[name] for name in file if name != "format_version"}
