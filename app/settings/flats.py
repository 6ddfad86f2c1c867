"""Flat-field references: one picture of an even field for each objective."""

from pathlib import Path
from urllib.parse import quote

import numpy as np

from app.settings.folders import settings_folder
from fusion_core.files.stored import read_arrays, write_arrays

FORMAT_VERSION = 1


def save_flat(objective: str, picture: np.ndarray) -> None:
    """`picture` is best the mean of several frames, since its noise goes into every result."""
    write_arrays(_path(objective), FORMAT_VERSION, {"flat": picture.astype(np.float32)})


def load_flat(objective: str) -> np.ndarray | None:
    path = _path(objective)
    return read_arrays(path, FORMAT_VERSION)["flat"] if path.exists() else None


def remove_flat(objective: str) -> None:
    _path(objective).unlink(missing_ok=True)


def _path(objective: str) -> Path:
    return settings_folder() / "flats" / f"flat-{quote(objective, safe=' ')}.npz"
