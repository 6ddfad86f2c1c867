import argparse

from app.commands import options
from app.jobs.fusing import Existing, fuse_and_save, open_stack, summary
from fusion_core.files.results import REPORT
from fusion_core.fusion import Fusion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_stack(parser)
    options.add_output(parser)
    options.add_fusion(parser)


def run(args: argparse.Namespace) -> None:
    recipe = options.recipe_from(args)
    stack = open_stack(args.inputs, options.stack_options_from(args))
    with options.progress_bar() as progress:
        existing = Existing.of(args.overwrite)
        result = fuse_and_save(Fusion(stack), recipe, args.output, existing, progress)
    options.warn(*result.warnings)
    if (args.output / REPORT).exists():
        options.warn(f"{REPORT} and its tables are stale; run `metalfocus measure` again.")
    options.say(f"{args.output}: {summary(result)}.")
