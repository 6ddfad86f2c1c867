import argparse
from pathlib import Path

from app.commands import options
from app.jobs.exporting import EXPORTS, FOLDER, Subject
from app.jobs.measuring import measure_or_show
from fusion_core.analysis.pits.stored import load_choices
from fusion_core.errors import InputError
from fusion_core.files.results import read_result
from fusion_core.render.crops import suggest_crops


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    kinds = "; ".join(f"{kind}: {export.title}" for kind, export in EXPORTS.items())
    parser.add_argument("kinds", nargs="+", choices=EXPORTS, metavar="KIND", help=kinds)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help=f"default: {FOLDER}/ in the result folder"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing files")


def run(args: argparse.Namespace) -> None:
    result = read_result(args.folder)
    measurement = measure_or_show(result, load_choices(args.folder, result))
    subject, output = (
        Subject(measurement, suggest_crops(result)),
        args.output or args.folder / FOLDER,
    )
    exports = [EXPORTS[kind] for kind in args.kinds]
    for export in exports:
        for file in export.files(output / export.file_name, subject.crops):
            if file.exists() and not args.overwrite:
                raise InputError(f"{file} exists; choose another folder or add --overwrite.")
    for export in exports:
        with options.progress_bar() as progress:
            export.write(output / export.file_name, subject, progress)
        options.say(f"{export.title}: written to {output}.")
