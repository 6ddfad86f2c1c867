"""Name a defect by its nearest examples in a library. See docs/defects.md."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.findings import (
    Column,
    Figure,
    Findings,
    Gallery,
    Picture,
    Row,
    Shape,
    Table,
)
from fusion_core.analysis.parameters import Box, Library
from fusion_core.errors import InputError
from fusion_core.features import classifier as naming
from fusion_core.features import nf2dpca
from fusion_core.features.classifier import NOTHING_SIMILAR, Classifier, Prediction, Validation
from fusion_core.features.descriptors import describe
from fusion_core.features.library import advice, list_examples
from fusion_core.files.images import read_image
from fusion_core.files.stored import reading
from fusion_core.imaging.pixels import Levels, fitted, to_display
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import Progress, nth, part
from fusion_core.model.region import Region

PARAMETERS = (
    Box("box", None, "The part of the picture to name"),
    Library(
        "library", "", "A folder with a subfolder of crops for each class", title="Defect library"
    ),
    Parameter("reconstruction", False, "Also show the crop rebuilt from the library's axes"),
    *(replace(parameter, expert=True) for parameter in naming.PARAMETERS),
)
RECONSTRUCTION_AXES = (1, 2, 5, 10, 20, 30)  # up to nearly all 32 bands of a spectrum
RECONSTRUCTION_EXAMPLES = 60  # enough for a picture of the axes, and quick at any k
THUMBNAIL_PX = 256  # more than the page or the report gives each of six in a row


def run(task: Task) -> Findings:
    if not task.settings["library"]:
        raise InputError("Naming a defect needs a library: set library to its folder.")
    folder, field = Path(task.settings["library"]), task.field
    box = task.settings["box"] or Region.whole(field.shape)
    if box.grown(0, field.shape) != box or min(box.shape) <= 0:
        raise InputError("The box does not lie inside the picture.")
    try:
        classifier, validation = _learned(task, folder)
    except InputError as error:
        return Findings(refusal=str(error))
    crop = field.pixels_in(box)
    prediction = classifier.classify(crop)
    label = prediction.label or NOTHING_SIMILAR
    galleries = [_nearest_gallery(crop, prediction, classifier.limit)]
    if task.settings["reconstruction"]:
        galleries.append(_reconstruction(classifier, crop, part(task.progress, 0.5, 1)))
    return Findings(
        figures=[
            Figure("label", "Name", label),
            Figure("distance", "Distance", prediction.nearest[0].distance),
        ],
        tables=[_nearest_table(prediction, folder), _accuracy_table(validation)],
        shapes=[Shape.of_box(box, label)],
        galleries=galleries,
        cautions=advice(classifier.examples),
    )


def _learned(task: Task, folder: Path) -> tuple[Classifier, Validation | None]:
    """Kept until a setting or a file of the library changes."""
    task.progress(0, "Reading the library")
    settings = {parameter.name: task.settings[parameter.name] for parameter in naming.PARAMETERS}
    with reading(folder):
        files = tuple((path, path.stat().st_mtime_ns) for _, path in list_examples(folder))
    if not files:
        raise InputError(f"The library is empty: {folder} has no subfolder of example crops.")

    def learn() -> tuple[Classifier, Validation | None]:
        classifier = Classifier.from_library(folder, part(task.progress, 0, 0.3), **settings)
        return classifier, classifier.cross_validate(part(task.progress, 0.3, 0.5))

    return task.memo.get("classifier", (files, tuple(settings.items())), learn)


def _nearest_table(prediction: Prediction, folder: Path) -> Table:
    columns = [Column("label", "Name"), Column("distance", "Distance"), Column("file", "File")]
    rows = [
        Row((example.label, distance, example.path.relative_to(folder).as_posix()))
        for example, distance in prediction.nearest
    ]
    return Table("nearest", "Files", columns, rows)


def _nearest_gallery(crop: np.ndarray, prediction: Prediction, limit: float) -> Gallery:
    pictures = [Picture(_thumbnail(crop), "This crop")]
    for example, distance in prediction.nearest:
        caption = f"{example.label}\ndistance {distance:.2f}"
        pictures.append(Picture(_thumbnail(read_image(example.path)), caption))
    note = f"A distance of up to {limit:.2f} counts as similar in this library."
    return Gallery("Nearest examples", [pictures[:3], pictures[3:]], note)


def _thumbnail(picture: np.ndarray) -> np.ndarray:
    return fitted(picture, min(THUMBNAIL_PX, max(picture.shape[:2])))  # never enlarged


def _accuracy_table(validation: Validation | None) -> Table:
    if validation is None:
        note = "Accuracy needs two classes with at least two examples each."
        return Table("accuracy", "Accuracy", [], [], note)
    answers = [*validation.labels, NOTHING_SIMILAR]
    columns = [Column("class", "Class"), *(Column(f"as {label}", label) for label in answers)]
    counts = zip(validation.labels, validation.confusion.tolist(), strict=True)
    note = (
        f"{validation.summary}. Each row shows what the examples of one class were called "
        "while they were left out of the library."
    )
    rows = [Row((label, *named)) for label, named in counts]
    return Table("accuracy", "Accuracy", columns, rows, note)


def _reconstruction(classifier: Classifier, crop: np.ndarray, progress: Progress) -> Gallery:
    """A row for the picture, and one for its spectrum if that is what the classifier compares."""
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
    matrices = np.array(list(naming.describe_files(paths, kind, nth(progress, 0, stages))))
    original = describe(crop, kind)
    levels = Levels(float(original.min()), float(original.max()) + 1e-6)  # never an empty range
    pictures = []
    for stage, k in enumerate(RECONSTRUCTION_AXES, 1):
        fit = nf2dpca.fit(matrices, k, classifier.settings["alpha"], nth(progress, stage, stages))
        pictures.append(Picture(to_display(fit.reconstruct(original), levels), f"k = {k}"))
    caption = "The crop" if kind == "pixels" else "Spectrum"
    return [*pictures, Picture(to_display(original, levels), caption)]


ANALYSIS = Analysis(
    "Defect naming",
    "Names a part of the picture by its nearest examples in a library that you teach.",
    PARAMETERS,
    run,
    takes_large=True,
)
