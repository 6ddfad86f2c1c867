import argparse
from collections.abc import Sequence

from app.commands import options
from app.jobs.batch.entries import Entry, Request, State, tally
from app.jobs.batch.finding import find_stacks, plan_batch
from app.jobs.batch.running import run_batch
from app.jobs.batch.summary import SUMMARY, summary_text
from fusion_core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_stack(parser, "a stack (a folder or a file), or a folder of stacks")
    options.add_output(parser, "gets a result folder for each stack, and summary.csv")
    options.add_fusion(parser)
    parser.add_argument(
        "--analyse",
        nargs="+",
        action="append",
        default=[],
        metavar=("KIND", "KEY=VALUE"),
        help="add an analysis's figures to summary.csv; `metalfocus analyse --help` lists them",
    )


def run(args: argparse.Namespace) -> int:
    analyses = _analyses_from(args.analyse)
    stack_options, recipe = options.stack_options_from(args), options.recipe_from(args)
    request = Request(stack_options, recipe, analyses, args.overwrite)
    planned = plan_batch(find_stacks(args.inputs, args.output), args.output)
    with options.progress_bar() as progress:
        entries = run_batch(planned, args.output, request, progress)
    print(summary_text(entries), end="")
    all_refused = [_warn_of_refusals(name, entries) for name in analyses]
    options.say(f"{args.output / SUMMARY}: {tally(entries)}.")
    outcomes = {entry.outcome for entry in entries}
    if State.FAILED in outcomes:
        return 1
    return 2 if State.REFUSED in outcomes or any(all_refused) else 0


def _analyses_from(given: Sequence[Sequence[str]]) -> dict[str, dict[str, str]]:
    analyses = {}
    for name, *settings in given:
        if name in analyses:
            raise InputError(f"--analyse {name} is given twice; the summary holds one of each.")
        if stray := [word for word in settings if "=" not in word]:
            raise InputError(f"--analyse {name} takes settings as KEY=VALUE, not '{stray[0]}'.")
        analyses[name] = options.pairs_from(settings)
    return analyses


def _warn_of_refusals(name: str, entries: Sequence[Entry]) -> bool:
    """Returns whether the analysis measured no stack at all."""
    done = [entry.analysed[name] for entry in entries if entry.is_done]
    refusals = [each.text for each in done if each.refused]
    if refusals:
        options.warn(f"{name} refused {len(refusals)} of {len(done)} stacks. {refusals[0]}")
    return len(refusals) == len(done)
