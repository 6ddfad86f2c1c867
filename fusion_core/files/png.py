"""The metadata of a PNG. OpenCV writes none, and Pillow cannot write 16-bit colour."""

import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_HEADER_BYTES = 33  # the signature and the IHDR chunk, which must come first


def with_metadata(content: bytes, pixel_um: float | None, notes: Mapping[str, str]) -> bytes:
    """The PNG with text chunks for `notes`, and its pixel size as both sCAL and text.

    Not pHYs, which is the size to print at: a word processor would show the picture at life size.
    """
    chunks = []
    if pixel_um:
        metres = f"{pixel_um * 1e-6:.9g}"
        chunks.append(_chunk(b"sCAL", f"\x01{metres}\0{metres}"))  # unit 1 is the metre
        notes = {"pixel_um": f"{pixel_um:.9g}", **notes}
    chunks += [_chunk(b"tEXt", f"{name}\0{text}") for name, text in notes.items()]
    return b"".join([content[:_HEADER_BYTES], *chunks, content[_HEADER_BYTES:]])


def read_notes(path: Path) -> dict[str, Any]:
    """The text chunks that come before the pixels."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # no pixel is read
    with Image.open(path) as header:
        return {str(name): value for name, value in header.info.items()}


def _chunk(kind: bytes, text: str) -> bytes:
    data = text.encode("latin-1")
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
