"""A defect library: a folder with a subfolder of example crops for each class."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from natsort import natsorted

from fusion_core.errors import InputError
from fusion_core.features.descriptors import check_crop
from fusion_core.files.images import is_picture, write_image
from fusion_core.files.stored import reading

NAME_DIGITS = 16  # 64 bits, so that no two crops of a library share a name by chance


class Example(NamedTuple):
    label: str
    path: Path


def pictures_in(folder: Path) -> list[Path]:
    """At any depth, in natural order, leaving out hidden folders."""
    with reading(folder):
        found = [path for path in folder.rglob("*") if is_picture(path) and path.is_file()]
    return natsorted(
        path
        for path in found
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def picture_files(paths: Sequence[Path]) -> list[Path]:
    """The files themselves, and the pictures in the folders."""
    files = []
    for path in paths:
        found = pictures_in(path) if path.is_dir() else [path]
        if not found:
            raise InputError(f"There are no pictures in {path}.")
        files += found
    return files


def list_examples(library: Path) -> list[Example]:
    """Pictures that lie directly in the library belong to no class, and are left out."""
    paths = (path for path in pictures_in(library) if path.parent != library)
    return [Example(path.relative_to(library).parts[0], path) for path in paths]


def advice(examples: Sequence[Example]) -> list[str]:
    """What the library lacks, in sentences."""
    counts = Counter(example.label for example in examples)
    notes = [
        f"The class '{label}' has only one example; add more, so that its accuracy can be checked."
        for label, count in counts.items()
        if count == 1
    ]
    if len(counts) == 1:
        notes.append("The library has only one class; add another to tell defects apart.")
    return notes


def add_example(
    library: Path, label: str, crop: np.ndarray, pixel_um: float | None = None
) -> Example:
    """Store a crop in the class `label`, which must be a safe name for a folder."""
    check_crop(crop, "The crop")
    # Named by its content, since a crop stored twice would vouch for itself in cross-validation.
    name = f"{hashlib.sha256(crop.tobytes()).hexdigest()[:NAME_DIGITS]}.tif"
    for example in list_examples(library):
        if example.path.name == name:
            raise InputError(f"This crop is already in the library, as '{example.label}'.")
        if example.label.casefold() == label.casefold():  # one folder on Windows
            label = example.label
    write_image(library / label / name, crop, pixel_um)
    return Example(label, library / label / name)
