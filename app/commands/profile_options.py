"""The options that place profiles."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import replace

from fusion_core.analysis.parameters import parse_pixel
from fusion_core.analysis.topography.profile import MAX_WIDTH_PX, ProfileLine
from fusion_core.errors import InputError

_EACH = "give it once for all lines, or once for each"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--line",
        nargs=2,
        action="append",
        metavar="X,Y",
        help="the ends of a profile, in pixels; may be repeated, and replaces the saved lines",
    )
    parser.add_argument(
        "--width-um",
        type=float,
        action="append",
        metavar="W",
        help=f"average a profile across this width; {_EACH}",
    )
    parser.add_argument(
        "--cursors-um",
        nargs=2,
        type=float,
        action="append",
        metavar=("A", "B"),
        help=f"read a profile between these distances from its start; {_EACH}",
    )


def are_given(args: argparse.Namespace) -> bool:
    return bool(args.line or args.width_um or args.cursors_um)


def edited(
    args: argparse.Namespace, saved: Sequence[ProfileLine], pixel_um: float | None
) -> tuple[ProfileLine, ...]:
    lines = [_line(*ends) for ends in args.line] if args.line else list(saved)
    if pixel_um:  # without one, the command refuses the result
        for index, width_um in enumerate(_for_each(lines, args.width_um, "--width-um")):
            lines[index] = _with_width(lines[index], width_um, pixel_um)
        for index, cursors_um in enumerate(_for_each(lines, args.cursors_um, "--cursors-um")):
            lines[index] = _with_cursors(lines[index], cursors_um, pixel_um)
    return tuple(lines)


def _line(start: str, end: str) -> ProfileLine:
    ends = parse_pixel(start), parse_pixel(end)
    if ends[0] == ends[1]:
        raise InputError(f"The line from {start} to {end} has no length.")
    return ProfileLine(ends)


def _for_each[Value](
    lines: Sequence[ProfileLine], values: list[Value] | None, option: str
) -> list[Value]:
    if not values or len(values) == len(lines):
        return values or []
    if len(values) > 1:
        raise InputError(f"{option} is given {len(values)} times; {_EACH} of the {len(lines)}.")
    return values * len(lines)


def _with_width(line: ProfileLine, width_um: float, pixel_um: float) -> ProfileLine:
    widest_um = MAX_WIDTH_PX * pixel_um
    if not 0 <= width_um <= widest_um:
        raise InputError(f"--width-um must be from 0 to {widest_um:g}, not {width_um:g}.")
    return replace(line, width_px=max(round(width_um / pixel_um), 1))


def _with_cursors(line: ProfileLine, cursors_um: list[float], pixel_um: float) -> ProfileLine:
    if not line.ends or line.ends[0] == line.ends[1]:
        raise InputError("--cursors-um needs a line; add --line.")
    length_um = math.dist(*line.ends) * pixel_um
    if not all(0 <= place <= length_um + pixel_um / 2 for place in cursors_um):
        raise InputError(f"--cursors-um must be from 0 to {length_um:.4g}, the line's length.")
    first, second = (min(place / length_um, 1) for place in cursors_um)
    return replace(line, cursors=(first, second))
