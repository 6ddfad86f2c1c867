"""The paper's experiment on patch size s and stride t, on one grey pair of METALFOCUS_DATA."""

import argparse

import numpy as np

from fusion_core.metrics import score
from tests.benchmarks.pairs import fuse, print_table, read_pairs

SIZES = [(4, 2), (8, 2), (16, 1), (16, 2), (16, 4), (32, 2)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pair", type=int, nargs="?", default=1, help="from 1 to 10")
    pair = read_pairs()[parser.parse_args().pair - 1]
    counts, errors = [], []
    for size, stride in SIZES:
        result = fuse(pair, f"sift-lrr:patch={size}:stride={stride}")
        error, name = 255 * result.extras["class_error"], f"{size}, {stride}"
        counts.append([name, *result.extras["class_patches"]])
        q_g = score(result.image, pair)["q_g"]
        errors.append([name, *(f"{x:.2f}" for x in (*error, np.nanmean(error))), f"{q_g:.4f}"])
    print_table(["Patches: s, t", *range(9)], counts)
    print_table(["Error: s, t", *range(9), "Mean", "Q_G"], errors)


if __name__ == "__main__":
    main()
