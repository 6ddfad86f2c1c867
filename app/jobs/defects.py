"""What the Defects page asks of a library."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.settings.folders import safe_name
from fusion_core.errors import InputError
from fusion_core.features import library, nf2dpca
from fusion_core.features.classifier import (
    NOTHING_SIMILAR,
    Classifier,
    Validation,
    Verdict,
    describe_files,
)
from fusion_core.features.descriptors import describe
from fusion_core.features.library import Example
from fusion_core.files.images import read_image
from fusion_core.files.stored import reading
from fusion_core.imaging.pixels import Levels, fitted, to_display
from fusion_core.model.parameters import Settings
from fusion_core.model.progress import Progress, nth, part

KS = (1, 2, 5, 10, 20, 30)
RECONSTRUCTION_EXAMPLES = 60  # enough for a picture of the axes, and quick at any k
THUMBNAIL_PX = 256
EMPTY = "The library is empty. Put a box on a defect, type its name and press Add."


@dataclass(frozen=True, eq=False)
class Study:
    """A library as it was when it was last read."""

    state: object  # equal as long as the files and the settings are
    examples: list[Example]
    notes: list[str]  # what it lacks; with no classifier, why there is none
    classifier: Classifier | None = None
    validation: Validation | None = None


class Answer(NamedTuple):
    study: Study
    verdict: Verdict | None  # None if the library cannot name anything yet
    thumbnails: list[np.ndarray]  # of the crop, then of the nearest examples


def study_library(
    folder: Path, settings: Settings, known: Study | None, progress: Progress
) -> Study:
    """Learn and cross-validate, unless `known` is still true."""
    progress(0, "Reading the library")
    examples = library.list_examples(folder)
    with reading(folder):
        state = settings, [(path, path.stat().st_mtime_ns) for _, path in examples]
    if known and known.state == state:
        return known
    if not examples:
        return Study(state, examples, [EMPTY])
    try:
        classifier = Classifier.from_library(folder, part(progress, 0, 0.6), **settings)
    except InputError as error:
        return Study(state, examples, [str(error)])
    validation = classifier.cross_validate(part(progress, 0.6, 1))
    return Study(state, examples, library.advice(examples), classifier, validation)


def ask(study: Study, crop: np.ndarray) -> Answer:
    if not study.classifier:
        return Answer(study, None, [])
    verdict = study.classifier.classify(crop)
    pictures = [crop, *(read_image(match.example.path) for match in verdict.nearest)]
    return Answer(study, verdict, [_thumbnail(picture) for picture in pictures])


def add(folder: Path, name: str, crop: np.ndarray, pixel_um: float | None) -> Example:
    name = " ".join(name.split())
    if not name:
        raise InputError("Type the defect's name first.")
    if name.casefold() == NOTHING_SIMILAR:
        raise InputError(f"'{name}' is the answer for an unknown crop, so it cannot name a class.")
    if safe_name(name) != name:  # mending it silently could merge two classes
        raise InputError(f"'{name}' cannot be a folder's name; try '{safe_name(name)}'.")
    return library.add_example(folder, name, crop, pixel_um)


def reconstruct(
    classifier: Classifier, crop: np.ndarray, progress: Progress
) -> dict[str, list[np.ndarray]]:
    """For the picture and for the features in use: 8-bit views at each of KS, then the original.

    Each k has a fit of its own, since NF-2DPCA's optima are not nested.
    """
    examples, settings = classifier.examples, classifier.settings
    paths = [path for _, path in examples[:: -(-len(examples) // RECONSTRUCTION_EXAMPLES)]]
    kinds = list(dict.fromkeys(["pixels", settings["features"]]))
    views = {}
    for done, kind in enumerate(kinds):
        hook = nth(progress, done, len(kinds))
        matrices = np.array(list(describe_files(paths, kind, part(hook, 0, 0.1))))
        original, rebuilt = describe(crop, kind), []
        for step, k in enumerate(KS, 1):
            share = nth(hook, step, len(KS) + 1)
            rebuilt.append(nf2dpca.fit(matrices, k, settings["alpha"], share).reconstruct(original))
        levels = Levels(float(original.min()), float(original.max()) + 1e-6)
        views[kind] = [to_display(matrix, levels) for matrix in (*rebuilt, original)]
    return views


def _thumbnail(picture: np.ndarray) -> np.ndarray:
    return fitted(picture, min(THUMBNAIL_PX, max(picture.shape[:2])))  # never enlarged
