"""Decode a video from its start, through OpenCV's FFmpeg. Seeking is slow, and inexact."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.stack import MAX_FRAMES, check_size

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet: we report failures ourselves

_GREY_FORMATS = (b"Y800", b"Y1\0\x10")  # of 8 and 16 bits, which OpenCV can give as they are
_KINDS = {ord("I"): "I", ord("B"): "B"}  # the rarer kinds are much like P
_TINT = 3  # grey levels between the colours of a pixel; coding leaves that much on grey
_TINT_EVERY = 4  # pixels, along each side; colour is stored at half size anyway
_FURTHER_TRIES = 100  # after a frame fails, to tell damage from the end


class Decoded(NamedTuple):
    pixels: np.ndarray  # upright, with square pixels; grey if it has no colour
    time_s: float
    kind: str  # I if it is coded by itself, P if from earlier frames, B if from later ones too


@contextmanager
def _opened(path: Path, *settings: int) -> Iterator[cv2.VideoCapture]:
    # Given a name, FFmpeg would find patterns in it, and OpenCV fails on some characters.
    with path.open("rb") as file:
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, list(settings))
        try:
            if not capture.isOpened():
                raise InputError(
                    f"{path} has no video that can be read: it is damaged, was not finished, or "
                    "has an unknown codec. Convert it to MP4, or export its frames as pictures."
                )
            yield capture
        finally:
            capture.release()


def count_frames(path: Path) -> int:
    """At most so many. It keeps the limits without decoding; headers' counts are often guesses."""
    with _opened(path, cv2.CAP_PROP_FORMAT, -1) as packets:
        sides = cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH
        check_size(str(path), *(int(packets.get(side)) for side in sides))
        for count in range(MAX_FRAMES + 1):
            if not packets.grab():
                return count
    raise InputError(
        f"{path} has more than {MAX_FRAMES} frames, which is the limit; trim it to the sweep."
    )


def decode(path: Path) -> Generator[Decoded]:
    with _opened(path) as capture:
        stored_as = int(capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)) % 2**32
        if stored_as.to_bytes(4, "little") in _GREY_FORMATS:
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        size, count = _square_size(capture), 0
        check_size(str(path), *size[::-1])
        while (frame := capture.read()[1]) is not None:
            pixels = _grey_or_rgb(frame)
            if pixels.shape[1::-1] != size:
                pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
            kind = _KINDS.get(int(capture.get(cv2.CAP_PROP_FRAME_TYPE)), "P")
            yield Decoded(pixels, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, kind)
            count += 1
        if not count or any(capture.grab() for _ in range(_FURTHER_TRIES)):
            raise InputError(f"{path} is damaged: frame {count + 1} cannot be decoded.")


def _square_size(capture: cv2.VideoCapture) -> tuple[int, int]:
    """Columns and rows as a player shows them: camcorders store pixels that are not square."""
    columns, rows = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    wide, high = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    stretch = wide / high if wide > 0 and high > 0 else 1
    if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90:
        return round(columns), round(rows * stretch)
    return round(columns * stretch), round(rows)


def _grey_or_rgb(frame: np.ndarray) -> np.ndarray:
    if frame.ndim == 2:
        return frame
    sample = cv2.resize(frame, None, None, 1 / _TINT_EVERY, 1 / _TINT_EVERY, cv2.INTER_NEAREST)
    blue, green, red = cv2.split(sample)
    is_grey = max(cv2.norm(green, other, cv2.NORM_INF) for other in (blue, red)) <= _TINT
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY if is_grey else cv2.COLOR_BGR2RGB)
