"""A video as a focus sweep. It is decoded once, and its frames are then read in any order."""

import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path
from weakref import WeakValueDictionary

import cv2
import numpy as np

from fusion_core.files import tiff
from fusion_core.files.series import TIME, Series
from fusion_core.files.video_changes import Changes, thumbnail
from fusion_core.files.video_frames import Decoded, count_frames, decode
from fusion_core.files.video_length import check_whole
from fusion_core.files.video_repeats import find_pictures
from fusion_core.model.frame_cache import FrameCache
from fusion_core.model.notes import warning
from fusion_core.model.progress import Progress, counting, silent
from fusion_core.model.stack import Source
from fusion_core.model.video import Video
from fusion_core.parallel import in_parallel

_STEP = "Reading the video"
_UNEVEN = 1.75  # times the usual interval; changing a frame rate gives less, a lost frame more

# The window opens a stack again after each change of its options.
_in_use: WeakValueDictionary[tuple[Path, int, int], _Frames] = WeakValueDictionary()


def describe(path: Path, progress: Progress = silent) -> list[Series]:
    status = path.stat()
    key = path, status.st_size, status.st_mtime_ns
    frames = _in_use[key] = _in_use.get(key) or _Frames(path, progress)

    def plane(at: Mapping[str, int]) -> Source:
        return frames.source(at[TIME])

    video = frames.video
    axes = {TIME: len(video.times_s)}
    return [Series("", *frames.shape, axes, plane, warnings=_warnings(video), video=video)]


class _Frames:
    def __init__(self, path: Path, progress: Progress) -> None:
        check_whole(path)
        count = count_frames(path)
        self._path, self._cache = path, FrameCache(count)
        self._lock = threading.Lock()
        self._decoder: Generator[Decoded] | None = None
        self._next = 0  # the index that `_decoder` gives next
        self._has_colour = False
        times_s: list[float] = []
        thumbnails, kinds, white, grey = [], "", 255, []
        tick = counting(progress, count, _STEP)
        with closing(decode(path)) as decoder:
            for frame, small in in_parallel(self._keep, enumerate(decoder)):
                tick()
                if frame.pixels.ndim == 2:
                    grey.append(self.source(len(times_s)))
                thumbnails.append(small)
                times_s.append(frame.time_s)
                self.shape: tuple[int, int] = frame.pixels.shape[:2]
                self._has_colour |= frame.pixels.ndim == 3
                kinds += frame.kind
                if frame.pixels.dtype == np.uint16:  # it may use only 10 or 12 bits
                    white = max(white, 2 ** int(frame.pixels.max()).bit_length() - 1)
        for source in grey if self._has_colour else ():
            progress(1, _STEP)
            pixels = self._cache.get(source.key, source.load)
            self._cache.put(source.key, self._like_the_others(pixels))
        pictures = find_pictures(Changes(thumbnails, white, kinds, partial(progress, 1, _STEP)))
        repeats = set(range(len(times_s))).difference(pictures.firsts)
        self.video = Video(
            str(path),
            _rising(times_s),
            frozenset(index + 1 for index in repeats),
            [index + 1 for index in pictures.pauses],
            pictures.is_count_sure,
            self._cache,
        )

    def source(self, index: int) -> Source:
        name = f"{self._path}, frame {index + 1}"
        return Source(name, partial(self._load, index), number=index + 1)

    def _keep(self, numbered: tuple[int, Decoded]) -> tuple[Decoded, np.ndarray]:
        index, frame = numbered
        self._cache.put(self.source(index).key, frame.pixels)
        return frame, thumbnail(frame.pixels)

    def _load(self, index: int) -> np.ndarray:
        return self._like_the_others(self._decode_again(index))

    def _like_the_others(self, pixels: np.ndarray) -> np.ndarray:
        is_odd = self._has_colour and pixels.ndim == 2
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if is_odd else pixels

    def _decode_again(self, index: int) -> np.ndarray:
        """Only if the disk had no room for it."""
        with self._lock, tiff.decoding(self._path):
            if self._decoder is None or index < self._next:
                self._decoder, self._next = decode(self._path), 0
            for _ in range(self._next, index + 1):
                frame = next(self._decoder)
            self._next = index + 1
            return frame.pixels


def _rising(times_s: Sequence[float]) -> list[float]:
    """A frame with no time stamp, as the last of H.264 in AVI, follows at the usual interval."""
    intervals = np.diff(times_s)
    usual = float(np.median(intervals[intervals > 0])) if (intervals > 0).any() else np.nan
    rising = [times_s[0]]
    for time_s in times_s[1:]:
        rising.append(time_s if time_s > rising[-1] else rising[-1] + usual)
    return rising


def _warnings(video: Video) -> tuple[str, ...]:
    notes = []
    if video.repeats:
        ranges = _ranges(sorted(video.repeats))
        notes.append(warning("repeats_dropped", count=len(video.repeats), frames=ranges))
    intervals = np.diff(video.times_s)
    if not video.is_count_sure:
        notes.append(warning("repeats_unclear"))
    elif len(intervals) and intervals.max() > _UNEVEN * np.median(intervals):
        notes.append(warning("frame_rate_varies"))
    return tuple(notes)


def _ranges(numbers: Sequence[int]) -> list[str]:
    """As in 3, 7-9."""
    runs = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    listed = ([number for _, number in run] for _, run in runs)
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in listed]
