import argparse
from pathlib import Path

from app.commands import options
from app.jobs.stitching import stitch_and_save, summary
from fusion_core.files.results import REPORT
from fusion_core.model.notes import DIRECTION_ASSUMED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    tiles = "pictures, stacks or results, or one folder of them"
    parser.add_argument("tiles", nargs="+", type=Path, metavar="TILE", help=tiles)
    options.add_output(parser)
    parser.add_argument(
        "--positions", type=Path, metavar="CSV", help="stage readings: name, x_px, y_px"
    )
    options.add_scale(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")


def run(args: argparse.Namespace) -> None:
    scale = options.scale_from(args)
    with options.progress_bar() as progress:
        result = stitch_and_save(
            args.tiles, args.output, progress, scale, args.positions, args.overwrite
        )
    options.warn(*result.warnings)
    if result.has_z and result.calibration.bottom_up is None:
        options.say(DIRECTION_ASSUMED)
    if (args.output / REPORT).exists():
        options.warn(f"{REPORT} and its tables are stale; run `metalfocus measure` again.")
    options.say(f"{args.output}: {summary(result)}.")
