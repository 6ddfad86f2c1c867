import argparse
from pathlib import Path

from app.commands import options
from fusion_core.features.classifier import PARAMETERS, UNKNOWN, Classifier, describe_files
from fusion_core.features.library import advice, picture_files
from fusion_core.files.tables import table_text
from fusion_core.model.parameters import settle
from fusion_core.model.progress import part


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "library", type=Path, metavar="LIBRARY", help="a folder with a subfolder for each class"
    )
    parser.add_argument(
        "images", type=Path, nargs="+", metavar="IMAGE", help="a crop, or a folder of crops"
    )
    options.add_set(parser)
    parser.add_argument(
        "--accuracy",
        action="store_true",
        help="also report the library's cross-validated accuracy and confusion table",
    )
    parser.epilog = "Parameters: " + " ".join(
        f"{p.name}={p.default} ({p.help})." for p in PARAMETERS
    )


def run(args: argparse.Namespace) -> None:
    settings = settle(PARAMETERS, options.pairs_from(args.set))
    paths = picture_files(args.images)
    with options.progress_bar() as progress:
        classifier = Classifier.from_library(args.library, part(progress, 0, 0.4), **settings)
        matrices = describe_files(paths, settings["features"], part(progress, 0.4, 0.8))
        named = [
            (path, classifier.judge([matrix])[0].name, classifier.nearest(matrix)[0].distance)
            for path, matrix in zip(paths, matrices, strict=True)
        ]
        validation = classifier.cross_validate(part(progress, 0.8, 1)) if args.accuracy else None
    options.warn(*advice(classifier.examples))
    if validation:
        rows = zip(validation.labels, *validation.confusion.T, strict=True)
        table = table_text(["class", *validation.labels, UNKNOWN], rows)
        options.say(f"{validation.summary}\n{table}")
    print(table_text(("path", "label", "distance"), named), end="")
