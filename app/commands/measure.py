"""The short way to the default analysis and its report: each of its settings is an option.

One picture has no pits, so it is only calibrated and reported.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.commands import options, profile_options
from app.jobs.measuring import Unmeasurable, measure_folder
from app.settings.objectives import calibration_of, load_objectives
from app.text.figures import figure_or_reason
from app.text.measurements import cautions, profile_place
from fusion_core.analysis import DEFAULT_ANALYSIS, PICTURE_ANALYSIS, get_analysis
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.parameters import Pixels
from fusion_core.errors import InputError
from fusion_core.files.results import REPORT, read_record
from fusion_core.model.calibration import Calibration
from fusion_core.model.result import needs_heights

NO_PITS = needs_heights("Measuring pits or profiles")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    options.add_scale(parser)
    parser.add_argument("--objective", metavar="NAME", help="take the pixel size from this one")
    for parameter in get_analysis(DEFAULT_ANALYSIS).parameters:
        flag = _flag(parameter.name)
        if isinstance(parameter, Pixels):
            parser.add_argument(flag, nargs=parameter.count, metavar="X,Y", help=parameter.help)
        else:
            parser.add_argument(flag, metavar="VALUE", help=parameter.describe().replace("%", "%%"))
    profile_options.add_arguments(parser)
    parser.add_argument("--sample", metavar="NAME", help="for the report")
    parser.add_argument("--operator", metavar="NAME", help="for the report")


def run(args: argparse.Namespace) -> None:
    named = Calibration()
    if args.objective:
        named = calibration_of(load_objectives().named(args.objective))
    scale = named.overridden_by(options.scale_from(args))
    if args.objective and scale.pixel_um is None:
        raise InputError(f"The objective '{args.objective}' has not been calibrated.")
    name, edit = DEFAULT_ANALYSIS, partial(_edited, args)
    if not read_record(args.folder)["has_heights"]:
        if _settings_in(args) or profile_options.are_given(args):
            raise InputError(f"{args.folder}: {NO_PITS}")
        name = PICTURE_ANALYSIS
    try:
        with options.progress_bar() as progress:
            measurement = measure_folder(args.folder, name, scale, edit, progress)
    except Unmeasurable as error:
        if not error.wanted:
            raise
        raise InputError(f"{error} See {_flag(error.wanted)} in --help.") from error
    options.warn(*cautions(measurement))
    if name == PICTURE_ANALYSIS:
        options.warn(NO_PITS)
    for figure in measurement.findings.figures:
        options.say(f"{figure.title}: {figure_or_reason(figure)}")
    if profile_options.are_given(args):
        _say_readings(measurement)
    options.say(f"Wrote {args.folder / REPORT}.")


def _say_readings(measurement: Measurement) -> None:
    for number, profile in enumerate(measurement.profiles, 1):
        options.say(f"Profile {number}: {profile_place(profile, measurement.field.units)}")
        for figure in measurement.readings(profile).figures:
            options.say(f"  {figure.title}: {figure_or_reason(figure)}")


def _edited(args: argparse.Namespace, saved: Choices, calibration: Calibration) -> Choices:
    """Only what was given changes, so that the rest stays as it was saved."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    names = {name: given[name] for name in ("sample", "operator") if name in given}
    profiles = profile_options.edited(args, saved.profiles, calibration.pixel_um)
    edited = saved.with_settings(DEFAULT_ANALYSIS, _settings_in(args))
    return replace(edited, profiles=profiles, **names)


def _settings_in(args: argparse.Namespace) -> dict[str, str]:
    settings = {}
    for parameter in get_analysis(DEFAULT_ANALYSIS).parameters:
        if (value := getattr(args, parameter.name)) is not None:
            settings[parameter.name] = " ".join(value) if isinstance(value, list) else value
    return settings


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
