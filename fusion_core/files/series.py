"""How a reader describes a container file, and which of its planes are then the stack."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.model.stack import Source, check_most_frames, check_size
from fusion_core.model.video import Video

Z, SERIES, CHANNEL, TIME, POSITION = "z", "series", "channel", "time", "position"
CHOICES = (SERIES, CHANNEL, TIME, POSITION)
_COLOUR_NAMES = (("red", "green", "blue"), ("r", "g", "b"))
_PRIMARIES = ((255, 0, 0), (0, 255, 0), (0, 0, 255))


class Channel(NamedTuple):
    name: str = ""
    colour: tuple[int, int, int] | None = None  # as it is displayed: red, green, blue to 255


@dataclass(frozen=True)
class Series:
    """Planes of one size and scale, as the file's headers describe them."""

    name: str  # may be empty
    rows: int
    columns: int
    # Sizes by Z, CHANNEL, TIME, POSITION or any other word. One plane has no axes.
    axes: Mapping[str, int]
    # Given an index from 0 for each of `axes`. It is called only within the limits.
    plane: Callable[[Mapping[str, int]], Source]
    pixel_um: float | None = None
    step_um: float | None = None
    channels: Sequence[Channel] = ()
    z_in_um: bool = True  # False if the planes' Z is in a unit that the file does not name
    z_is_height: bool = True  # False if a larger Z may as well be a lower focus
    warnings: tuple[str, ...] = ()
    video: Video | None = None
    channels_may_be_z: bool = True  # False where the format has no other use for the word


class ChoiceNeeded(InputError):
    """The file holds several stacks, and the user must say which."""

    def __init__(self, path: Path, axis: str, names: Sequence[str]) -> None:
        super().__init__(
            f"{path} has {len(names)} {_plural(axis)}; "
            f"open it by itself in the window, or choose with --{axis} 1 to {len(names)}."
        )
        self.axis, self.count, self.names = axis, len(names), tuple(names)


class Chosen(NamedTuple):
    series: Series
    planes: list[Source]  # in the file's order
    choice: dict[str, int]
    choices: dict[str, tuple[str, ...]]


def choose_planes(path: Path, described: Sequence[Series], choice: Mapping[str, int]) -> Chosen:
    """The planes along the focus axis. `choice` counts from 1, and settles the other axes."""
    taken: dict[str, int] = {}
    offered: dict[str, tuple[str, ...]] = {}

    def choose(axis: str, names: Sequence[str]) -> int:
        if len(names) == 1:
            return 0
        if not 1 <= choice.get(axis, 0) <= len(names):
            raise ChoiceNeeded(path, axis, names)
        taken[axis], offered[axis] = choice[axis], tuple(names)
        return choice[axis] - 1

    stacks = _stacks(path, described)
    names = [one.name or f"Series {k}" for k, one in enumerate(stacks, 1)]
    has_positions = any(POSITION in _long_axes(one) for one in stacks)
    # Microscopes save each position of the stage as a series, so either word chooses one.
    by_position = POSITION in choice and SERIES not in choice and not has_positions
    series = stacks[choose(POSITION if by_position else SERIES, names)]
    check_size(str(path), series.rows, series.columns)

    others = _long_axes(series)
    colours = None if CHANNEL in choice else _colour_channels(series)
    if colours:
        offered[CHANNEL] = _names(series, CHANNEL)
        del others[CHANNEL]
    focus = _focus_axis(path, others, choice, focus_axes(series))
    count = others.pop(focus, 1)
    check_most_frames(str(path), count)
    where = dict.fromkeys(series.axes, 0)
    where |= {axis: choose(axis, _names(series, axis)) for axis in others}
    places = [where | {focus: k} for k in range(count)] if focus else [where]
    planes = [_in_colour(series, at, colours) if colours else series.plane(at) for at in places]
    return Chosen(series, planes, taken, offered)


def _long_axes(series: Series) -> dict[str, int]:
    return {axis: size for axis, size in series.axes.items() if size > 1}


def focus_axes(series: Series) -> set[str]:
    """The axes along which the focus may run."""
    axes = _long_axes(series).keys() - {POSITION}
    return axes if series.channels_may_be_z and not _colour_channels(series) else axes - {CHANNEL}


def _stacks(path: Path, described: Sequence[Series]) -> list[Series]:
    """The series that are most like stacks, which leaves out an overview or a label beside them."""

    def likeness(series: Series) -> int:
        axes = focus_axes(series)
        return 2 if axes - {CHANNEL} else len(axes)

    if not described:
        raise InputError(f"{path} holds no pictures.")
    best = max(map(likeness, described))
    return [series for series in described if likeness(series) == best]


def _focus_axis(
    path: Path, sizes: Mapping[str, int], choice: Mapping[str, int], possible: set[str]
) -> str:
    """Empty for one plane. Programs that know no Z call their frames times or channels."""
    depths = [axis for axis in sizes if axis not in CHOICES]
    if len(depths) > 1:
        held = " and ".join(f"{size} {_plural(axis)}" for axis, size in sizes.items())
        raise InputError(f"{path} has no single Z axis: it holds {held}.")
    unchosen = [axis for axis in (TIME, CHANNEL) if axis in possible and axis not in choice]
    return next(iter(depths + unchosen), "")


def _plural(axis: str) -> str:
    return axis if axis == SERIES else f"{axis}s" if axis in CHOICES else "planes"


def _names(series: Series, axis: str) -> tuple[str, ...]:
    given = dict(enumerate(channel.name for channel in series.channels)) if axis == CHANNEL else {}
    return tuple(given.get(k) or f"{axis.capitalize()} {k + 1}" for k in range(series.axes[axis]))


def _colour_channels(series: Series) -> list[int] | None:
    """Which channels are red, green and blue, if the channels are just those."""
    if series.axes.get(CHANNEL) != 3:
        return None
    names = [channel.name.strip().casefold() for channel in series.channels]
    for wanted in _COLOUR_NAMES:
        if set(names) == set(wanted):
            return [names.index(name) for name in wanted]
    colours = [channel.colour for channel in series.channels]
    return [colours.index(one) for one in _PRIMARIES] if set(colours) == set(_PRIMARIES) else None


def _in_colour(series: Series, where: Mapping[str, int], channels: Sequence[int]) -> Source:
    parts = [series.plane({**where, CHANNEL: channel}) for channel in channels]
    return parts[0]._replace(load=partial(_merged, parts))


def _merged(parts: Sequence[Source]) -> np.ndarray:
    planes = [part.load() for part in parts]
    # A channel that was saved with its colour as a palette is read as RGB.
    return np.dstack([plane if plane.ndim == 2 else plane.max(axis=2) for plane in planes])
