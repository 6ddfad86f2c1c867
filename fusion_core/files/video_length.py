"""Whether a video file is whole. FFmpeg plays what there is of one, and does not say."""

import struct
from pathlib import Path
from typing import BinaryIO

from fusion_core.errors import InputError
from fusion_core.files.vendors import check_length

_HEADER_BYTES = 4096
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"skip", b"wide", b"pnot")
_MATROSKA, _SEGMENT = bytes.fromhex("1a45dfa3"), bytes.fromhex("18538067")
_ASF, _ASF_PROPERTIES = bytes.fromhex("3026b2758e66cf11"), bytes.fromhex("a1dcab8c47a9cf11")
_STREAMS = (b"\0\0\1", b"FLV", b"OggS")  # MPEG programs and the like, which state no length
_PACKET_MARK = b"G"  # MPEG transport streams have it every 188 bytes, or after 4 more every 192
_UNKNOWN = 0xFFFFFFFF  # the length of an AVI that was written to a pipe


def check_whole(path: Path) -> None:
    """This also keeps other files from FFmpeg, which would follow a playlist to what it names."""
    with path.open("rb") as file:
        head = file.read(_HEADER_BYTES)
        if head[4:8] in _FIRST_BOXES:
            check_length(path, _end_of_boxes(file))
        elif head.startswith(b"RIFF") and head[8:11] == b"AVI":
            check_length(path, _end_of_chunks(file))
        elif head.startswith(_MATROSKA):
            check_length(path, _end_of_segment(head))
        elif head.startswith(_ASF):
            size_at = head.find(_ASF_PROPERTIES) + 40
            is_stated = _ASF_PROPERTIES in head
            check_length(path, int.from_bytes(head[size_at : size_at + 8], "little") * is_stated)
        elif not (
            head.startswith(_STREAMS) or _PACKET_MARK * 3 in (head[:564:188], head[4:576:192])
        ):
            raise InputError(f"{path} is not a video, whatever its name says.")


def _end_of_boxes(file: BinaryIO) -> int:
    """MP4 and MOV. Some phones append notes of their own, which are no box."""
    end = 0
    while file.seek(end) == end and len(header := file.read(16)) == 16:
        size, kind, large_size = struct.unpack(">I4sQ", header)
        size = large_size if size == 1 else size
        if size < 8 or not kind.isalnum():  # a size of 0 runs to the end of the file
            break
        end += size
        if end > file.seek(0, 2):
            break
    return end


def _end_of_chunks(file: BinaryIO) -> int:
    """AVI, which goes on in a further chunk after each gigabyte."""
    end = 0
    while file.seek(end) == end and len(header := file.read(8)) == 8:
        kind, size = struct.unpack("<4sI", header)
        if kind != b"RIFF" or size == _UNKNOWN:
            break
        end += 8 + size
    return end


def _end_of_segment(head: bytes) -> int:
    """MKV and WebM. The size has a byte for each leading zero bit; all ones mean unknown."""
    start = head.index(_SEGMENT) + len(_SEGMENT)
    width = 9 - head[start].bit_length()
    all_ones = 2 ** (7 * width) - 1
    size = int.from_bytes(head[start : start + width]) & all_ones
    return 0 if size == all_ones else start + width + size
