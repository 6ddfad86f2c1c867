"""A defect library: a folder with a subfolder of example crops for each class."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from natsort import natsorted

from fusion_core.errors import InputError
from fusion_core.features.descriptors import DESCRIPTORS, altered_copies, check_crop, describe
from fusion_core.files.images import is_picture, read_image, write_image
from fusion_core.files.stored import reading

NAME_DIGITS = 16  # 64 bits, so that no two crops of a library share a name by chance
KEPT_DESCRIPTORS = 4000  # so that a changed library reads only its new files; 11 MB of textures
MAX_CROP_PX = 512  # the side of the largest crop that a search takes
# The names of a class that shows surface with no defect.
SOUND_NAMES = {"sound", "good", "ok", "normal", "clean", "background", "none", "no defect"}
ALTERED_PX = 256  # of a larger example, only a part this wide is altered, for speed


class Example(NamedTuple):
    label: str
    path: Path


class Described:
    """An example with its descriptor."""

    def __init__(self, example: Example, features: str) -> None:
        image = read_image(example.path)
        self.example, self.shape = example, image.shape[:2]
        self.matrix = describe(image, features, str(example.path))
        self._describe = DESCRIPTORS[features].describe

    @cached_property
    def changes(self) -> np.ndarray:
        """What each altered copy adds to the descriptor."""
        top, left = (max(side - ALTERED_PX, 0) // 2 for side in self.shape)
        image = read_image(self.example.path)[top : top + ALTERED_PX, left : left + ALTERED_PX]
        copies = np.array([self._describe(copy) for copy in altered_copies(image)])
        return copies - self._describe(image)


def described(example: Example, features: str) -> Described:
    """It is kept until the file changes."""
    return _described(example, features, file_stamp(example.path))


@lru_cache(KEPT_DESCRIPTORS)
def _described(example: Example, features: str, _stamp: object) -> Described:
    return Described(example, features)


def file_stamp(path: Path) -> tuple[int, int]:
    with reading(path):
        status = path.stat()
    return status.st_mtime_ns, status.st_size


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


def is_sound(label: str) -> bool:
    words = " ".join(re.split(r"[\s_-]+", label.casefold()))
    return words.removesuffix(" surface").removesuffix("s") in SOUND_NAMES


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
