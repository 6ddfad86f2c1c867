"""TIFF pages as a viewer shows them, and TIFF files whose calibration opens in ImageJ."""

import itertools
import math
import mmap
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from fusion_core.errors import InputError
from fusion_core.files.stored import StrPath, atomic
from fusion_core.model.progress import Cancelled
from fusion_core.model.stack import check_size

SUFFIXES = {".tif", ".tiff", ".btf", ".tf8"}
_JPEG = (6, 7)  # the compressions whose decoder gives RGB by itself


@contextmanager
def decoding(path: Path | str) -> Iterator[None]:
    """Decoders raise errors of every type on a broken file; name the file instead."""
    try:
        yield
    except InputError, MemoryError, Cancelled:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:
        cause = str(error).strip().splitlines()[0].rstrip(".") if str(error) else "no picture in it"
        raise InputError(f"{path} is cut short, damaged or not a picture ({cause}).") from error


def full_pages(file: tifffile.TiffFile, most: int | None = None) -> list[Any]:
    """The pages that are pictures, not thumbnails. Only so many are read."""
    pages: Any = file.pages
    pictures = (page for page in pages if not page.keyframe.is_reduced)
    return list(itertools.islice(pictures, most))


def is_plain(page: Any) -> bool:
    """Whether the bytes in the file are the picture itself, so that it can be memory-mapped."""
    key = page.keyframe
    return bool(
        key.is_memmappable
        and np.dtype(page.parent.byteorder + key.dtype.char).isnative
        and (key.photometric, key.axes)
        in {(PHOTOMETRIC.MINISBLACK, "YX"), (PHOTOMETRIC.RGB, "YXS")}
        and key.samplesperpixel in (1, 3)
        and key.tags.valueof("Orientation", 1) == 1
    )


def mapped(path: Path, offset: int, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """As `np.memmap`, which takes three times as long: it resolves the path every time."""
    with decoding(path), path.open("rb", buffering=0) as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(mapping, dtype, math.prod(shape), offset).reshape(shape)


def check_page(name: str, page: Any) -> None:
    check_size(name, page.keyframe.imagelength, page.keyframe.imagewidth)
    ends = (start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends) > page.parent.filehandle.size:
        raise InputError(f"{name} is cut short: part of the picture is missing.")


def read_page(page: Any, workers: int | None = None) -> np.ndarray:
    """As a viewer shows it. Its file must be open."""
    key = page.keyframe
    if key.photometric == PHOTOMETRIC.YCBCR and key.compression not in _JPEG:
        from imagecodecs import tiff_decode  # libtiff, which also undoes subsampled colour

        with Path(page.parent.filehandle.path).open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return tiff_decode(content, index=page.index, asrgb=True)[..., :3].copy()
    return as_shown(page.asarray(maxworkers=workers), page)


def _from_inks(inks: np.ndarray, bits: int) -> np.ndarray:
    """CMYK as RGB, with no colour profile."""
    full = np.float32(2**bits - 1)
    paper = 1 - inks[..., :4] / full
    return np.rint(paper[..., :3] * paper[..., 3:] * full).astype(inks.dtype)


def as_shown(pixels: np.ndarray, page: Any) -> np.ndarray:
    """A page's stored values as grey or RGB, the right way up."""
    key = page.keyframe
    if key.axes[0] == "S":
        pixels = np.moveaxis(pixels, 0, -1)
    if key.photometric == PHOTOMETRIC.PALETTE:
        colours = key.colormap.T
        colours = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
        pixels = (colours[:, 0] if np.ptp(colours, axis=1).max() == 0 else colours)[pixels]
    elif key.photometric == PHOTOMETRIC.SEPARATED and key.samplesperpixel >= 4:
        pixels = _from_inks(pixels, key.bitspersample)
    elif key.photometric not in (0, 1, PHOTOMETRIC.RGB) and key.compression not in _JPEG:
        raise InputError(
            f"{page.parent.filehandle.path} has {key.photometric.name} colours; "
            "save it as grey or RGB."
        )
    elif pixels.ndim == 3:
        pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]  # without alpha
    if key.photometric == PHOTOMETRIC.MINISWHITE:
        top = 2**key.bitspersample - 1 if pixels.dtype.kind in "ub" else 0
        pixels = (top - pixels).astype(pixels.dtype)
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    turn = key.tags.valueof("Orientation", 1)
    pixels = pixels.swapaxes(0, 1) if turn >= 5 else pixels
    pixels = pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
    return pixels.copy()


def origin_notes(simulated: bool) -> dict[str, str]:
    return {"source": "simulated"} if simulated else {}


def write_tiff(
    path: StrPath, image: np.ndarray, pixel_um: float | None = None, **notes: str
) -> None:
    """`notes` are further lines for ImageJ, such as `vunit`, the unit of the values."""
    _write(path, image, pixel_um, notes, photometric="rgb" if image.ndim == 3 else "minisblack")


def write_unmeasured(
    path: StrPath, like: np.ndarray, pixel_um: float | None = None, **notes: str
) -> None:
    """A map of the shape of `like` that is NaN everywhere. It takes a few kilobytes a megapixel."""
    rows, columns = like.shape
    row = zlib.compress(np.full(columns, np.nan, "<f4").tobytes())
    layout = {"shape": like.shape, "dtype": "<f4", "compression": "zlib", "rowsperstrip": 1}
    _write(path, itertools.repeat(row, rows), pixel_um, notes, photometric="minisblack", **layout)


def _write(
    path: StrPath, pixels: Any, pixel_um: float | None, notes: Mapping[str, str], **layout: Any
) -> None:
    lines = {"ImageJ": "1.11a", "images": "1", **({"unit": "um"} if pixel_um else {}), **notes}
    with atomic(path) as draft:
        tifffile.imwrite(
            draft,
            pixels,
            **layout,
            description="".join(f"{name}={value}\n" for name, value in lines.items()),
            resolution=(1 / (pixel_um or 1),) * 2,
            resolutionunit="none",
            metadata=None,
        )
