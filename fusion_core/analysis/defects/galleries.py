"""The pictures by which a user can judge a name."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from fusion_core.analysis.findings import Gallery, Picture
from fusion_core.features import nf2dpca
from fusion_core.features.classifier import Classifier, Match, describe_files
from fusion_core.features.descriptors import describe
from fusion_core.files.images import read_image
from fusion_core.imaging.pixels import Levels, fitted, to_display
from fusion_core.model.progress import Progress, nth

RECONSTRUCTION_AXES = (1, 2, 3, 5, 10, 20)  # up to all that a texture has
RECONSTRUCTION_EXAMPLES = 60  # enough for a picture of the axes, and quick at any k
THUMBNAIL_PX = 256  # more than the page or the report gives each of six in a row


def nearest_examples(crop: np.ndarray, nearest: Sequence[Match], note: str) -> Gallery:
    pictures = [_thumbnail(crop, "This crop")]
    for example, distance in nearest:
        caption = f"{example.label}\ndistance {distance:.2f}"
        pictures.append(_thumbnail(read_image(example.path), caption))
    return Gallery("Nearest examples", [pictures[:3], pictures[3:]], note)


def pairs(classifier: Classifier, crops: Mapping[str, np.ndarray]) -> Gallery:
    """A row of crops, which are given by their captions, above one of their nearest examples."""
    matrices = (describe(crop, classifier.settings["features"]) for crop in crops.values())
    examples = (classifier.nearest(matrix)[0].example for matrix in matrices)
    rows = (
        [_thumbnail(crop, caption) for caption, crop in crops.items()],
        [_thumbnail(read_image(path), f"Example\n{label}") for label, path in examples],
    )
    return Gallery(
        "Nearest examples", rows, "The largest defects, and the example nearest to each."
    )


def _thumbnail(picture: np.ndarray, caption: str) -> Picture:
    longest_px = min(THUMBNAIL_PX, max(picture.shape[:2]))  # never enlarged
    return Picture(fitted(picture, longest_px), caption)


def reconstruction(classifier: Classifier, crop: np.ndarray, progress: Progress) -> Gallery:
    """A row for the picture, and one for its descriptor if that is what the classifier compares."""
    kinds = list(dict.fromkeys(["pixels", classifier.settings["features"]]))
    rows = [
        _rebuilt(classifier, crop, kind, nth(progress, done, len(kinds)))
        for done, kind in enumerate(kinds)
    ]
    return Gallery("Reconstruction", rows, "The crop rebuilt from k of the library's axes.")


def _rebuilt(
    classifier: Classifier, crop: np.ndarray, kind: str, progress: Progress
) -> list[Picture]:
    """Each k has a fit of its own, since NF-2DPCA's optima are not nested."""
    stride = math.ceil(len(classifier.examples) / RECONSTRUCTION_EXAMPLES)
    paths = [example.path for example in classifier.examples[::stride]]
    stages = len(RECONSTRUCTION_AXES) + 1
    matrices = np.array(list(describe_files(paths, kind, nth(progress, 0, stages))))
    original = describe(crop, kind)
    levels = Levels(float(original.min()), float(original.max()) + 1e-6)  # never an empty range
    pictures = []
    for stage, k in enumerate(RECONSTRUCTION_AXES, 1):
        fit = nf2dpca.fit(matrices, k, classifier.settings["alpha"], nth(progress, stage, stages))
        pictures.append(Picture(to_display(fit.reconstruct(original), levels), f"k = {k}"))
    caption = "The crop" if kind == "pixels" else kind.capitalize()
    return [*pictures, Picture(to_display(original, levels), caption)]
