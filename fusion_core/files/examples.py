"""A folder of labelled pictures: NAME.png, with each pixel's class in NAME_label.png."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from natsort import natsorted

from fusion_core.errors import InputError
from fusion_core.files import tiff
from fusion_core.files.images import is_picture, read_image, write_image
from fusion_core.files.stored import atomic, reading

LABEL_ENDING = "_label"
UNLABELLED = 255
NAME_DIGITS = 12  # so that no two pictures of a folder share a name by chance
_COLOUR = 1 << 24  # added to a packed RGB value, which sets it apart from any number
_NONE = -1


class Pair(NamedTuple):
    picture: Path
    labels: Path


class _LabelFile(NamedTuple):
    places: np.ndarray  # for each pixel, its place in the lists below
    numbers: list[int]  # the grey value or palette index; for RGB, the same as `looks`
    looks: list[int]  # the grey value or colour


def list_pairs(folder: Path) -> list[Pair]:
    """A picture without labels is passed over."""
    if not folder.is_dir():
        raise InputError(f"There is no folder of examples {folder}.")
    with reading(folder):
        files = natsorted(path for path in folder.iterdir() if is_picture(path))
    pictures = {path.stem.casefold(): path for path in files}
    pairs = []
    for name, path in pictures.items():
        if name.endswith(LABEL_ENDING):
            if not (picture := pictures.get(name.removesuffix(LABEL_ENDING))):
                raise InputError(f"{path} has no picture of the same name without {LABEL_ENDING}.")
            pairs.append(Pair(picture, path))
    return pairs


def fingerprint(pairs: Sequence[Pair]) -> tuple[tuple[str, int], ...]:
    """It changes when an example is added, removed or saved again."""
    return tuple((str(path), path.stat().st_mtime_ns) for pair in pairs for path in pair)


def read_labels(paths: Sequence[Path], most: int) -> tuple[list[str], list[np.ndarray]]:
    """The classes' names, and for each file a map of classes from 0, or `UNLABELLED`.

    Numbers come in their order, and colours darkest first.
    """
    files = [_read_label_file(path, most) for path in paths]
    meanings = {pair for file in files for pair in zip(file.numbers, file.looks, strict=True)}
    colours = {(number, look) for number, look in meanings if look >= _COLOUR}
    # A program that shrinks files gives each its own palette, so then only the colours hold.
    by_number = all(number < _COLOUR for number, _ in colours) and all(
        len({look for each, look in meanings if each == number and look != number}) <= 1
        for number, _ in colours
    )
    keys = [file.numbers if by_number else file.looks for file in files]
    classes = _classes({key for each in keys for key in each}, most)
    if len(classes) > most:
        raise InputError(f"The examples have {len(classes)} different labels; the limit is {most}.")
    maps = []
    for file, its_keys in zip(files, keys, strict=True):
        table = [classes.index(key) if key in classes else UNLABELLED for key in its_keys]
        maps.append(np.array(table, np.uint8)[file.places])
    return [f"#{key - _COLOUR:06x}" if key >= _COLOUR else str(key) for key in classes], maps


def _classes(keys: set[int], most: int) -> list[int]:
    keys = keys - {_NONE}
    if len(keys) > 2 and max(keys - {UNLABELLED}) <= most:
        keys -= {UNLABELLED}  # the usual mark for pixels that belong to no class
    if keys and max(keys) - min(keys) < most:  # a class keeps its place, even if none shows it
        return list(range(min(keys), max(keys) + 1))
    return sorted(keys, key=lambda key: (_brightness(key), key))


def _brightness(key: int) -> float:
    return sum((key - _COLOUR).to_bytes(3)) / 3 if key >= _COLOUR else key


def _read_label_file(path: Path, most: int) -> _LabelFile:
    values, palette, is_clear = _stored_labels(path)
    if is_clear is not None:
        values = np.where(is_clear, _NONE, values)
    found = np.unique(values)
    if len(found) > most + 1:
        raise InputError(
            f"{path} has {len(found)} different values, and labels may have {most}. "
            "Save them as PNG, with no smoothed edges."
        )
    numbers = looks = found.tolist()
    if palette is not None:
        shown = [_NONE if number == _NONE else int(palette[number]) for number in numbers]
        if len(set(shown)) == len(shown):  # or else the palette means nothing
            looks = shown
            numbers = numbers if max(shown) >= _COLOUR else shown
    return _LabelFile(np.searchsorted(found, values).astype(np.uint8), numbers, looks)


def _stored_labels(path: Path) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """The values, the palette if they point into one, and where the file is transparent."""
    from PIL import Image

    pixels = read_image(path)  # which also checks the file
    palette = is_clear = None
    with tiff.decoding(path):
        if path.suffix.lower() in tiff.SUFFIXES:
            with tifffile.TiffFile(path) as file:
                if (page := file.pages.first).colormap is not None:
                    pixels, palette = page.asarray(), _packed(page.colormap.T >> 8)
        else:
            with Image.open(path) as image:
                if image.has_transparency_data:
                    is_clear = np.asarray(image.convert("RGBA"))[..., 3] == 0
                if image.mode == "P":
                    pixels = np.asarray(image)
                    palette = _packed(np.resize(image.getpalette() or [0], (256, 3)))
    if palette is not None and is_clear is not None:
        is_clear &= pixels > 0  # labelling programs show class 0 as transparent
    if pixels.dtype == np.uint16 and not (pixels % 257).any():  # 8 bits that were stretched
        pixels = pixels // 257
    return _packed(pixels) if pixels.ndim == 3 else pixels.astype(np.int32), palette, is_clear


def _packed(colours: np.ndarray) -> np.ndarray:
    """One number for each RGB colour; a grey keeps its value."""
    red, green, blue = np.moveaxis(colours.astype(np.int32), -1, 0)
    is_grey = (red == green) & (green == blue)
    if colours.max() > 255:
        red, green, blue = red >> 8, green >> 8, blue >> 8
    return np.where(is_grey, colours[..., 0], _COLOUR + (red << 16 | green << 8 | blue))


def add_pair(folder: Path, picture: np.ndarray, labels: np.ndarray, pixel_um: float | None) -> None:
    """It is named by its content, so that a picture that is taught again gets the new labels."""
    from PIL import Image

    name = hashlib.sha256(picture.tobytes()).hexdigest()[:NAME_DIGITS]
    suffix = ".png" if picture.dtype in (np.uint8, np.uint16) else ".tif"
    write_image(folder / f"{name}{suffix}", picture, pixel_um)
    with atomic(folder / f"{name}{LABEL_ENDING}.png") as draft:
        Image.fromarray(labels).save(draft, "PNG", transparency=UNLABELLED)
