"""A stack: a lazy sequence of frames, with what is known about them."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration, Origin
from fusion_core.model.checks import StationRecord
from fusion_core.model.frame_cache import FrameCache
from fusion_core.model.notes import corrections_between, disagreement
from fusion_core.model.video import Video, check_countable, without_counting_notes

MAX_FRAMES = 5_000  # 50 times the usual stack; more is a wrong file, such as a long video
MAX_PIXELS = 64_000_000  # about the largest microscope cameras; memory follows the frame size
MIN_SIDE = 16  # four cells of the height map
_SAME_STEP = 0.05  # a stage reads back a little off the step that it was given
_USUAL_SHARE = 0.2  # of a stack's gaps; fewer of one size are missing frames, not a step
_SAME_SCALE = 0.01  # a figure that the user has typed is rounded


class Source(NamedTuple):
    """Where one frame comes from."""

    name: str
    load: Callable[[], np.ndarray]
    z_um: float | None = None  # as its file records it
    number: int = 0  # from 1, in the order in which the frames were saved

    @property
    def key(self) -> tuple[str, int]:
        """In a `FrameCache`."""
        return self.name, self.number


class Reason(StrEnum):
    """Why a picture is not among a stack's frames."""

    USER = auto()
    RETAKE = auto()  # another frame has its Z
    REPEAT = auto()  # a video shows the same in another frame
    UNRELATED = auto()  # it is not named like the frames


class LeftOut(NamedTuple):
    name: str
    reason: Reason
    number: int | None = None  # as a `Source` has it; an unrelated picture has none


def is_a_step(step: float, gaps: np.ndarray) -> bool:
    """Whether many of the gaps between frames are of this size."""
    return bool(np.mean(np.abs(gaps / step - 1) <= _SAME_STEP) >= _USUAL_SHARE)


