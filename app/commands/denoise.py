import argparse
from pathlib import Path

from app.commands import options
from app.jobs.denoising import check_target, chosen_basis, denoise_file, learn_from
from fusion_core.features.basis import basis_picture, load_basis, save_basis, shipped_basis
from fusion_core.files.images import write_image
from fusion_core.model.progress import part

MOST_OF_THE_GRAIN = 0.8  # with less removed, what is left shows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path, metavar="IMAGE")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the denoised picture"
    )
    parser.add_argument(
        "--sigma",
        type=options.number,
        metavar="S",
        help="the noise's standard deviation in the picture's own grey levels; default: estimated",
    )
    parser.add_argument(
        "--strength",
        type=options.number,
        default=1.0,
        metavar="K",
        help="1 removes what is surely noise, 2 all graininess; multiplies --sigma; default: 1",
    )
    parser.add_argument("--one-pass", action="store_true", help="the paper's shrinkage alone")
    basis = parser.add_mutually_exclusive_group()
    basis.add_argument("--basis", type=Path, metavar="FILE", help="a basis from --save-basis")
    basis.add_argument(
        "--learn",
        type=Path,
        action="append",
        metavar="PATH",
        help="learn the basis from this clean picture or folder; may be repeated",
    )
    parser.add_argument("--save-basis", type=Path, metavar="FILE", help="keep the basis, as .npz")
    parser.add_argument("--tiles", type=Path, metavar="FILE", help="draw the basis as a picture")
    parser.add_argument("--overwrite", action="store_true", help="replace existing output files")


def run(args: argparse.Namespace) -> None:
    for target in filter(None, (args.output, args.save_basis, args.tiles)):
        check_target(target, args.image, args.overwrite)
    with options.progress_bar() as progress:
        if args.learn:
            basis = learn_from(args.learn, part(progress, 0, 0.5))
            progress = part(progress, 0.5, 1)
        elif args.basis:
            basis = load_basis(args.basis)
        else:
            own = chosen_basis()
            basis = shipped_basis() if own is None else own
        used, grain = denoise_file(
            args.image, args.output, args.sigma, basis, progress, args.strength, args.one_pass
        )
    if args.save_basis:
        save_basis(basis, args.save_basis)
    if args.tiles:
        write_image(args.tiles, basis_picture(basis))
    how = "estimated" if args.sigma is None else "given"
    options.say(f"{args.output}: denoised for noise of {used:.3g} grey levels ({how}).")
    if args.sigma is None and used < MOST_OF_THE_GRAIN * grain:
        options.say(
            f"Its graininess of {grain:.3g} grey levels may be the specimen's own; "
            "--strength 2 removes all of it."
        )
