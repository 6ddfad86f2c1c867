import argparse
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

from app.commands.confirming import confirm
from app.commands.options import say
from app.jobs.checking import TRIAL_MOVE_UM, Verdict, check_camera, check_stage
from app.settings.station_file import saved_description, station_path
from hardware.checked_axis import CheckedAxis
from hardware.errors import DeviceError
from hardware.station_file import read_description

LABELS = {Verdict.OK: "ok", Verdict.NOTE: "note", Verdict.FAULT: "FIX"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--station", type=Path, metavar="FILE", help="default: the station set up in the window")
    add("--transcript", type=Path, metavar="FILE", help="add the raw serial exchange to this file")
    add("--clear-alarm", action="store_true", help="reset the controller's alarm")
    add("--move", action="store_true", help=f"also move each axis {TRIAL_MOVE_UM:g} µm and back")
    add("--yes", action="store_true", help="with --move: do not ask first")


def run(args: argparse.Namespace) -> None:
    description = read_description(args.station) if args.station else saved_description()
    if not args.station and not station_path().exists():
        say("No station has been set up, so this checks the simulator.")

    def confirm_move(axis: CheckedAxis) -> None:
        way = "away from the specimen" if axis.letter == "Z" else f"along {axis.letter}"
        confirm([axis], f"It will move {TRIAL_MOVE_UM:g} µm {way}, and back.", args.yes)

    faulty = []
    with args.transcript.open("a", encoding="utf-8") if args.transcript else nullcontext() as file:
        stages = [
            check_stage(setup, file, args.clear_alarm, confirm_move if args.move else None, letter)
            for letter, setup in zip(
                "ZXY", (description.stage, *(description.xy or ())), strict=False
            )
        ]
        for finding in chain(check_camera(description.camera), *stages):
            print(f"{LABELS[finding.verdict]:5}{finding.part:13}{finding.text}", flush=True)
            if finding.verdict is Verdict.FAULT:
                faulty.append(finding.part)
    if faulty:
        raise DeviceError(f"The station is not ready; see: {', '.join(faulty)}.")
