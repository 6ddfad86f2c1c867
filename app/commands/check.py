import argparse
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

from app.commands.confirming import confirm
from app.commands.options import say
from app.jobs.checking import TRIAL_MOVE_UM, Verdict, check_camera, check_stage
from app.settings.station_file import saved_description, station_path
from hardware.errors import DeviceError
from hardware.station_file import read_description

LABELS = {Verdict.OK: "ok", Verdict.NOTE: "note", Verdict.FAULT: "FIX"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--station", type=Path, metavar="FILE", help="default: the station set up in the window")
    add("--transcript", type=Path, metavar="FILE", help="add the raw serial exchange to this file")
    add("--clear-alarm", action="store_true", help="reset the controller's alarm")
    add("--move", action="store_true", help=f"also move {TRIAL_MOVE_UM:g} µm up and back")
    add("--yes", action="store_true", help="with --move: do not ask first")


def run(args: argparse.Namespace) -> None:
    description = read_description(args.station) if args.station else saved_description()
    if not args.station and not station_path().exists():
        say("No station has been set up, so this checks the simulator.")
    intent = f"It will move {TRIAL_MOVE_UM:g} µm away from the specimen, and back."
    confirm_move = partial(confirm, intent=intent, yes=args.yes) if args.move else None
    faulty = []
    with args.transcript.open("a", encoding="utf-8") if args.transcript else nullcontext() as file:
        stage = check_stage(description.stage, file, args.clear_alarm, confirm_move)
        for finding in chain(check_camera(description.camera), stage):
            print(f"{LABELS[finding.verdict]:5}{finding.part:11}{finding.text}", flush=True)
            if finding.verdict is Verdict.FAULT:
                faulty.append(finding.part)
    if faulty:
        raise DeviceError(f"The station is not ready; see: {', '.join(faulty)}.")
