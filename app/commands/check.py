import argparse
from contextlib import nullcontext
from pathlib import Path

from app.commands.confirming import confirm, signals_set
from app.commands.options import progress_bar, say
from app.commands.stack_options import add_stack, objective_from, range_from, step_from
from app.jobs.camera import connect_as_last_used
from app.jobs.checking import TRIAL_MOVE_UM, Finding, Verdict, check_station
from app.jobs.diagnosing import save_diagnostics
from app.jobs.sweeping import check_sweep
from app.settings.station_file import saved_description, station_path
from fusion_core.errors import InputError
from hardware.acquisition.plan import ZPlan
from hardware.capture import fit_plan
from hardware.checked_axis import CheckedAxis
from hardware.errors import DeviceError, Stopped
from hardware.station_file import Description, read_description
from hardware.sweep.plan import fit_sweep


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--station", type=Path, metavar="FILE", help="default: the station set up in the window")
    add("--transcript", type=Path, metavar="FILE", help="add the raw serial exchange to this file")
    add("--diagnostics", type=Path, metavar="ZIP", help="only save the check and the log here")
    add("--clear-alarm", action="store_true", help="reset the controller's alarm")
    add("--move", action="store_true", help=f"also move each axis {TRIAL_MOVE_UM:g} µm and back")
    add("--sweep", action="store_true", help="also compare a sweep with a stepped capture")
    add("--yes", action="store_true", help="with --move or --sweep: do not ask first")
    add_stack(parser)


def run(args: argparse.Namespace) -> None:
    if args.diagnostics:
        if args.diagnostics.suffix.lower() != ".zip":
            raise InputError(f"The diagnostics are a .zip file, which {args.diagnostics} is not.")
        save_diagnostics(args.diagnostics, args.station)
        say(f"Saved {args.diagnostics}.")
        return
    description = read_description(args.station) if args.station else saved_description()
    if not args.station and not station_path().exists():
        say("No station has been set up, so this checks the simulator.")

    if args.move and not description.has_motor:
        raise InputError("The station has no motor; leave out --move.")
    range_um = range_from(args, description) if args.sweep else None

    def confirm_move(axis: CheckedAxis) -> None:
        way = "away from the specimen" if axis.letter == "Z" else f"along {axis.letter}"
        confirm([axis], f"It will move {TRIAL_MOVE_UM:g} µm {way}, and back.", args.yes)

    faulty = []
    with args.transcript.open("a", encoding="utf-8") if args.transcript else nullcontext() as file:
        moving = confirm_move if args.move else None
        for finding in check_station(description, file, args.clear_alarm, moving):
            print(finding, flush=True)
            if finding.verdict is Verdict.FAULT:
                faulty.append(finding.part)
    if faulty:
        raise DeviceError(f"The station is not ready; see: {', '.join(faulty)}.")
    if range_um:
        _check_sweep(args, description, *range_um)


def _check_sweep(
    args: argparse.Namespace, description: Description, top_um: float, bottom_um: float
) -> None:
    with connect_as_last_used(description) as station:
        station.mount(objective_from(args, description, station.objective))
        station.axis.mark_focused()  # the question below has the user vouch for this
        plan, _ = fit_plan(station, ZPlan(top_um, bottom_um, step_from(args, station.objective)))
        sweep = fit_sweep(station, plan)
        intent = f"Capturing {plan}: in {sweep}, and in steps. The specimen must be in focus now."
        confirm([station.axis], intent, args.yes)
        try:
            with signals_set(station.stop), progress_bar() as progress:
                check = check_sweep(station, sweep, progress)
        except Stopped:
            raise DeviceError("The sweep check was stopped.") from None
    print(Finding(Verdict.OK if check.passed else Verdict.FAULT, "sweep", str(check)))
    if not check.passed:
        raise DeviceError("The station is not fit to sweep.")
