import argparse
from contextlib import suppress
from importlib import import_module

from app.commands import options
from app.jobs.fusing import Existing, fuse_and_save, open_stack, summary
from fusion_core.errors import InputError
from fusion_core.files.height_maps import holds_heights
from fusion_core.files.results import REPORT
from fusion_core.fusion import Fusion
from fusion_core.model.calibration import Origin
from fusion_core.model.notes import DIRECTION_ASSUMED, ORIGIN_WORDS
from fusion_core.model.stack import Stack
from fusion_core.parallel import both


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_stack(parser)
    options.add_output(parser)
    options.add_fusion(parser)


def run(args: argparse.Namespace) -> None:
    recipe = options.recipe_from(args)
    stack = open_stack(args.inputs, options.stack_options_from(args))
    both(_load_libraries, lambda: _decode_last(stack))
    with options.progress_bar() as progress:
        existing = Existing.of(args.overwrite)
        result = fuse_and_save(Fusion(stack), recipe, args.output, existing, progress, is_last=True)
    options.warn(*result.warnings)
    if result.has_z:
        _say_direction(stack)
    elif not result.has_frames and holds_heights(args.inputs[0]):
        options.warn(
            f"{args.inputs[0]} was taken as a picture. If its values are heights, "
            "open it in the window, or give it to `metalfocus analyse roughness`."
        )
    if (args.output / REPORT).exists():
        options.warn(f"{REPORT} and its tables are stale; run `metalfocus measure` again.")
    options.say(f"{args.output}: {summary(result)}.")


def _load_libraries() -> None:
    """Those that load on first use. Python loads them on one core, and leaves the other free."""
    for name in ("numpy.ma", "filelock"):
        import_module(name)


def _decode_last(stack: Stack) -> None:
    with suppress(InputError):  # the fusion names the first bad frame
        stack.decoded(stack.frames[-1])


def _say_direction(stack: Stack) -> None:
    bottom_up, origin = stack.calibration.bottom_up, stack.origin("bottom_up")
    if bottom_up is None:
        options.say(DIRECTION_ASSUMED)
    elif origin in (Origin.METADATA, Origin.NAMES):
        order, other = ("bottom-up", "top-down") if bottom_up else ("top-down", "bottom-up")
        options.say(
            f"The frames run {order}, by the Z in {ORIGIN_WORDS[origin]}. "
            f"If your microscope's Z grows into the specimen, give --{other}."
        )
