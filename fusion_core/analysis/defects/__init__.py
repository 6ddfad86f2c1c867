"""Find defects, and name them by their nearest examples in a library. See docs/defects.md."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fusion_core.analysis.contract import Analysis, Task
from fusion_core.analysis.defects import galleries, listing
from fusion_core.analysis.defects.search import MOST_DEFECTS, Found, Search, mark
from fusion_core.analysis.findings import (
    NOT_GIVEN,
    Column,
    Figure,
    Findings,
    Row,
    Shape,
    Table,
)
from fusion_core.analysis.parameters import Box, Library
from fusion_core.errors import InputError
from fusion_core.features import classifier as naming
from fusion_core.features.classifier import UNKNOWN, Classifier, Match, Validation
from fusion_core.features.descriptors import check_crop, describe
from fusion_core.features.library import advice, file_stamp, list_examples
from fusion_core.model.parameters import Parameter
from fusion_core.model.progress import part
from fusion_core.model.region import Region

PARAMETERS = (
    Box("box", None, "A part of the picture to name as one crop", title="Where"),
    Library(
        "library", "", "A folder with a subfolder of crops for each class", title="Defect library"
    ),
    Parameter(
        "threshold",
        6.5,
        "A defect stands out from the usual surface by this many standard deviations",
        3,
        100,
    ),
    Parameter(
        "reconstruction", False, "Also show a box rebuilt from the library's axes", expert=True
    ),
    *(replace(parameter, expert=True) for parameter in naming.PARAMETERS),
)
NO_DEFECT = "no defect"
ONE_CROP_SIDES = 2  # a picture no more than this many examples long is itself a crop
PICTURED_DEFECTS = 6  # as many as fit across a report's page


def run(task: Task) -> Findings:
    if not task.settings["library"]:
        raise InputError("Naming a defect needs a library: set library to its folder.")
    box, shape = task.settings["box"], task.field.shape
    if box and (box.grown(0, shape) != box or min(box.shape) <= 0):
        raise InputError("The box does not lie inside the picture.")
    try:
        classifier, validation = _learned(task)
    except InputError as error:
        return Findings(refusal=str(error))
    if box or max(shape) <= ONE_CROP_SIDES * classifier.crop_px:
        findings = _name_crop(task, classifier, box or Region.whole(shape))
    else:
        findings = _search_field(task, classifier)
    if findings.refusal:
        return findings
    tables = [*findings.tables, _accuracy_table(validation)]
    cautions = [*findings.cautions, *advice(classifier.examples)]
    return replace(findings, tables=tables, cautions=cautions)


def _learned(task: Task) -> tuple[Classifier, Validation | None]:
    """Kept until a setting or a file of the library changes."""
    task.progress(0, "Reading the library")
    folder = Path(task.settings["library"])
    settings = {parameter.name: task.settings[parameter.name] for parameter in naming.PARAMETERS}
    files = tuple((path, file_stamp(path)) for _, path in list_examples(folder))
    if not files:
        raise InputError(f"The library is empty: {folder} has no subfolder of example crops.")

    def learn() -> tuple[Classifier, Validation | None]:
        classifier = Classifier.from_library(folder, part(task.progress, 0, 0.3), **settings)
        return classifier, classifier.cross_validate(part(task.progress, 0.3, 0.5))

    return task.memo.get("classifier", (files, tuple(settings.items())), learn)


def _name_crop(task: Task, classifier: Classifier, box: Region) -> Findings:
    crop = task.field.pixels_in(box)
    matrix = describe(crop, classifier.settings["features"])
    (verdict,), nearest = classifier.judge([matrix]), classifier.nearest(matrix)
    note = "" if verdict.is_named else "It is unlike every class of the library."
    if classes := listing.resemblance(verdict):
        note = f"It is about as near to one class as to another: {classes}."
    shown = [galleries.nearest_examples(crop, nearest, note)]
    if task.settings["reconstruction"]:
        shown.append(galleries.reconstruction(classifier, crop, part(task.progress, 0.5, 1)))
    return Findings(
        figures=[
            Figure("label", "Name", verdict.name),
            Figure("distance", "Distance", nearest[0].distance),
        ],
        tables=[_nearest_table(nearest, Path(task.settings["library"]))],
        shapes=[Shape.of_box(box, verdict.name)],
        galleries=shown,
        used={"threshold": NOT_GIVEN},
    )


def _search_field(task: Task, classifier: Classifier) -> Findings:
    field, threshold = task.field, task.settings["threshold"]
    check_crop(field.image, "The picture")
    inputs = field.result or field, threshold
    marks = task.memo.get(
        "marks", inputs, lambda: mark(field, threshold, part(task.progress, 0.5, 0.75))
    )
    if not marks.shown.any():
        return Findings(refusal="The picture shows no surface to search; choose another.")
    search = Search(field, marks, classifier)
    found = task.memo.get(
        "found", (inputs, classifier), lambda: search.run(part(task.progress, 0.75, 1))
    )
    table = listing.defect_table(task, found.defects)
    rows = zip(table.rows, found.defects, strict=True)
    by_number = {row.values[0]: defect for row, defect in rows if not row.struck}
    counted = list(by_number.values())
    crops = {
        f"No. {number}\n{defect.verdict.name}": field.pixels_in(defect.crop)
        for number, defect in islice(by_number.items(), PICTURED_DEFECTS)
    }
    label = counted[0].verdict.name if counted else NO_DEFECT
    return Findings(
        figures=[*listing.figures(counted, found), Figure("label", "Largest", label)],
        tables=[table, listing.class_table(counted, field.units)],
        galleries=[galleries.pairs(classifier, crops)] if counted else [],
        cautions=_cautions(found),
        used={"reconstruction": NOT_GIVEN},
    )


def _cautions(found: Found) -> list[str]:
    cautions = []
    if not found.is_complete:
        cautions.append(
            f"More than {MOST_DEFECTS} places stand out, and only the largest are listed. "
            "If they are the surface's own texture, raise the threshold."
        )
    if found.covers_surface:
        cautions.append(
            "Most of this field is like the library's defects, so it is marked in squares. "
            "If it is sound, add crops of it to a class named 'sound'."
        )
    return cautions


def _nearest_table(nearest: Sequence[Match], folder: Path) -> Table:
    columns = [Column("label", "Name"), Column("distance", "Distance"), Column("file", "File")]
    rows = [
        Row((example.label, distance, example.path.relative_to(folder).as_posix()))
        for example, distance in nearest
    ]
    return Table("nearest", "Files", columns, rows)


def _accuracy_table(validation: Validation | None) -> Table:
    if validation is None:
        note = "Accuracy needs two classes with at least two examples each."
        return Table("accuracy", "Accuracy", [], [], note)
    answers = [*validation.labels, UNKNOWN]
    columns = [Column("class", "Class"), *(Column(f"as {label}", label) for label in answers)]
    counts = zip(validation.labels, validation.confusion.tolist(), strict=True)
    note = (
        f"{validation.summary}. Each row shows what the examples of one class were called "
        "while they were left out of the library."
    )
    rows = [Row((label, *named)) for label, named in counts]
    return Table("accuracy", "Accuracy", columns, rows, note)


ANALYSIS = Analysis(
    "Defect naming",
    "Finds defects, and names them by their nearest examples in a library that you teach.",
    PARAMETERS,
    run,
    takes_large=True,
    limitations="A name says which of the library's classes a defect looks like. A kind that the "
    "library lacks can take the name of a look-alike. Outlines show where the picture departs from "
    "the usual surface, so their sizes are a guide, not a measurement.",
)
