"""The main paper's second experiment: five methods and five metrics on deep stacks.

    python -m tests.benchmarks.deep_stacks OUT STACK...

A stack is a folder of frames, or an 8-bit rendered one with its truth. Each method fuses crops of
an edge, the deepest area and a plane, near focus and from all frames. As in the paper, the metrics
take all frames as sources. It prints the means over crops and stacks, and draws each stack in OUT.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile

from app.commands.compare import parse_recipe
from app.jobs.comparing import Column, Comparison, used_frames
from app.report.comparison_figure import write_figure
from fusion_core import read_stack
from fusion_core.fusion import Fusion
from fusion_core.metrics import METRICS, score_several
from fusion_core.model.progress import silent
from fusion_core.model.result import Recipe
from fusion_core.render.crops import suggest_crops
from fusion_core.render.levels import shown_levels
from tests.benchmarks.pairs import BASELINES, print_table
from tests.benchmarks.score import INNER

PAPERS_METHODS = ("sift-lrr", *BASELINES)
PAPERS_METRICS = ("q_nmi", "q_g", "q_p", "q_s", "q_cb")
NEAR_FOCUS = list(PAPERS_METHODS)
ALL_FRAMES = [f"{name}:near_focus=false" for name in PAPERS_METHODS]
TRUTH = "truth"


def errors(pictures, truth, region):
    """In grey levels RMS. The picture's border is left out, as in every other benchmark."""
    inner = np.zeros(truth.shape, bool)
    inner[INNER] = True
    misses = ((picture - truth[region.slices])[inner[region.slices]] for picture in pictures)
    return [float(np.sqrt(np.mean(miss**2))) for miss in misses]


def measure(stack, methods, out):
    """For each method, and for the truth if there is one, the figures of each crop."""
    is_rendered = (stack / "truth.tif").exists()
    truth = tifffile.imread(stack / "truth.tif").astype(np.float32) if is_rendered else None
    fusion = Fusion(read_stack(stack / "frames" if is_rendered else stack))
    result, used = fusion.result(Recipe()), used_frames(fusion, align=True)
    columns, levels = (
        [Column.of(parse_recipe(m)) for m in methods],
        shown_levels(result.image, result),
    )
    comparison = Comparison(fusion, levels, columns, suggest_crops(result), whole=False)
    by_crop = []
    for _, region in comparison.crops:
        for column in columns:
            comparison.fuse(column, region, silent)
        pictures = [column.cells[region].picture for column in columns]
        if is_rendered:
            pictures.append(np.rint(truth[region.slices]).clip(0, 255).astype(np.uint8))
        sources = [fusion.source(index, True, region) for index in used]
        scores = score_several(pictures, sources.__getitem__, len(used), levels=levels)
        for column, scored in zip(columns, scores, strict=False):
            column.cells[region] = replace(column.cells[region], scores=scored)
        misses = errors(pictures, truth, region) if is_rendered else [np.nan] * len(pictures)
        by_crop.append([one | {"error": miss} for one, miss in zip(scores, misses, strict=True)])
    write_figure(comparison, out / f"{stack.name}.png")
    return dict(zip([*methods, TRUTH], zip(*by_crop, strict=True), strict=False))


def mean(stacks, method, name):
    return np.mean([crop[name] for stack in stacks for crop in stack[method]])


def print_results(stacks):
    methods = [method for method in stacks[0] if all(method in stack for stack in stacks)]
    rows = [
        [
            f"`{method}`",
            f"{mean(stacks, method, 'error'):.2f}".replace("nan", ""),
            *(f"{mean(stacks, method, name):.3f}" for name in PAPERS_METRICS),
        ]
        for method in methods
    ]
    labels = [METRICS[name].label for name in PAPERS_METRICS]
    print_table(["Method", "Error", *labels], rows)

    def leads(own, *rivals):
        def is_ahead(stack, name):
            return all(mean([stack], own, name) > mean([stack], one, name) for one in rivals)

        return [f"`{own}`", *(sum(is_ahead(s, name) for s in stacks) for name in PAPERS_METRICS)]

    print_table(["Stacks where it leads", *labels], [leads(*NEAR_FOCUS), leads(*ALL_FRAMES)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("stacks", type=Path, nargs="+")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    methods = [*NEAR_FOCUS, *ALL_FRAMES, "sift-lrr:printed=true", "surface"]
    print_results([measure(stack, methods, args.out) for stack in args.stacks])


if __name__ == "__main__":
    main()
