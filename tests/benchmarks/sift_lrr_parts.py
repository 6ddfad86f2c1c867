"""What each part of `sift-lrr` contributes, on the ten grey pairs or on a stack from make_stack."""

import argparse
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from app.commands.compare import parse_recipe
from fusion_core import Stack, read_stack
from fusion_core.fusion import Fusion
from fusion_core.methods.sift_lrr import dictionary, ksvd
from fusion_core.methods.sift_lrr.codes import Codes
from fusion_core.metrics import score_several
from fusion_core.model.region import Region
from fusion_core.model.result import Recipe
from tests.benchmarks.pairs import print_table, read_pairs
from tests.benchmarks.score import score

SETTINGS = ("vote=1", "sharing=0", "small_window=1:large_window=1", "residual=false")


def random_classes(*arguments, classify=dictionary._classify):
    labels = classify(*arguments)
    return np.random.default_rng(0).permutation(labels.ravel()).reshape(labels.shape)


def noise_atoms(signals, size, sparsity, rounds, rng, check_cancel):
    atoms = rng.standard_normal((size, signals.shape[1]), np.float32)
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def laplacian_norms(codes, index, cut):
    squares = cut.reshape(len(cut), 16, 16)
    energy = sum(np.abs(np.diff(squares, 2, axis)).sum(axis=(1, 2)) for axis in (1, 2))
    return energy, energy


STAND_INS = {
    "Random classes in place of SIFT's": patch.object(dictionary, "_classify", random_classes),
    "A dictionary of noise": patch.object(ksvd, "learn", noise_atoms),
    "A Laplacian in place of the codes' norms": patch.object(Codes, "norms", laplacian_norms),
}


def variants(stack, align):
    """Each variant's picture, by its title."""

    def fused(fusion, method, stand_in=None):
        recipe = Recipe("sift-lrr", parse_recipe(method).parameters, align)
        with stand_in or nullcontext():
            return fusion.crop(recipe, Region.whole(stack.shape)).image

    shared = Fusion(stack)
    pictures = {"Default": fused(shared, "sift-lrr")}
    pictures |= {f"`{change}`": fused(shared, f"sift-lrr:{change}") for change in SETTINGS}
    for title, stand_in in STAND_INS.items():
        pictures[title] = fused(Fusion(stack), "sift-lrr", stand_in)
    return pictures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stack", type=Path, nargs="?", help="without it, the pairs")
    if folder := parser.parse_args().stack:
        pictures = variants(read_stack(folder / "frames"), align=True)
        rows = [[title, f"{score(folder, image)['rmse']:.2f}"] for title, image in pictures.items()]
        print_table(["Variant", "Picture error"], rows)
        return
    scores = []
    for pair in read_pairs():
        pictures = variants(Stack.of(pair), align=False)
        own = score_several(list(pictures.values()), pair.__getitem__, 2)
        scores.append([[one["q_g"], one["q_cb"]] for one in own])
    means = zip(pictures, np.mean(scores, axis=0), strict=True)
    print_table(["Variant", "Q_G", "Q_CB"], [[t, *(f"{x:.4f}" for x in m)] for t, m in means])


if __name__ == "__main__":
    main()
