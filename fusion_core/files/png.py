"""The chunks of a PNG. OpenCV writes no metadata, and Pillow cannot write 16-bit colour."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import imagecodecs

_HEADER_BYTES = 33  # the signature and the IHDR chunk, which must come first
_GREY_BYTES = b"\x08\0\0\0\0"  # how IHDR ends for 8 bits of grey, not interlaced
_LAST_FILTER = 4  # each row begins with the number of its filter


def with_metadata(content: bytes, pixel_um: float | None, notes: Mapping[str, str]) -> bytes:
    """The PNG with text chunks for `notes`, and its pixel size as both sCAL and text.

    Not pHYs, which is the size to print at: a word processor would show the picture at life size.
    """
    chunks = []
    if pixel_um:
        metres = f"{pixel_um * 1e-6:.9g}"
        chunks.append(_text(b"sCAL", f"\x01{metres}\0{metres}"))  # unit 1 is the metre
        notes = {"pixel_um": f"{pixel_um:.9g}", **notes}
    chunks += [_text(b"tEXt", f"{name}\0{text}") for name, text in notes.items()]
    return b"".join([content[:_HEADER_BYTES], *chunks, content[_HEADER_BYTES:]])


def read_notes(path: Path) -> dict[str, Any]:
    """The text chunks that come before the pixels."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # no pixel is read
    with Image.open(path) as header:
        return {str(name): value for name, value in header.info.items()}


def uncompressed_grey(content: bytes) -> bytes | None:
    """A sound PNG of 8-bit grey, without its compression; None for any other.

    libdeflate undoes that three times as fast as libpng, which saves a fifth of the decoding.
    """
    try:
        columns, rows, kind = struct.unpack_from(">II5s", content, 16)
        if kind != _GREY_BYTES:
            return None
        size = rows * (columns + 1)
        filtered = imagecodecs.deflate_decode(b"".join(_pixel_chunks(content)), out=size)
    except struct.error, imagecodecs.DeflateError:
        return None
    if len(filtered) != size or max(filtered[:: columns + 1]) > _LAST_FILTER:
        return None
    pixels = _chunk(b"IDAT", imagecodecs.deflate_encode(filtered, level=0))
    return b"".join([content[:_HEADER_BYTES], pixels, _chunk(b"IEND", b"")])


def _pixel_chunks(content: bytes) -> Iterator[memoryview]:
    start, kind = _HEADER_BYTES, b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", content, start)
        if kind == b"IDAT":
            yield memoryview(content)[start + 8 : start + 8 + length]
        start += length + 12  # with the length, the kind and the checksum


def _text(kind: bytes, text: str) -> bytes:
    return _chunk(kind, text.encode("latin-1"))


def _chunk(kind: bytes, data: bytes | bytearray) -> bytes:
    checksum = imagecodecs.deflate_crc32(data, zlib.crc32(kind))  # far faster than zlib's
    return b"".join([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])
