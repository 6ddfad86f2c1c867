"""What the network of `rpca-cnn` is worth: on unseen patches, on the grey pairs and on stacks.

The pairs need METALFOCUS_DATA. Each STACK is a folder from make_stack.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
from scipy.stats import ttest_1samp

import fusion_core
from fusion_core.files.images import read_image
from fusion_core.methods.rpca_cnn.examples import BLURS
from fusion_core.methods.rpca_cnn.network import shipped_network
from fusion_core.metrics import METRICS
from fusion_core.model.progress import never_cancel
from tests.benchmarks.score import score
from tests.support.network_accuracy import accuracy_by_blur

CONTROL = "`network=false`: a Laplacian in its place"
VARIANTS = {
    "Default": {},
    CONTROL: {"network": False},
    "The same, `vote_px=5`": {"network": False, "vote_px": 5},
    "The same, `vote_px=12`": {"network": False, "vote_px": 12},
    "`sparsity=4`: almost no sparse part": {"sparsity": 4},
    "`min_region=0`: small regions stay": {"min_region": 0},
    "`sparse_rule=everywhere`, as printed": {"sparse_rule": "everywhere"},
}


def patches():
    shares = accuracy_by_blur(shipped_network(), np.random.default_rng(1), scenes=40)
    print("| Blur of the other patch | Sharp one chosen |\n|---|---|")
    for (sigma, repeats), share in zip(BLURS, shares, strict=True):
        print(f"| σ = {sigma:g} px, {repeats} × | {100 * share:.1f} % |")


def pair_scores(pair, settings):
    """Only Q_G and Q_CB, since the other metrics take longer than the fusion."""
    fused = fusion_core.fuse(pair, "rpca-cnn", align=False, **settings).image
    scores = []
    for metric in (METRICS["q_g"], METRICS["q_cb"]):
        total = metric.accumulator(metric.describe(fused, never_cancel))
        for source in pair:
            total.add(metric.describe(source, never_cancel))
        scores.append(total.value())
    return scores


def pairs(folder):
    firsts = sorted(folder.glob("g_*_A.png"))
    sources = [[read_image(a), read_image(a.with_stem(a.stem[:-1] + "B"))] for a in firsts]
    print("\n| Grey pairs | Q_G | Q_CB |\n|---|---|---|")
    q_g = {}
    for name, settings in VARIANTS.items():
        scores = [pair_scores(pair, settings) for pair in sources]
        q_g[name], q_cb = np.transpose(scores)
        print(f"| {name} | {q_g[name].mean():.4f} | {q_cb.mean():.4f} |", flush=True)
    lead = q_g["Default"] - q_g[CONTROL]
    low, high = ttest_1samp(lead, 0).confidence_interval()
    print("\nThe network's lead in Q_G, pair by pair:", *(f"{each:+.4f}" for each in lead))
    print(f"Mean {lead.mean():+.4f}, 95 % interval {low:+.4f} to {high:+.4f}")


def stacks(folders):
    print("\n| Stack | Network | Picture error | Seconds | CPU seconds |\n|---|---|---|---|---|")
    for folder in folders:
        for network in (True, False):
            wall, cpu = time.perf_counter(), time.process_time()
            stack = fusion_core.read_stack(folder / "frames")
            image = fusion_core.fuse(stack, "rpca-cnn", network=network).image
            spent = f"{time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f}"
            print(f"| {folder.name} | {network} | {score(folder, image)['rmse']:.2f} | {spent} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stacks", nargs="*", type=Path, metavar="STACK")
    if folders := parser.parse_args().stacks:
        stacks(folders)
    else:
        patches()
        pairs(Path(os.environ["METALFOCUS_DATA"], "pairs_grey"))
