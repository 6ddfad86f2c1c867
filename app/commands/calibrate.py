import argparse
import json
from dataclasses import asdict
from pathlib import Path

from app.commands import options
from app.jobs.calibrating import evaluate, keep
from app.settings.checks import load_history
from app.text.checks import TITLES, check_text
from fusion_core.errors import InputError
from fusion_core.model.checks import Quantity, Standard

QUANTITIES = {"noise": Quantity.NOISE, "flatness": Quantity.FLATNESS, "z-scale": Quantity.Z_SCALE}
HISTORY = "history"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "check",
        choices=[*QUANTITIES, HISTORY],
        help="noise: repeats at one place of a flat; flatness: several places on it; "
        "z-scale: repeats on a certified step; history: list the checks that were kept",
    )
    add("results", nargs="*", type=Path, metavar="RESULT", help="a capture of the standard")
    add("--person", default="", metavar="NAME", help="who made the check")
    add("--standard", default="", metavar="NAME", help="its serial number and its certificate's")
    for flag, letter, help in (
        ("--certified-um", "H", "the step's certified height, or the flat's flatness"),
        ("--uncertainty-um", "U", "the 95 %% (k = 2) uncertainty of that value"),
    ):
        add(flag, type=options.number, metavar=letter, help=help)
    add("--dry-run", action="store_true", help="print the check, but do not put it in force")


def run(args: argparse.Namespace) -> None:
    if args.check == HISTORY:
        _print(list(map(asdict, load_history())))
        return
    if not args.results:
        raise InputError("Give the results that were captured on the standard.")
    standard = Standard(args.standard.strip(), args.certified_um, args.uncertainty_um)
    entry = evaluate(QUANTITIES[args.check], args.results, args.person.strip(), standard)
    _print(asdict(entry))
    options.say(f"{TITLES[entry.check.quantity]}: {check_text(entry.check)}.")
    if not args.dry_run:
        keep(entry)
        options.say(f"In force for later captures with {entry.objective} on {entry.station}.")


def _print(content: object) -> None:
    print(json.dumps(content, indent=2, ensure_ascii=False))
