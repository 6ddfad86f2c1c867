"""NF-2DPCA beside plain 2DPCA, as means of ten random 80/20 splits. Needs METALFOCUS_DATA."""

import os
from pathlib import Path

import numpy as np

from fusion_core.features.classifier import Classifier

SETS = (("faces_orl", "pixels"), ("neu_steel", "spectrum"), ("neu_steel", "pixels"))


def split_scores(whole, splits=10):
    """The shares whose nearest example is right, that are named right, and that get no name."""
    outcomes = []
    for seed in range(splits):
        order = np.random.default_rng(seed).permutation(len(whole.examples))
        held, kept = np.split(order, [len(order) // 5])
        trained = whole.trained_on(kept)
        for index in held:
            label, nearest = trained.classify_descriptor(whole.matrices[index])
            truth = whole.examples[index].label
            outcomes.append((nearest[0].example.label == truth, label == truth, label is None))
    return np.mean(outcomes, axis=0)


def refused_when_unknown(whole):
    """For each class, the share of it called "nothing similar" by a library that lacks it."""
    labels = np.array([example.label for example in whole.examples])
    for label in np.unique(labels):
        trained = whole.trained_on(np.flatnonzero(labels != label))
        yield (
            label,
            np.mean(
                [
                    trained.classify_descriptor(m).label is None
                    for m in whole.matrices[labels == label]
                ]
            ),
        )


def main():
    data = Path(os.environ["METALFOCUS_DATA"])
    print("| Set | Features | k | NF-2DPCA | Plain 2DPCA | NF-2DPCA, refusals counted as errors |")
    print("|---|---|---|---|---|---|")
    for name, features in SETS:
        for k in (5, 10, 20):
            weighted, plain = (
                split_scores(Classifier.from_library(data / name, features=features, k=k, alpha=a))
                for a in (0.1, 0)
            )
            shares = " | ".join(f"{100 * x:.2f} %" for x in (weighted[0], plain[0], weighted[1]))
            print(f"| {name} | {features} | {k} | {shares} |")
    print('\n| Class left out of the library | Called "nothing similar" |\n|---|---|')
    for label, share in refused_when_unknown(Classifier.from_library(data / "neu_steel")):
        print(f"| {label} | {100 * share:.0f} % |")


if __name__ == "__main__":
    main()
