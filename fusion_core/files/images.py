"""Single pictures in any of the usual formats."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
import tifffile

from fusion_core.errors import InputError
from fusion_core.files import png, tiff
from fusion_core.files.stored import StrPath, atomic
from fusion_core.model.stack import check_size

SUFFIXES = tiff.SUFFIXES | {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".webp"}
_JPEG_END = b"\xff\xd9"

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # we report failures ourselves


def is_picture(path: Path) -> bool:
    """By its name. Hidden files, such as the `._z1.tif` of macOS, are not."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def read_image(path: StrPath) -> np.ndarray:
    """The picture as a viewer shows it: grey or RGB, upright, at its own bit depth."""
    return np.require(open_image(Path(path))(), requirements=["OWNDATA", "WRITEABLE"])


def open_image(path: Path) -> Callable[[], np.ndarray]:
    """Check the file's header now, and return a function that reads its pixels."""
    with tiff.decoding(path):
        if path.stat().st_size == 0:
            raise InputError(f"{path} is empty.")
        return _open_tiff(path) if path.suffix.lower() in tiff.SUFFIXES else _open_other(path)


def _open_tiff(path: Path) -> Callable[[], np.ndarray]:
    with tifffile.TiffFile(path) as file:
        page, *others = tiff.full_pages(file)
        if any(other.shape == page.shape for other in others):
            raise InputError(
                f"{path} holds {len(others) + 1} pictures, not one; open it as a stack by itself."
            )
        tiff.check_page(str(path), page)
        if tiff.is_plain(page):
            return partial(tiff.mapped, path, page.dataoffsets[0], page.shape, page.dtype)
    return partial(_decode_tiff, path)


def _decode_tiff(path: Path) -> np.ndarray:
    with tiff.decoding(path), tifffile.TiffFile(path) as file:
        return tiff.read_page(tiff.full_pages(file)[0], workers=1)


def _open_other(path: Path) -> Callable[[], np.ndarray]:
    from PIL import Image  # reads a header without the pixels, which OpenCV cannot

    Image.MAX_IMAGE_PIXELS = None  # check_size is the limit
    with Image.open(path) as header:
        check_size(str(path), header.height, header.width)
        # A camera's JPEG has previews after its picture, which are no frames.
        if header.format != "MPO" and getattr(header, "is_animated", False):
            raise InputError(f"{path} is an animation; save its frames as a multi-page TIFF.")
        if header.mode == "P" and header.palette:
            colours = np.reshape(header.getpalette() or [], (-1, 3))
            grey = not np.ptp(colours, axis=1).any()
        else:
            grey = Image.getmodebase(header.mode) == "L"
        plain_format = header.format if _is_plain(header) else None
    colours = cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB
    return partial(_decode_other, path, colours, plain_format)


def _is_plain(header: Any) -> bool:
    """Whether it is grey or RGB alone and, if it is a JPEG, upright."""
    from PIL import ExifTags

    if header.mode not in ("L", "RGB", "I;16") or "transparency" in header.info:
        return False
    try:  # a PNG would be decoded for its EXIF
        return header.format != "JPEG" or header.getexif().get(ExifTags.Base.Orientation, 1) == 1
    except Exception:  # damaged EXIF raises errors of every type, and does the pixels no harm
        return False


def _decode_other(path: Path, colours: int, plain_format: str | None) -> np.ndarray:
    """imagecodecs takes down to 0.6 of the time of OpenCV, for pixels that are shown as stored.

    It turns no picture upright, and would fill up a JPEG that is cut short.
    """
    with tiff.decoding(path):
        content = path.read_bytes()
        if plain_format == "JPEG" and content.endswith(_JPEG_END):
            return imagecodecs.jpeg8_decode(content)
        if plain_format == "PNG" and b"eXIf" not in content:
            return imagecodecs.png_decode(content)
        image = cv2.imdecode(np.frombuffer(content, np.uint8), colours | cv2.IMREAD_ANYDEPTH)
        if image is None:
            raise ValueError("its pixels cannot be decoded")
        return image


def read_notes(path: Path) -> dict[str, Any]:
    """The notes that `write_image` puts into a TIFF or a PNG, among any others."""
    with tiff.decoding(path):
        if path.suffix.lower() in tiff.SUFFIXES:
            with tifffile.TiffFile(path) as file:
                return file.imagej_metadata or {}
        return png.read_notes(path) if path.suffix.lower() == ".png" else {}


def write_image(
    path: StrPath, image: np.ndarray, pixel_um: float | None = None, simulated: bool = False
) -> None:
    """Write grey or RGB in the format that the suffix names, refusing one that loses depth.

    TIFF and PNG record the pixel size, and whether the picture is simulated.
    """
    suffix = Path(path).suffix.lower()
    notes = tiff.origin_notes(simulated)
    if suffix in tiff.SUFFIXES:
        tiff.write_tiff(path, image, pixel_um, **notes)
        return
    if suffix not in SUFFIXES:
        raise InputError(f"{path} does not end in a picture's suffix, such as .tif or .png.")
    if image.dtype != np.uint8 and (image.dtype, suffix) != (np.uint16, ".png"):
        raise InputError(f"{path} cannot hold {image.dtype.name} pixels; save it as .tif.")
    stored = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    content = cv2.imencode(suffix, stored)[1].tobytes()
    if suffix == ".png":
        content = png.with_metadata(content, pixel_um, notes)
    with atomic(path) as draft:
        draft.write_bytes(content)
