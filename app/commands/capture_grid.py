"""The part of `capture` that `--grid` adds."""

import argparse
import re

from app.commands import options
from app.commands.confirming import confirm, signals_set
from app.jobs.stitching import summary
from app.jobs.tiles.joining import check_joinable
from app.jobs.tiles.planning import check_disk, check_resumable, field_of, forecast, plan_run, xy_of
from app.jobs.tiles.running import Ran, RunRequest, capture_tiles
from fusion_core.errors import InputError, SaveError
from fusion_core.files.captures import check_unused
from fusion_core.files.tile_runs import TileRun, holds_run, read_run
from fusion_core.model.result import Recipe
from hardware.acquisition.plan import ZPlan
from hardware.acquisition.tiling import grid
from hardware.capture import Ending, fit_plan
from hardware.errors import DeviceError
from hardware.station import Station


def grid_size(text: str) -> tuple[int, int]:
    """An argparse type."""
    found = re.fullmatch(r"\s*([1-9]\d{0,5})\s*[x×*]\s*([1-9]\d{0,5})\s*", text, re.IGNORECASE)
    if not found:
        raise argparse.ArgumentTypeError(f"'{text}' is not COLUMNSxROWS, such as 5x4")
    return int(found[1]), int(found[2])


def take_grid(station: Station, wanted: ZPlan, recipe: Recipe, args: argparse.Namespace) -> Ran:
    """Begin the run, or go on with the one that the folder holds."""
    station.axis.mark_focused()  # the question below has the user vouch for this
    check_unused(args.output)
    keep_frames = not args.drop_frames
    if holds_run(args.output):
        run, lines = _resumed(station, args)
    else:
        run, lines = _planned(station, wanted, recipe, args)
    check_disk(station, run, args.output, keep_frames)
    lines.insert(1, f"To capture: {forecast(station, run, keep_frames)}.")
    confirm(station.axes, "\n".join(lines), args.yes)
    request = RunRequest(run, args.output, keep_frames, use_settings=bool(args.station))
    with signals_set(station.stop), options.progress_bar() as progress:
        ran = capture_tiles(station, request, progress)
    options.warn(*ran.warnings)
    if ran.ended is not Ending.COMPLETED:
        cause = ran.cause or "The run was stopped."
        raise DeviceError(f"{cause} {ran.summary} Give the same command again to go on.")
    return ran


def save_grid(ran: Ran, args: argparse.Namespace) -> None:
    with options.progress_bar() as progress:
        result = ran.joiner.save(progress, overwrite=args.overwrite)
    options.warn(*result.warnings)
    options.say(f"{args.output}: {summary(result)}.")
    if ran.unfused:
        raise SaveError(
            f"The mosaic lacks {', '.join(ran.unfused)}. "
            "To fuse again what is missing, give the same command with --overwrite."
        )


def _planned(
    station: Station, wanted: ZPlan, recipe: Recipe, args: argparse.Namespace
) -> tuple[TileRun, list[str]]:
    columns, rows = args.grid
    tiles = grid(xy_of(station).read_place(), columns, rows, field_of(station))
    plan, notes = fit_plan(station, wanted)
    intent = (
        f"A grid of {args.grid[0]} x {args.grid[1]}, right and down the picture from here. "
        f"The first tile has {plan}; the range then follows the surface."
    )
    if not station.axis.stage.simulated:
        intent += " The specimen must be in focus now."
    run = plan_run(station, tiles, plan, recipe, sample=args.sample)
    check_joinable(run, station.camera.settings.shape)
    return run, [intent, *(f"Warning: {note}" for note in notes)]


def _resumed(station: Station, args: argparse.Namespace) -> tuple[TileRun, list[str]]:
    run = read_run(args.output)
    columns, rows = args.grid
    asked = grid((0, 0), columns, rows, field_of(station))
    if [tile.name for tile in asked] != [tile.name for tile in run.tiles]:
        raise InputError(f"{args.output} holds a run with other tiles; choose a new folder.")
    check_resumable(station, run)
    intent = f"Going on with the run in {args.output}, with its own places, Z range and fusion."
    if not station.axis.stage.simulated:
        intent += " The specimen must lie as it did, and be in focus now."
    return run, [intent]
