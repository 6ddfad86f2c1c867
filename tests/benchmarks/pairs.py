"""Score methods on the ten grey pairs of METALFOCUS_DATA, beside the published scores."""

import argparse
import csv
import os
import time
from pathlib import Path

import numpy as np

import fusion_core
from app.commands.compare import parse_recipe
from fusion_core.files.images import read_image
from fusion_core.metrics import METRICS, score

BASELINES = ("gff", "dwt", "nsct", "sr")
PUBLISHED = {"q_nmi": "Q_MI", "q_g": "Q_G", "q_p": "Q_P", "q_e": "Q_E", "q_cb": "Q_CB"}


def folder():
    return Path(os.environ["METALFOCUS_DATA"]) / "pairs_grey"


def read_pairs():
    firsts = sorted(folder().glob("g_*_A.png"))
    return [[read_image(a), read_image(a.with_stem(a.stem[:-1] + "B"))] for a in firsts]


def print_table(header, rows):
    print()
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")


def fuse(pair, method):
    recipe = parse_recipe(method)
    return fusion_core.fuse(pair, recipe.method, align=False, **recipe.parameters)


def published(method):
    """Each metric's scores, a pair each."""
    rows = csv.DictReader((folder() / "published_per_pair.csv").read_text().splitlines())
    own = sorted((row for row in rows if row["method"] == method), key=lambda row: row["pair"])
    return {name: [float(row[key]) for row in own] for name, key in PUBLISHED.items()}


def measured(pairs, method):
    scores = [score(fuse(pair, method).image, pair) for pair in pairs]
    return {name: [one[name] for one in scores] for name in METRICS}


def print_means(table):
    rows = [
        [title, *(f"{np.mean(scores[name]):.4f}" if name in scores else "" for name in METRICS)]
        for title, scores in table.items()
    ]
    print_table(["Method", *(metric.label for metric in METRICS.values())], rows)


def print_wins(table):
    rivals = [published(method) for method in BASELINES]
    best = {name: np.max([rival[name] for rival in rivals], axis=0) for name in PUBLISHED}
    rows = [
        [title, *(int(np.sum(scores[name] > best[name])) for name in PUBLISHED)]
        for title, scores in table.items()
    ]
    print_table(["Pairs won against all four", *(METRICS[name].label for name in PUBLISHED)], rows)


def print_times(pair, methods):
    def seconds(work, *arguments):
        start = time.perf_counter()
        work(*arguments)
        return f"{time.perf_counter() - start:.2f}"

    rows = [[f"`{method}`", seconds(fuse, pair, method)] for method in methods]
    rows.append(["All metrics", seconds(score, pair[0], pair)])
    print_table(["One {} x {} pair".format(*pair[0].shape), "Seconds"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", metavar="NAME[:KEY=VALUE...]")
    parser.add_argument("--shift", type=int, default=0, help="move B by this many px on each axis")
    args = parser.parse_args()
    methods, pairs, by = args.methods or ["sift-lrr", *BASELINES], read_pairs(), args.shift
    if by:
        pairs = [[a[:-by, :-by], b[by:, by:]] for a, b in pairs]
    table = {f"`{method}`": measured(pairs, method) for method in methods}
    if by:
        print_means(table)
        return
    print_means(table | {f"{name.upper()}, published": published(name) for name in BASELINES})
    print_wins(table)
    print_times(pairs[0], methods)


if __name__ == "__main__":
    main()
