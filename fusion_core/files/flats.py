"""Flat-field references: one picture of an even field for each objective."""

from pathlib import Path
from urllib.parse import quote

import numpy as np

from fusion_core.files.stored import read_arrays, write_arrays

FORMAT_VERSION = 1


def save_flat(folder: Path, objective: str, picture: np.ndarray) -> None:
    """`picture` is best the mean of several frames, since its noise goes into every result."""
    write_arrays(_path(folder, objective), FORMAT_VERSION, {"flat": picture.astype(np.float32)})


def load_flat(folder: Path, objective: str) -> np.ndarray | None:
    path = _path(folder, objective)
    return read_arrays(path, FORMAT_VERSION)["flat"] if path.exists() else None


def remove_flat(folder: Path, objective: str) -> None:
    _path(folder, objective).unlink(missing_ok=True)


def _path(folder: Path, objective: str) -> Path:
    return folder / f"flat-{quote(objective, safe=' ')}.npz"
