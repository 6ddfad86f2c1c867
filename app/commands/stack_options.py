"""The options that say which stack to take, for `capture` and `check --sweep`."""

import argparse
from dataclasses import replace

from app.commands import options
from app.jobs.capturing import default_range
from app.settings.objectives import all_objectives, proposed_step_um
from fusion_core.errors import InputError
from hardware.objective import Objective
from hardware.station import NO_MOTOR
from hardware.station_file import Description


def add_stack(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--objective", metavar="NAME", help="one from the station file or the window")
    for flag, letter, help in (
        ("--top-um", "Z", "where the stack starts; up is away from the specimen"),
        ("--bottom-um", "Z", "where it ends"),
        ("--step-um", "S", "default: the objective's proposed step, or 1"),
        ("--pixel-um", "P", "pixel size on the specimen, in place of the objective's"),
        ("--working-distance-um", "D", "in place of the objective's"),
    ):
        add(flag, type=options.number, metavar=letter, help=help)


def step_from(args: argparse.Namespace, objective: Objective) -> float:
    return proposed_step_um(objective) if args.step_um is None else args.step_um


def range_from(args: argparse.Namespace, description: Description) -> tuple[float, float]:
    if not description.has_motor:
        raise InputError(NO_MOTOR)
    given = args.top_um, args.bottom_um
    if given == (None, None) and (default := default_range(description)):
        return default
    if None in given:
        raise InputError("Give the range with both --top-um and --bottom-um.")
    return given


def objective_from(
    args: argparse.Namespace, description: Description, objective: Objective
) -> Objective:
    """The window's objective is not assumed: another may have been turned in since."""
    listed = {each.name: each for each in description.objectives}
    if args.objective:
        objective = listed.get(args.objective) or all_objectives(description).named(args.objective)
    elif len(listed) == 1:
        objective = description.objectives[0]
    given = {"pixel_um": args.pixel_um, "working_distance_um": args.working_distance_um}
    return replace(objective, **{key: value for key, value in given.items() if value is not None})
