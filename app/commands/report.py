"""A report on results, specimens or jobs, or an issued one again."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from app.commands import options
from app.jobs.reporting import Contents, issue, issue_again, specimens_in
from app.report.cover import MAX_TEXT_LETTERS, Cover
from app.report.formats import FORMATS
from app.report.issued import SUFFIX
from app.settings.lab import Lab, load_lab, read_logo, save_lab
from fusion_core.errors import InputError
from fusion_core.model.parameters import Parameter, Settings
from fusion_core.model.specimen import Job, JobDetails, Specimen

FIELD_PAGES = Parameter("field_pages", True, "whether each of several fields gets a page")
JOB_KEYS = {"customer": "customer", "job_number": "number"}  # with their fields of `JobDetails`
SPECIMEN_KEYS = "material", "treatment", "notes"
KEYS = (
    *("lab", "address", "logo", "title", "operator"),
    *JOB_KEYS,
    *SPECIMEN_KEYS,
    *("analyses", FIELD_PAGES.name),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    help = f"results, specimens or jobs; or one {SUFFIX} file, to make an issued report again"
    parser.add_argument("inputs", nargs="+", type=Path, metavar="DIR", help=help)
    help = f"its ending gives the format: {', '.join(FORMATS)}"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=help)
    options.add_set(parser)
    help = "keep lab, address and logo for all later reports"
    parser.add_argument("--save-lab", action="store_true", help=help)
    parser.epilog = f"Keys of --set: {', '.join(KEYS)}, and ANALYSIS.SETTING for any analysis."


def run(args: argparse.Namespace) -> None:
    if any(path.suffix.lower() == SUFFIX and not path.is_dir() for path in args.inputs):
        _again(args)
        return
    given = _checked(options.pairs_from(args.set))
    contents = _contents(given)
    cover = Cover(_lab(given), given.get("title", ""), given.get("operator", ""))
    specimens = [_with_details(each, given) for each in specimens_in(args.inputs)]
    with options.progress_bar() as progress:
        issued = issue(specimens, args.output, cover, contents, progress)
    if args.save_lab:
        save_lab(cover.lab)
    options.warn(*issued.unreadable)
    options.say(f"Wrote {args.output}. To make it again, give {issued.stored} as DIR.")


def _again(args: argparse.Namespace) -> None:
    if len(args.inputs) > 1 or args.set or args.save_lab:
        raise InputError("An issued report is made again as it was: give it alone, with only -o.")
    with options.progress_bar() as progress:
        issue_again(args.inputs[0], args.output, progress)
    options.say(f"Wrote {args.output}.")


def _checked(given: dict[str, str]) -> dict[str, str]:
    for key, value in given.items():
        if key not in KEYS and "." not in key:
            raise InputError(
                f"There is no key '{key}'; there are: {', '.join(KEYS)}, ANALYSIS.SETTING."
            )
        if key in KEYS and len(value) > MAX_TEXT_LETTERS:
            raise InputError(f"{key} may have {MAX_TEXT_LETTERS} letters, not {len(value)}.")
    return given


def _lab(given: Mapping[str, str]) -> Lab:
    lab = load_lab()
    if "logo" in given:
        lab = replace(lab, logo=read_logo(Path(given["logo"])) if given["logo"] else b"")
    return Lab(given.get("lab", lab.name), given.get("address", lab.address), lab.logo)


def _contents(given: Mapping[str, str]) -> Contents:
    analyses = given.get("analyses", "").replace(",", " ").split()
    changes: dict[str, Settings] = {}
    for key in given.keys() - KEYS:
        name, _, setting = key.partition(".")
        changes.setdefault(name, {})[setting] = given[key]
    return Contents(analyses, changes, FIELD_PAGES.parse(given.get(FIELD_PAGES.name, True)))


def _with_details(specimen: Specimen, given: Mapping[str, str]) -> Specimen:
    """For this report only."""
    job = specimen.job
    if typed := {name: given[key] for key, name in JOB_KEYS.items() if key in given}:
        job = job or Job(Path(), JobDetails())
        job = replace(job, details=replace(job.details, **typed))
    details = replace(specimen.details, **{k: given[k] for k in SPECIMEN_KEYS if k in given})
    return replace(specimen, details=details, job=job)
