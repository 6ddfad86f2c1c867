import argparse
from dataclasses import replace

from app.commands import options
from app.jobs.comparing import Column, Comparison
from app.jobs.fusing import fuse_whole, open_stack
from app.report.comparison_figure import write_figure
from app.settings.presets import load_preset
from fusion_core.errors import InputError
from fusion_core.files.results import check_output
from fusion_core.fusion import ONE_PICTURE, Fusion
from fusion_core.methods import METHODS
from fusion_core.model.annotations import Crop
from fusion_core.model.progress import part
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from fusion_core.model.stack import MIN_SIDE
from fusion_core.render.crops import suggest_crops
from fusion_core.render.levels import shown_levels

FIGURE, TABLE = "comparison.png", "metrics.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_stack(parser)
    options.add_output(parser, f"the folder for {FIGURE} and {TABLE}")
    parser.add_argument(
        "--method",
        action="append",
        default=[],
        metavar="NAME[:KEY=VALUE...]",
        help=f"a column, such as sift-lrr:lambda=2; default: {options.METHOD_LIST}",
    )
    parser.add_argument(
        "--preset", action="append", default=[], metavar="NAME", help="a column of saved settings"
    )
    parser.add_argument(
        "--crop",
        action="append",
        default=[],
        type=int,
        nargs=4,
        metavar=("X", "Y", "WIDTH", "HEIGHT"),
        help="a row, in pixels; default: an edge, the deepest area and a flat area",
    )
    parser.add_argument(
        "--whole", action="store_true", help="fuse and score the whole picture; slow on deep stacks"
    )
    parser.add_argument(
        "--difference", action="store_true", help="show how each column differs from the first"
    )
    parser.add_argument("--no-align", action="store_true", help="correct drift in no column")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier comparison")


def run(args: argparse.Namespace) -> None:
    columns = _columns(args)
    figure, table = args.output / FIGURE, args.output / TABLE
    check_output(args.output, overwrite=True)  # a result there is left alone
    if not args.overwrite and (figure.exists() or table.exists()):
        raise InputError(
            f"{args.output} already holds a comparison; choose another or add --overwrite."
        )
    stack = open_stack(args.inputs, options.stack_options_from(args))
    if stack.is_picture:
        raise InputError(f"{args.inputs[0]} has no frames to compare methods on. {ONE_PICTURE}")
    crops = [_crop(number, box, stack.shape) for number, box in enumerate(args.crop, 1)]
    fusion = Fusion(stack)
    with options.progress_bar() as progress:
        result = fuse_whole(fusion, Recipe(align=not args.no_align), part(progress, 0, 0.1))
        crops = crops or suggest_crops(result)
        levels = shown_levels(result.image, result)
        reference = columns[0] if args.difference else None
        comparison = Comparison(fusion, levels, columns, crops, args.whole, reference)
        comparison.fill(part(progress, 0.1, 1))
    write_figure(comparison, figure)
    comparison.write_table(table)
    options.warn(*result.warnings)
    options.say(f"Wrote {figure} and {table}.")


def parse_recipe(text: str) -> Recipe:
    """From NAME or NAME:KEY=VALUE:KEY=VALUE."""
    method, *settings = text.split(":")
    if not all("=" in setting for setting in settings):
        raise InputError(f"--method needs NAME or NAME:KEY=VALUE, not '{text}'.")
    return Recipe(method, options.pairs_from(settings))


def _columns(args: argparse.Namespace) -> list[Column]:
    texts = args.method or ([] if args.preset else METHODS)
    named = [(recipe.method, recipe) for recipe in map(parse_recipe, texts)]
    named += [(name, load_preset(name)) for name in args.preset]
    return [
        Column.of(replace(recipe, align=recipe.align and not args.no_align), name)
        for name, recipe in named
    ]


def _crop(number: int, box: list[int], shape: tuple[int, ...]) -> Crop:
    left, top, width, height = box
    region = Region(top, left, top + height, left + width)
    if min(width, height) < MIN_SIDE or region.grown(0, shape) != region:
        raise InputError(
            f"Crop {number} must be at least {MIN_SIDE} pixels a side and lie inside the picture, "
            f"which is {shape[1]} x {shape[0]}."
        )
    return Crop(f"Crop {number}", region)
