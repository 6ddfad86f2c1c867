import argparse
from pathlib import Path
from typing import Any

from app.commands import options
from app.jobs.measuring import measure_folder
from app.report import wording
from app.settings.objectives import calibration_of, load_objectives
from fusion_core.analysis.pits.settings import Point
from fusion_core.analysis.pits.stored import REPORT
from fusion_core.analysis.topography.levelling import NoFlatSurface
from fusion_core.errors import InputError
from fusion_core.model.calibration import Calibration

_LIMITS = {
    "threshold": "a pit is at least this deep",
    "outline_depth": "its outline runs this far below the surface",
    "min_diameter": "its smallest equivalent diameter",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    options.add_scale(parser)
    parser.add_argument("--objective", metavar="NAME", help="take the pixel size from this one")
    level = parser.add_mutually_exclusive_group()
    level.add_argument(
        "--level", dest="form", choices=("auto", "plane", "curved", "none"), help="default: auto"
    )
    for group, flag, count, help in (
        (level, "--points", 3, "level by three pixels on the unpitted surface"),
        (parser, "--line", 2, "the pixels at the ends of the profile"),
    ):
        group.add_argument(flag, nargs=count, type=_pixel, metavar="X,Y", help=help)
    for name, help in _LIMITS.items():
        flag = f"--{name.replace('_', '-')}-um"
        parser.add_argument(
            flag, dest=name, type=options.number, metavar="D", help=f"{help}; 0: auto"
        )
    parser.add_argument("--sample", metavar="NAME", help="for the report")
    parser.add_argument("--operator", metavar="NAME", help="for the report")


def run(args: argparse.Namespace) -> None:
    named = Calibration()
    if args.objective:
        named = calibration_of(load_objectives().named(args.objective))
    scale = named.overridden_by(options.scale_from(args))
    if args.objective and scale.pixel_um is None:
        raise InputError(f"The objective '{args.objective}' has not been calibrated.")
    try:
        with options.progress_bar() as progress:
            measurement = measure_folder(args.folder, scale, _changes(args), progress)
    except NoFlatSurface as error:
        advice = "give three points on it with --points, or use --level none"
        raise InputError(f"{str(error).rstrip('.')}; {advice}.") from error
    options.warn(*wording.cautions(measurement))
    for name, value in wording.headline(measurement):
        options.say(f"{name}: {value}")
    options.say(f"Wrote {args.folder / REPORT}.")


def _changes(args: argparse.Namespace) -> dict[str, Any]:
    """Only what was given, so that the rest stays as it was saved."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    changes: dict[str, Any] = {}
    changes |= {name: given[name] for name in ("form", "sample", "operator") if name in given}
    changes |= {name: given[name] or None for name in _LIMITS if name in given}
    if args.points:
        changes |= {"form": "points", "points": tuple(args.points)}
    if args.line:
        changes |= {"line": tuple(args.line), "cursors": None}
    return changes


def _pixel(text: str) -> Point:
    try:
        column, row = map(int, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a pixel such as 120,45") from None
    return row, column
