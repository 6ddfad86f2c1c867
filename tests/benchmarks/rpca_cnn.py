"""What the network of `rpca-cnn` is worth: on unseen patches, on the grey pairs and on stacks.

The pairs need METALFOCUS_DATA. Each STACK is a folder from make_stack.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np

import fusion_core
from fusion_core import metrics
from fusion_core.files.images import read_image
from fusion_core.methods.rpca_cnn.examples import BLURS
from fusion_core.methods.rpca_cnn.network import shipped_network
from tests.benchmarks.score import score
from tests.support.network_accuracy import accuracy_by_blur

VARIANTS = {
    "Default": {},
    "`sparsity=1`": {"sparsity": 1},
    "`sparse_rule=everywhere`, as printed": {"sparse_rule": "everywhere"},
    "`network=false`, a constant map": {"network": False},
}


def patches():
    shares = accuracy_by_blur(shipped_network(), np.random.default_rng(1), scenes=40)
    print("| Blur of the other patch | Sharp one chosen |\n|---|---|")
    for (sigma, repeats), share in zip(BLURS, shares, strict=True):
        print(f"| σ = {sigma:g} px, {repeats} × | {100 * share:.1f} % |")


def pairs(folder):
    firsts = sorted(folder.glob("g_*_A.png"))
    sources = [[read_image(a), read_image(a.with_stem(a.stem[:-1] + "B"))] for a in firsts]
    print("\n| Grey pairs | Q_G | Q_CB | SSIM |\n|---|---|---|---|")
    for name, settings in VARIANTS.items():
        scores = [
            metrics.score(fusion_core.fuse(pair, "rpca-cnn", align=False, **settings).image, pair)
            for pair in sources
        ]
        means = (np.mean([s[metric] for s in scores]) for metric in ("q_g", "q_cb", "ssim"))
        print(f"| {name} | {' | '.join(f'{mean:.4f}' for mean in means)} |")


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
