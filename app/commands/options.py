"""Options and terminal output that several commands share."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.jobs.fusing import StackOptions
from app.settings.presets import check_smoothing, load_preset
from fusion_core.errors import InputError
from fusion_core.files.series import CHOICES
from fusion_core.fusion import with_defaults
from fusion_core.methods import METHODS
from fusion_core.model.calibration import Calibration
from fusion_core.model.parameters import parse_number
from fusion_core.model.progress import Progress, silent
from fusion_core.model.result import Recipe
from fusion_core.model.stack import MAX_FRAMES

METHOD_LIST = ", ".join(f"{name} ({title.lower()})" for name, title in METHODS.items())


def number(text: str) -> float:
    """An argparse type that takes a decimal comma too."""
    try:
        return parse_number(text, "the value")
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None


def add_output(parser: argparse.ArgumentParser, help: str = "the result folder") -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help=help)


def add_scale(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--step-um", type=number, metavar="S", help="Z step between frames")
    parser.add_argument("--pixel-um", type=number, metavar="P", help="pixel size on the specimen")
    direction = parser.add_mutually_exclusive_group()
    for flag, value, where in (("--bottom-up", True, "lowest"), ("--top-down", False, "highest")):
        direction.add_argument(
            flag,
            dest="bottom_up",
            action="store_const",
            const=value,
            help=f"the first frame has the {where} focus",
        )


def scale_from(args: argparse.Namespace) -> Calibration:
    return Calibration(args.pixel_um, args.step_um, args.bottom_up)


def add_stack(
    parser: argparse.ArgumentParser,
    help: str = "a folder, a multi-page file or video, or one or more pictures",
) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=help)
    add_scale(parser)
    parser.add_argument(
        "--speed-um-s", type=number, metavar="V", help="speed of the focus in a video, in µm/s"
    )
    parser.add_argument("--flat", type=Path, metavar="FILE", help="a flat-field picture")
    for axis in CHOICES:
        parser.add_argument(
            f"--{axis}", type=int, metavar="N", help=f"which {axis} of a file, counted from 1"
        )
    parser.add_argument(
        "--leave-out",
        type=frame_list,
        action="extend",
        default=[],
        metavar="FRAMES",
        help="frames not to use, counted from 1, as in 3,7-9; or one frame's file name",
    )


def frame_list(text: str) -> list[int | str]:
    """An argparse type: numbers and ranges, or else a file's name."""
    ranges = [re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part) for part in text.split(",")]
    if not all(ranges):
        return [Path(text).name]
    ends = [sorted((int(found[1]), int(found[2] or found[1]))) for found in ranges if found]
    if max(last for _, last in ends) > MAX_FRAMES:
        raise argparse.ArgumentTypeError(f"a stack has at most {MAX_FRAMES} frames")
    return [number for first, last in ends for number in range(first, last + 1)]


def stack_options_from(args: argparse.Namespace) -> StackOptions:
    choice = {axis: getattr(args, axis) for axis in CHOICES if getattr(args, axis) is not None}
    return StackOptions(scale_from(args), choice, args.flat, tuple(args.leave_out), args.speed_um_s)


def add_set(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a parameter"
    )


def pairs_from(settings: Sequence[str]) -> dict[str, str]:
    """The values of `--set`."""
    for setting in settings:
        if "=" not in setting:
            raise InputError(f"--set needs KEY=VALUE, not '{setting}'.")
    pairs = (setting.split("=", 1) for setting in settings)
    return {key.strip().replace("-", "_"): value for key, value in pairs}


def add_fusion(parser: argparse.ArgumentParser) -> None:
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--method", metavar="NAME", help=f"{METHOD_LIST}; default: surface")
    start.add_argument("--preset", metavar="NAME", help="a parameter set saved in the window")
    add_set(parser)
    parser.add_argument("--no-align", action="store_true", help="do not correct drift")
    parser.add_argument("--denoise", action="store_true", help="apply sparse-code denoising")
    parser.add_argument(
        "--denoise-strength",
        type=number,
        metavar="K",
        help="1 removes what is surely noise, 2 all graininess; default with --denoise: 1",
    )
    parser.add_argument(
        "--denoise-one-pass", action="store_true", help="denoise by the paper's shrinkage alone"
    )
    parser.add_argument(
        "--smoothing-um",
        type=number,
        metavar="L",
        help="cut-off of a Gaussian filter on the heights; 0 is off; default: adapts to each place",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")


def recipe_from(args: argparse.Namespace) -> Recipe:
    start = load_preset(args.preset) if args.preset else Recipe(args.method or Recipe.method)
    strength = args.denoise_strength
    recipe = Recipe(
        start.method,
        start.parameters | pairs_from(args.set),
        align=start.align and not args.no_align,
        denoise=start.denoise or args.denoise or args.denoise_one_pass or strength is not None,
        denoise_strength=start.denoise_strength if strength is None else strength,
        denoise_one_pass=start.denoise_one_pass or args.denoise_one_pass,
        smoothing_um=start.smoothing_um if args.smoothing_um is None else args.smoothing_um,
    )
    check_smoothing(recipe)
    return with_defaults(recipe)


def say(message: str) -> None:
    """Messages go to standard error, so that standard output holds only data."""
    print(message, file=sys.stderr)


def warn(*warnings: str) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; nothing in a pipe or a log."""
    if not sys.stderr.isatty():
        yield silent
        return
    from tqdm import tqdm

    layout = "{desc:24} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
    with tqdm(total=1000, bar_format=layout, leave=False) as bar:

        def show(done: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(max(int(done * 1000) - bar.n, 0))

        yield show
