import argparse

from app.commands import options
from app.jobs import batch
from fusion_core.files.results import check_output
from fusion_core.files.tables import table_text
from fusion_core.model.progress import nth


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_stack(parser, "a stack (a folder or a multi-page TIFF), or a folder of stacks")
    options.add_output(parser, "gets a result folder for each stack, and summary.csv")
    options.add_fusion(parser)


def run(args: argparse.Namespace) -> int:
    recipe, stack_options = options.recipe_from(args), options.stack_options_from(args)
    check_output(args.output, overwrite=True)
    entries = batch.plan_batch(batch.find_stacks(args.inputs, args.output), args.output)
    with options.progress_bar() as progress:
        for done, entry in enumerate(entries):
            share = nth(progress, done, len(entries))
            entries[done] = batch.fuse_entry(entry, stack_options, recipe, args.overwrite, share)
            batch.write_summary(entries, args.output)
    print(table_text(batch.COLUMNS, batch.rows_of(entries)), end="")
    options.say(f"{args.output / batch.SUMMARY}: {batch.tally(entries)}.")
    outcomes = {entry.outcome for entry in entries}
    if batch.State.FAILED in outcomes:
        return 1
    return 2 if batch.State.REFUSED in outcomes else 0
