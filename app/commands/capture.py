import argparse
from dataclasses import replace
from pathlib import Path

from app.commands import options
from app.commands.capture_grid import grid_size, save_grid, take_grid
from app.commands.confirming import confirm, signals_set
from app.commands.stack_options import add_stack, objective_from, range_from, step_from
from app.jobs.camera import connect_as_last_used
from app.jobs.capturing import Captured, CaptureRequest, capture, check_folder
from app.jobs.fusing import Existing, fuse_and_save, summary
from app.jobs.hdr.metering import MOST_EXPOSURES, Bracket, choose_bracket
from app.jobs.hdr.response import check_exposure_setting
from app.jobs.setting_up import with_simulated_xy
from app.jobs.sweeping import offered_sweep
from app.settings.objectives import calibration_of
from app.settings.unfinished import unfinished_captures
from fusion_core.errors import InputError
from fusion_core.files.results import check_output
from fusion_core.fusion import smoothing_px
from hardware.acquisition.plan import ZPlan
from hardware.capture import Ending, fit_plan
from hardware.drivers.producers import TRIAL_STAMP, may_stamp
from hardware.errors import DeviceError, Stopped
from hardware.station import Station, connect
from hardware.station_file import Description, default_description, read_description


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_output(parser, "the folder for the frames and the result")
    add = parser.add_argument
    add("--station", type=Path, metavar="FILE", help="a station file; without it, the simulator")
    add_stack(parser)
    add("--sweep", action="store_true", help="take the frames while the stage runs")
    add("--hdr", action="store_true", help="two or three exposures at each Z, for dark pits")
    add("--grid", type=grid_size, metavar="COLUMNSxROWS", help="a mosaic, with the XY stage")
    add("--drop-frames", action="store_true", help="with --grid: keep results, not raw frames")
    add("--sample", default="", metavar="NAME", help="the specimen's name")
    add("--yes", action="store_true", help="do not ask before a real stage moves")
    options.add_fusion(parser)


def run(args: argparse.Namespace) -> None:
    recipe = options.recipe_from(args)
    check_output(args.output, args.overwrite)
    if args.drop_frames and not args.grid:
        raise InputError("--drop-frames goes with --grid.")
    if args.sweep and args.grid:
        raise InputError("A grid is captured in steps; leave out --sweep.")
    if args.hdr and (args.sweep or args.grid):
        raise InputError("--hdr captures one field in steps; leave out --sweep and --grid.")
    description = read_description(args.station) if args.station else _simulator(bool(args.grid))
    top_um, bottom_um = range_from(args, description)
    if args.station:
        for folder in unfinished_captures():
            if not (args.grid and folder.is_relative_to(args.output.resolve())):  # it resumes
                options.say(f"An earlier capture has no result yet. {_how_to_fuse(folder)}")
    if may_stamp(description.camera.producer or ""):
        options.warn(TRIAL_STAMP)
    with connect_as_last_used(description) if args.station else connect(description) as station:
        station.mount(objective_from(args, description, station.objective))
        smoothing_px(recipe, calibration_of(station.objective))  # refuses before the stage moves
        wanted = ZPlan(top_um, bottom_um, step_from(args, station.objective))
        if args.grid:
            ran = take_grid(station, wanted, recipe, args)
        else:
            captured = _capture(station, wanted, args)
    if args.grid:
        save_grid(ran, args)
        return
    with options.progress_bar() as progress:
        existing = Existing.of(args.overwrite)
        result = fuse_and_save(captured.fusion(), recipe, args.output, existing, progress)
    options.warn(*result.warnings)
    options.say(f"{args.output}: {summary(result)}.")


def _simulator(has_xy: bool) -> Description:
    """Without XY it has the single pit, which scripts that follow docs/capture.md expect."""
    description = default_description()
    if has_xy:
        return with_simulated_xy(description)
    return replace(description, camera=replace(description.camera, specimen="pit"))


def _capture(station: Station, wanted: ZPlan, args: argparse.Namespace) -> Captured:
    axis = station.axis
    axis.mark_focused()  # the question below has the user vouch for this
    plan, notes = fit_plan(station, wanted)
    sweep = offered_sweep(station, plan) if args.sweep else None
    if args.hdr:
        check_exposure_setting(station.camera)
    check_folder(station, len(plan) * (MOST_EXPOSURES if args.hdr else 1), args.output)
    intent = f"Capturing {plan}, with {station.camera.name} and {axis.stage.name}."
    if sweep:
        intent += f" It is {sweep}."
    if not axis.stage.simulated:
        intent += " The specimen must be in focus now."
    confirm([axis], "\n".join([intent, *(f"Warning: {note}" for note in notes)]), args.yes)
    with signals_set(station.stop):
        hdr = _bracket(station, plan) if args.hdr else None
        request = CaptureRequest(plan, args.output, args.sample, bool(args.station), sweep, hdr)
        with options.progress_bar() as progress:
            captured = capture(
                station,
                request,
                lambda frame: progress((frame.number + 1) / request.frames, "Capturing"),
            )
    if captured.outcome.ended is not Ending.COMPLETED or captured.cause or station.stop.is_set():
        advice = _how_to_fuse(args.output) if captured.can_be_fused else ""
        raise DeviceError(" ".join(filter(None, (captured.cause, captured.summary, advice))))
    return captured


def _bracket(station: Station, plan: ZPlan) -> Bracket:
    try:
        with options.progress_bar() as progress:
            bracket = choose_bracket(
                station, plan, lambda share, _: progress(share, "Choosing the exposures")
            )
    except Stopped:
        raise DeviceError("The capture was stopped before its first frame.") from None
    options.say(f"Each frame has {bracket}.")
    return bracket


def _how_to_fuse(folder: Path) -> str:
    return f'To fuse it: metalfocus fuse "{folder}" -o "{folder}"'
