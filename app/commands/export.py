import argparse
from dataclasses import fields, replace
from pathlib import Path

from app.commands import options
from app.jobs.exporting import FOLDER, Subject, exports
from fusion_core.analysis.choices import Choices
from fusion_core.analysis.stored import load_choices
from fusion_core.analysis.view import View
from fusion_core.errors import InputError
from fusion_core.files.annotations import read_marks
from fusion_core.files.results import read_result
from fusion_core.model.notes import DIRECTION_ASSUMED
from fusion_core.render.crops import suggest_crops


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    kinds = "; ".join(f"{kind}: {export.title}" for kind, export in exports().items())
    parser.add_argument("kinds", nargs="+", choices=exports(), metavar="KIND", help=kinds)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help=f"default: {FOLDER}/ in the result folder"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing files")
    view = parser.add_argument_group(
        "the 3d view", "By default, as it was last seen in the window."
    )
    view.add_argument("--turn-deg", type=float, metavar="A", help="anticlockwise, from above")
    view.add_argument("--elevation-deg", type=float, metavar="A", help="90 looks straight down")
    view.add_argument("--exaggeration", type=float, metavar="N", help="1 is true scale")
    view.add_argument(
        "--draped",
        action=argparse.BooleanOptionalAction,
        help="with the picture, in place of the height colours",
    )


def run(args: argparse.Namespace) -> None:
    result = read_result(args.folder)
    choices = _with_view(load_choices(args.folder, result), args)
    marks = read_marks(args.folder, result)
    crops = marks.crops or suggest_crops(result)
    subject = Subject(result, choices, crops, annotations=marks.annotations)
    output = args.output or args.folder / FOLDER
    chosen = [exports()[kind] for kind in args.kinds]
    for export in chosen:
        export.check(subject)
        for file in export.files(output / export.file_name, subject.crops):
            if file.exists() and not args.overwrite:
                raise InputError(f"{file} exists; choose another folder or add --overwrite.")
    if result.calibration.bottom_up is None and any(export.has_heights for export in chosen):
        options.warn(DIRECTION_ASSUMED)
    for export in chosen:
        with options.progress_bar() as progress:
            outcome = export.run(output / export.file_name, subject, progress)
        options.say(outcome)


def _with_view(choices: Choices, args: argparse.Namespace) -> Choices:
    """Only what was given changes, so that the rest stays as it was last seen in the window."""
    given = {each.name: getattr(args, each.name) for each in fields(View)}
    changes = {name: value for name, value in given.items() if value is not None}
    return replace(choices, view=replace(choices.view, **changes))
