"""How well crops are named, and what each part contributes. Needs METALFOCUS_DATA.

Neighbouring NEU numbers are alike, so each library is one run of numbers and is tested on a distant
one. The settings were chosen on odd numbers, so only even ones are tested.
"""

import os
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from fusion_core.features import classifier, neighbours
from fusion_core.features.classifier import Classifier
from fusion_core.features.descriptors import describe
from fusion_core.features.library import list_examples, pictures_in
from fusion_core.files.images import read_image
from fusion_core.imaging.pixels import luminance, to_display
from tests.support.flaws import eight_bits

GAP = 15  # numbers between a library and its tests
MICROGRAPHS = "metal_textures", "grains_tbm", "phases_uhcs", "layer_ebc", "tiles_dendrite"
ALTERED = {
    "70 % of the exposure": lambda grey: 0.7 * grey,
    "125 %, clipped": lambda grey: 1.25 * grey,
    "70 % of the contrast": lambda grey: grey.mean() + 0.7 * (grey - grey.mean()),
    "Noise of 5 grey levels": lambda grey: np.random.default_rng(1).normal(grey, 5),
    "Blur of 1.2 px": lambda grey: cv2.GaussianBlur(grey, (0, 0), 1.2),
    "JPEG quality 50": lambda grey: cv2.imdecode(
        cv2.imencode(".jpg", grey, (cv2.IMWRITE_JPEG_QUALITY, 50))[1], cv2.IMREAD_GRAYSCALE
    ),
    "Flipped": np.fliplr,
    "Turned by 90°": np.rot90,
}


def number_of(example):
    return int(example.path.stem.rpartition("_")[2])


def blocked(whole, size=40):
    """Classifiers that know `size` numbers in a run, each with a mask of its tests."""
    numbers = np.array([number_of(example) for example in whole.examples])
    for first in np.linspace(1, 101 - size, 2 if size > 20 else 5).astype(int):
        known = (first <= numbers) & (numbers < first + size)
        is_far = (numbers < first - GAP) | (numbers >= first + size + GAP)
        yield whole.trained_on(np.flatnonzero(known)), is_far & (numbers % 2 == 0)


def random_splits(whole, count=10):
    """The paper's, of 80 to 20."""
    for seed in range(count):
        order = np.random.default_rng(seed).permutation(len(whole.examples))
        tested = np.isin(range(len(order)), order[: len(order) // 5])
        yield whole.trained_on(np.flatnonzero(~tested)), tested


def scores(whole, splits, matrices=None):
    """The shares that are named right, unknown and named wrongly, and whose nearest is right."""
    labels, outcomes = np.array([example.label for example in whole.examples]), []
    for trained, tested in splits:
        verdicts = trained.judge((whole.matrices if matrices is None else matrices)[tested])
        for truth, verdict in zip(labels[tested], verdicts, strict=True):
            is_right, is_named = verdict.closest == truth, verdict.is_named
            outcomes.append((is_named & is_right, not is_named, is_named > is_right, is_right))
    return np.mean(outcomes, axis=0)


def show(title, *shares):
    print(f"| {title} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |", flush=True)


def head(*titles):
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def strangers(data):
    """Pictures of no class, by their kind."""
    rng = np.random.default_rng(7)
    paths = [path for name in MICROGRAPHS for path in pictures_in(data / name)]
    paths = [path for path in paths if not path.stem.endswith(("_label", "_mask"))]
    crops = []
    for path in paths:
        grey = luminance(to_display(read_image(path)))
        top, left = rng.integers(np.maximum(np.subtract(grey.shape, 200), 1))
        crops.append(grey[top : top + 200, left : left + 200])
    return {
        "Micrographs": crops,
        "Faces": [read_image(path) for _, path in list_examples(data / "faces_orl")[5::10]],
        "Noise": [eight_bits(rng.normal(128, sigma, (200, 200))) for sigma in range(1, 60, 3)],
        "Blank": [np.full((200, 200), level, np.uint8) for level in (0, 128, 255)],
    }


def naming(whole):
    head("Library and tests", "Named right", "Unknown", "Named wrongly", "Nearest is right")
    show("Random 80/20", *scores(whole, random_splits(whole, 3)))
    for size in (3, 5, 10, 20):
        show(f"{size} of each class", *scores(whole, blocked(whole, size)))
    splits = list(blocked(whole))
    show("40 of each class", *scores(whole, splits))
    tested = np.flatnonzero(np.any([tests for _, tests in splits], axis=0))
    greys = [luminance(read_image(whole.examples[index].path)) for index in tested]
    for title, alter in ALTERED.items():
        matrices = whole.matrices.copy()
        matrices[tested] = [describe(eight_bits(alter(grey)), "texture") for grey in greys]
        show(title, *scores(whole, splits, matrices))


def unknowns(whole, data):
    head("Not in the library", "Unknown")
    labels = np.array([example.label for example in whole.examples])
    is_even = np.array([number_of(example) % 2 == 0 for example in whole.examples])
    for label in whole.labels:
        trained = whole.trained_on(np.flatnonzero(labels != label))
        verdicts = trained.judge(whole.matrices[(labels == label) & is_even])
        show(label, np.mean([not verdict.is_named for verdict in verdicts]))
    for kind, crops in strangers(data).items():
        show(f"{kind} ({len(crops)})", np.mean([not whole.classify(c).label for c in crops]))


def parts(data):
    def row(title, **settings):
        whole = Classifier.from_library(data / "neu_steel", **settings)
        show(title, *(scores(whole, blocked(whole, size))[3] for size in (40, 10)))

    head("Nearest is right", "40 of each class", "10 of each class")
    row("Default")
    row("Plain 2DPCA", alpha=0)
    row("No projection", k=20)
    with patch.object(neighbours, "whitening", lambda points, *_: np.eye(points.shape[1])):
        row("No scaling")
    with patch.object(neighbours, "COPY_WEIGHT", 0):
        row("No altered copies")
    with patch.object(classifier, "NEAREST", 1):
        row("No blends")
    row("Spectrum", features="spectrum")
    row("Pixels", features="pixels")
    head("ORL faces, pixels", "NF-2DPCA", "Plain 2DPCA")
    for k in (5, 10, 20):
        faces = (
            Classifier.from_library(data / "faces_orl", features="pixels", k=k, alpha=alpha)
            for alpha in (0.1, 0)
        )
        show(f"k = {k}", *(scores(whole, random_splits(whole))[3] for whole in faces))


def main():
    data = Path(os.environ["METALFOCUS_DATA"])
    whole = Classifier.from_library(data / "neu_steel")
    naming(whole)
    unknowns(whole, data)
    parts(data)


if __name__ == "__main__":
    main()
