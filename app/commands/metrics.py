import argparse
import json
import math
from pathlib import Path

from app.commands import options
from app.jobs.scoring import score_files
from fusion_core.metrics import CAUTION, METRICS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fused", type=Path, metavar="FUSED", help="the fused picture")
    parser.add_argument(
        "sources",
        nargs="+",
        type=Path,
        metavar="SOURCE",
        help="picture files, or one folder or multi-page TIFF; they are not aligned first",
    )
    rewards = "; ".join(f"{name}: {metric.rewards}" for name, metric in METRICS.items())
    parser.epilog = f"What each rewards. {rewards}. {CAUTION} An undefined score is null."


def run(args: argparse.Namespace) -> None:
    with options.progress_bar() as progress:
        scores = score_files(args.fused, args.sources, progress)
    shown = {name: None if math.isnan(value) else round(value, 6) for name, value in scores.items()}
    print(json.dumps(shown, indent=2))