def check_size(name: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise InputError(
            f"{name} is {columns} x {rows} pixels; the limit is {MAX_PIXELS // 10**6} megapixels."
        )


def check_count(name: str, count: int) -> None:
    if not count:
        raise InputError(f"{name} has no frames.")
    check_most_frames(name, count)


def check_most_frames(name: str, count: int) -> None:
    if count > MAX_FRAMES:
        raise InputError(f"{name} has {count} frames; the limit is {MAX_FRAMES}.")


@dataclass(eq=False)
class Stack:
    """Index or iterate it for frames, which are read-only and read on demand by any thread.

    One picture is a stack of one frame, with no Z step and no direction.
    """

    frames: Sequence[Source]
    calibration: Calibration = field(default_factory=Calibration)
    steps: Sequence[float] = ()  # each frame's distance from the first; empty means 0, 1, 2 ...
    paths: tuple[str, ...] = ()  # what `read_stack` needs to find the frames again
    choice: dict[str, int] = field(default_factory=dict)  # the channel or time that was taken
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the names of all on offer
    leave_out: tuple[int | str, ...] = ()  # as the user gave it
    left_out: tuple[LeftOut, ...] = ()
    origins: dict[str, Origin] = field(default_factory=dict)  # read it through `origin`
    reversible: bool = False  # whether the files leave open which end of the stack is its first
    video: Video | None = None
    speed_um_s: float | None = None  # of the focus, if a video's frames were placed by it
    flat: np.ndarray | None = None  # a picture of an even field, for flat-field correction
    flat_path: str | None = None
    warnings: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()  # of the result that this stack was read through
    sample: str = ""
    simulated: bool = False
    hdr: bool = False  # whether each frame is merged from several exposures
    station: StationRecord = field(default_factory=StationRecord)
    cache: FrameCache = field(default_factory=FrameCache, repr=False)  # stacks may share one

    def __post_init__(self) -> None:
        check_count("The stack", len(self))
        self.steps = list(self.steps) or range(len(self))
        if self.is_picture:
            self.calibration = self.calibration.without_z()
        self.cache.expect(len(self))
        first = self.decoded(self.frames[0])
        self.shape, self.dtype = first.shape, first.dtype
        if first.ndim != 2 and first.shape[2:] != (3,):
            raise InputError(f"{self.frames[0].name} is neither grey nor RGB: {first.shape}.")
        check_size(self.frames[0].name, *self.shape[:2])
        if min(self.shape[:2]) < MIN_SIDE:
            raise InputError(
                f"{self.frames[0].name} is {_describe(first.shape, first.dtype)}; "
                f"frames need at least {MIN_SIDE} pixels a side."
            )

    @classmethod
    def of(cls, frames: Sequence[np.ndarray] | np.ndarray, **known: Any) -> Stack:
        """Of arrays in memory: ([frames,] rows, columns[, 3]) or a list of frames."""
        # No frame is as narrow as three pixels, so a last axis of three is colour.
        if isinstance(frames, np.ndarray) and (frames.ndim < 3 or frames.shape[2:] == (3,)):
            frames = [frames]
        arrays = [np.ascontiguousarray(frame) for frame in frames]
        return cls([Source(f"Frame {k}", a.view) for k, a in enumerate(arrays)], **known)

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> np.ndarray:
        source = self.frames[index]
        frame = self.decoded(source)
        if (frame.shape, frame.dtype) != (self.shape, self.dtype):
            raise InputError(
                f"{source.name} is {_describe(frame.shape, frame.dtype)}, but "
                f"{self.frames[0].name} is {_describe(self.shape, self.dtype)}."
            )
        return frame

    def decoded(self, source: Source) -> np.ndarray:
        """Also of a frame that this stack leaves out."""
        return self.cache.get(source.key, partial(_load, source))

    @property
    def is_picture(self) -> bool:
        return len(self) == 1

    @property
    def is_focused_by_hand(self) -> bool:
        """Its frames then lie unevenly and in any order, so they give a picture and no heights."""
        return any(getattr(note, "code", "") == "focused_by_hand" for note in self.warnings)

    @property
    def heights(self) -> list[float]:
        """Each frame's focus in `calibration.height_unit`: up is positive, the first is at 0."""
        return [step * self.calibration.rise_per_step + 0 for step in self.steps]

    def origin(self, of: str) -> Origin:
        """Where "z", "step_um", "bottom_up" or "pixel_um" came from."""
        return self.origins.get(of, Origin.UNKNOWN)

    def recalibrate(self, change: Calibration, origin: Origin = Origin.OPTION) -> None:
        """Take what `change` knows. A record of corrections goes on, if there is one."""
        if self.is_picture:
            change = change.without_z()
        if self.reversible and origin is Origin.OPTION and change.bottom_up is False:
            self.start_at(self.frames[-1].number)
        if change.step_um:
            check_countable(self.warnings)
        old = self.calibration
        if origin is Origin.OPTION and self._is_another_step(change.step_um):
            change = replace(change, step_um=None)
        self.calibration = old.overridden_by(change)
        for name, value in vars(change).items():
            if value is not None and value != getattr(old, name):
                self.warnings += self._contradicted(name, getattr(old, name), value, origin)
                self.origins = self.origins | {name: origin}
        if self.corrections:
            self.corrections += corrections_between(old, self.calibration)

    def set_speed(self, speed_um_s: float | None, origin: Origin = Origin.OPTION) -> None:
        """Place a video's frames by their times. The step becomes their usual distance."""
        if speed_um_s is None or self.is_picture:
            return
        if self.video is None:
            raise InputError(
                f"{self.sample or 'The stack'} is no video, so give its Z step, not a speed."
            )
        travel = self.video.travel_um([frame.number for frame in self.frames], speed_um_s)
        step_um = float(f"{np.quantile(np.diff(travel), 0.5, method='lower'):.6g}")
        self.speed_um_s, self.warnings = speed_um_s, without_counting_notes(self.warnings)
        self.recalibrate(Calibration(step_um=step_um), origin)
        self.steps = np.round(travel / step_um, 4).tolist()
        self.origins = self.origins | {"z": Origin.METADATA}

    def start_at(self, number: int) -> None:
        """Turn the stack round if its last frame has this number. Each frame keeps its height."""
        self.reversible = False
        if self.frames[-1].number == number != self.frames[0].number:
            self.frames = self.frames[::-1]
            self.steps = [self.steps[-1] - step for step in reversed(self.steps)]
            if (bottom_up := self.calibration.bottom_up) is not None:
                self.calibration = replace(self.calibration, bottom_up=not bottom_up)

    def _is_another_step(self, step_um: float | None) -> bool:
        """Whether this names another of the files' uneven steps, and so corrects nothing."""
        usual = self.calibration.step_um
        if not (step_um and usual and self.origin("step_um") is self.origin("z")):
            return False
        gaps = np.diff(self.steps) * usual
        return is_a_step(step_um, gaps) and abs(step_um / usual - 1) > 2 * _SAME_STEP

    def _contradicted(self, name: str, old: Any, new: Any, origin: Origin) -> tuple[str, ...]:
        was_read = self.origin(name) in (Origin.CAPTURE, Origin.METADATA, Origin.NAMES)
        if name == "objective" or not was_read or math.isclose(old, new, rel_tol=_SAME_SCALE):
            return ()
        return (disagreement(name, origin, new, self.origin(name), old),)

    def checksum(self) -> int:
        return zlib.crc32(self[len(self) // 2].data)

    def check_fused_as(self, frame_count: int, checksum: int) -> None:
        """Refuse frames that are not those of a result. A checksum of 0 is unknown."""
        if not checksum or (len(self), self.checksum()) == (frame_count, checksum):
            return
        # Earlier versions kept the retakes, and some frames in another order.
        retakes = [each.number for each in self.left_out if each.reason is Reason.RETAKE]
        if len(self) + len(retakes) != frame_count or not (
            frame_count // 2 + 1 in retakes  # the frame of the checksum
            or any(zlib.crc32(self[k].data) == checksum for k in range(len(self)))
        ):
            raise InputError(f"The frames of {self.sample} have changed since they were fused.")

    def only(self, indices: Sequence[int]) -> Stack:
        """Some of the frames, each at its own height."""
        frames, steps = [self.frames[k] for k in indices], [self.steps[k] for k in indices]
        return replace(self, frames=frames, steps=steps)


def _load(source: Source) -> np.ndarray:
    frame = source.load()
    if frame.dtype.kind == "f" and not np.isfinite(frame).all():
        raise InputError(f"{source.name} has pixels that are NaN or infinite.")
    frame.flags.writeable = False
    return frame


def _describe(shape: tuple[int, ...], dtype: np.dtype) -> str:
    return f"{shape[1]} x {shape[0]} {'colour' if len(shape) == 3 else 'grey'} {dtype.name}"
