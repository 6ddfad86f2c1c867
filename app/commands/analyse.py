import argparse
import json
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from app.commands import options
from app.jobs.measuring import Unmeasurable, analyse_inputs
from app.text.measurements import analysis_facts, cautions
from fusion_core.analysis import ANALYSES, get_analysis
from fusion_core.analysis.exports import (
    findings_record,
    shares_summary,
    summary_record,
    warning_record,
)
from fusion_core.analysis.measurement import Measurement
from fusion_core.analysis.parameters import Cutoff
from fusion_core.analysis.pooling import pool
from fusion_core.errors import InputError

HELP_WIDTH = 79  # as argparse wraps the rest on a usual terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=ANALYSES, metavar="KIND", help=", ".join(ANALYSES))
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="one field: a result, a picture, or a file of heights",
    )
    options.add_scale(parser)
    options.add_set(parser)
    parser.add_argument(
        "--report",
        action="store_true",
        help="keep the settings, and add the analysis to each result's report.pdf",
    )
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n\n".join(map(_help_on, ANALYSES))


def run(args: argparse.Namespace) -> None:
    scale, changes = options.scale_from(args), options.pairs_from(args.set)
    fields, measured, used = [], [], []
    with options.progress_bar() as progress:
        outcomes = analyse_inputs(args.kind, args.inputs, scale, changes, progress, args.report)
        for path, outcome in zip(args.inputs, outcomes, strict=True):
            fields.append({"input": str(path), **_record(outcome)})
            if isinstance(outcome, Measurement):
                measured.append(outcome.findings.figures)
                used.append(outcome.findings.used)
    alike = get_analysis(args.kind).matched(measured)
    summary = summary_record(pool(alike)) | shares_summary(alike)
    print(json.dumps({"fields": fields, "summary": summary}, indent=2, ensure_ascii=False))
    errors = [field["error"] for field in fields if "error" in field]
    if not measured:
        raise InputError(errors[0])
    if errors:
        options.warn(f"{len(errors)} of {len(fields)} fields could not be measured.")
    _warn_of_unlike_cutoffs(args.kind, used)


def _warn_of_unlike_cutoffs(name: str, used: list[Mapping[str, str]]) -> None:
    """Automatic ones follow each field's size, and figures under different ones do not compare."""
    for parameter in get_analysis(name).parameters:
        if isinstance(parameter, Cutoff) and len({each[parameter.name] for each in used}) > 1:
            options.warn(
                f"The fields differ in their {parameter.label}, so the summary mixes unlike "
                f"figures; set {parameter.name}."
            )


def _record(outcome: Measurement | InputError) -> dict[str, Any]:
    if isinstance(outcome, Measurement):
        warnings = [warning_record(caution) for caution in cautions(outcome)]
        settings = dict(analysis_facts(outcome))
        return {**findings_record(outcome.findings), "settings": settings, "warnings": warnings}
    if isinstance(outcome, Unmeasurable) and outcome.wanted:
        return {"error": f"{outcome} See the setting {outcome.wanted} in --help."}
    return {"error": str(outcome)}


def _help_on(name: str) -> str:
    analysis = get_analysis(name)
    lines = [f"{name}: {analysis.summary}"]
    lines += [f"  {parameter.name}: {parameter.describe()}" for parameter in analysis.parameters]
    return "\n".join(textwrap.fill(line, HELP_WIDTH, subsequent_indent="    ") for line in lines)
