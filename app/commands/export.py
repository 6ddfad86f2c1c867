import argparse
from pathlib import Path

from app.commands import options
from app.jobs.exporting import FOLDER, Subject, exports
from fusion_core.analysis.stored import load_choices
from fusion_core.errors import InputError
from fusion_core.files.results import read_result
from fusion_core.render.crops import suggest_crops


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    kinds = "; ".join(f"{kind}: {export.title}" for kind, export in exports().items())
    parser.add_argument("kinds", nargs="+", choices=exports(), metavar="KIND", help=kinds)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help=f"default: {FOLDER}/ in the result folder"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing files")


def run(args: argparse.Namespace) -> None:
    result = read_result(args.folder)
    subject = Subject(result, load_choices(args.folder, result), suggest_crops(result))
    output = args.output or args.folder / FOLDER
    chosen = [exports()[kind] for kind in args.kinds]
    for export in chosen:
        for file in export.files(output / export.file_name, subject.crops):
            if file.exists() and not args.overwrite:
                raise InputError(f"{file} exists; choose another folder or add --overwrite.")
    for export in chosen:
        with options.progress_bar() as progress:
            export.write(output / export.file_name, subject, progress)
        options.say(f"{export.title}: written to {output}.")
