"""Read a stack for the user to look over, as often as they change their mind."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.files.images import is_picture, read_image
from fusion_core.files.ordering import order_frames, pick_frames
from fusion_core.files.placing import LeaveOut
from fusion_core.files.series import ChoiceNeeded
from fusion_core.files.stacks import read_stack
from fusion_core.imaging.pixels import Levels, fitted, to_display
from fusion_core.model.calibration import Calibration
from fusion_core.model.progress import Progress
from fusion_core.model.stack import MAX_FRAMES, Reason, Source, Stack

_OVERSAMPLING = 4  # pixels a side that are averaged into one of a thumbnail; more would not show

type Loader = Callable[[], np.ndarray]


class Tile(NamedTuple):
    """One picture of the input, whether the stack uses it or not."""

    name: str  # as a `Source` has it
    number: int | None = None
    load: Loader | None = None
    height: float | None = None  # in the stack's unit
    reason: Reason | None = None  # why it is left out


class Reader:
    """Every stack that it reads from its paths shares the frames that are decoded already."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = list(paths)
        # Of the last reading, as a `Stack` has them. After an error, as far as it got.
        self.choice: dict[str, int] = {}
        self.choices: dict[str, tuple[str, ...]] = {}
        self._last: Stack | None = None
        self._sources: dict[str, Source] = {}  # of every frame that a reading has had, by name

    def read(self, choice: dict[str, int], leave_out: LeaveOut, progress: Progress) -> Stack:
        """Where a choice is needed and not given, it takes the first on offer."""
        stack = self._open(choice, leave_out, progress)
        if self._last and self._last.choice == stack.choice:
            stack.cache = self._last.cache
        else:
            self._sources = {}
        self._last = stack
        self._sources |= {frame.name: frame for frame in stack.frames}
        return stack

    def _open(self, choice: dict[str, int], leave_out: LeaveOut, progress: Progress) -> Stack:
        self.choice = choice
        self.choices = {axis: names for axis, names in self.choices.items() if axis in self.choice}
        while True:
            try:
                stack = read_stack(self.paths, self.choice, leave_out, progress)
            except ChoiceNeeded as needed:
                self.choice = self.choice | {needed.axis: 1}
                self.choices = self.choices | {needed.axis: needed.names}
            else:
                self.choice, self.choices = stack.choice, stack.choices
                return stack

    def _loader(self, stack: Stack, name: str) -> Loader | None:
        source = self._sources.get(name)
        return partial(stack.decoded, source) if source else _file_loader(name)

    def tiles(self, stack: Stack) -> list[Tile]:
        """In focus order. A frame that is left out stays beside those it was saved between."""
        kept = [
            Tile(frame.name, frame.number, partial(stack.__getitem__, index), height)
            for index, (frame, height) in enumerate(zip(stack.frames, stack.heights, strict=True))
        ]
        places = {frame.number: index for index, frame in enumerate(stack.frames)}
        sign = 1 if stack.frames[0].number <= stack.frames[-1].number else -1
        numbers = sorted(sign * number for number in places)

        def place(tile: Tile) -> tuple[int, int]:
            if tile.number is None:
                return len(kept), 0
            if tile.number in places:
                return places[tile.number], sign * tile.number
            before = bisect_left(numbers, sign * tile.number)
            return places[sign * numbers[before - 1]] if before else -1, sign * tile.number

        others = [
            Tile(name, number, self._loader(stack, name), reason=reason)
            for name, reason, number in stack.left_out
            if reason is not Reason.REPEAT  # a video may have hundreds; its warning names them
        ]
        return sorted([*kept, *others], key=place)

    def loose_tiles(self) -> list[Tile]:
        """The picture files of a stack that does not open, so that a bad one can be left out."""
        files = self.paths
        with suppress(InputError, OSError):
            if len(files) == 1:
                files = pick_frames(list(filter(is_picture, sorted(files[0].glob("*")))))[0]
            if 1 < len(files) <= MAX_FRAMES and all(map(is_picture, files)):
                names = map(str, order_frames(files).paths)
                return [Tile(name, load=_file_loader(name)) for name in names]
        return []


def _file_loader(name: str) -> Loader | None:
    """None for a page or plane within a file."""
    return partial(read_image, name) if is_picture(Path(name)) else None


def with_scale(stack: Stack, scale: Calibration, speed_um_s: float | None = None) -> Stack:
    """A copy that has what the user knows, and shares the frames."""
    scaled = copy(stack)
    scaled.set_speed(speed_um_s)
    scaled.recalibrate(scale)
    return scaled


def missing_scale(stack: Stack) -> list[str]:
    """The fields of its calibration that measuring needs, and nothing has given."""
    needed = ("pixel_um",) if stack.is_picture else ("pixel_um", "step_um", "bottom_up")
    return [name for name in needed if getattr(stack.calibration, name) is None]


def thumbnail(frame: np.ndarray, longest_px: int, levels: Levels | None) -> np.ndarray:
    """The same `levels` for all frames keep a dark one dark."""
    stride = max(max(frame.shape[:2]) // (_OVERSAMPLING * longest_px), 1)
    return fitted(to_display(frame[::stride, ::stride], levels), longest_px)
