"""What is learned from: labelled pictures, from a folder or from the strokes on a field."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from fusion_core.analysis.contract import Field
from fusion_core.analysis.phases.settings import MAX_PHASES, Unsuitable
from fusion_core.analysis.phases.source import Part, Source, resized_labels
from fusion_core.analysis.strokes import Stroke, Tool, covered
from fusion_core.errors import InputError
from fusion_core.files.examples import UNLABELLED, Pair, add_pair, list_pairs, read_labels
from fusion_core.files.images import read_image
from fusion_core.files.tiff_scale import scale_of
from fusion_core.model.lazy_result import LARGE_PIXELS
from fusion_core.model.region import Region

MAX_EXAMPLES = 100
MAX_MEGAPIXELS = 100  # of all examples, or of an enlarged picture; they are held in memory
AROUND_STROKES_PX = 200  # of a large mosaic, so much is learned from


@dataclass(frozen=True, eq=False)
class Lesson:
    part: Part
    labels: np.ndarray  # each pixel's phase from 0, or `UNLABELLED`
    pixel_um: float | None

    @classmethod
    def of(cls, part: Part, labels: np.ndarray, pixel_um: float | None) -> Lesson:
        return cls(part, np.where(part.shown, labels, UNLABELLED), pixel_um)

    def zoomed(self, zoom: float) -> Lesson:
        part = zoomed(self.part, zoom)
        return replace(self, part=part, labels=resized_labels(self.labels, part.shown.shape))


def zoomed(part: Part, zoom: float) -> Part:
    if zoom == 1:
        return part
    if part.shown.size * zoom**2 > MAX_MEGAPIXELS * 1e6:
        raise Unsuitable(
            f"At the examples' scale the picture would have over {MAX_MEGAPIXELS} megapixels. "
            "Teach at this magnification, on a smaller picture."
        )
    way = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    colour = np.atleast_3d(cv2.resize(part.colour, None, fx=zoom, fy=zoom, interpolation=way))
    return Part(colour, resized_labels(part.shown.view(np.uint8), colour.shape).view(bool))


def examples_in(folder: Path) -> list[Pair]:
    pairs = list_pairs(folder)
    if not pairs:
        raise InputError(f"{folder} has no example: a picture NAME.png with NAME_label.png.")
    if len(pairs) > MAX_EXAMPLES:
        raise InputError(f"{folder} has {len(pairs)} examples, and the limit is {MAX_EXAMPLES}.")
    return pairs


def read_lessons(pairs: Sequence[Pair]) -> tuple[list[str], list[Lesson]]:
    """With the name of each phase's label."""
    names, maps = read_labels([pair.labels for pair in pairs], MAX_PHASES)
    if sum(labels.size for labels in maps) > MAX_MEGAPIXELS * 1e6:
        raise InputError(f"The examples may have {MAX_MEGAPIXELS} megapixels in all.")
    lessons = []
    for pair, labels in zip(pairs, maps, strict=True):
        field = Field(read_image(pair.picture), scale_of(pair.picture))
        if labels.shape != field.shape:
            raise InputError(f"{pair.labels} must have the size of {pair.picture.name}.")
        try:
            lessons.append(Lesson.of(Source.of(field).sample, labels, field.calibration.pixel_um))
        except Unsuitable as reason:
            raise InputError(f"{pair.picture}: {reason}") from None
    return names, lessons


def painted_labels(strokes: Sequence[Sequence[Stroke]], box: Region) -> np.ndarray:
    """In this box, from the strokes of each phase."""
    labels = np.full(box.shape, UNLABELLED, np.uint8)
    for phase, its_strokes in enumerate(strokes):
        if its_strokes:
            moved = [stroke.counted_from(box[:2]) for stroke in its_strokes]
            labels[covered(moved, Tool.BRUSH, box.shape)] = phase
    return labels


def painted_box(field: Field, strokes: Sequence[Sequence[Stroke]]) -> Region:
    """What is learned from: the whole picture, or of a large mosaic the part with the strokes."""
    if not field.is_large:
        return Region.whole(field.shape)
    points = np.rint([point for each in strokes for stroke in each for point in stroke.points])
    points = points.clip(0, np.subtract(field.shape, 1)).astype(int)
    box = Region(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
    box = box.grown(AROUND_STROKES_PX, field.shape)
    if np.prod(box.shape) > LARGE_PIXELS:
        raise InputError("To learn from a mosaic, paint all strokes in one small part of it.")
    return box


def save_lesson(folder: Path, field: Field, strokes: Sequence[Sequence[Stroke]]) -> None:
    """Add the painted picture to a folder of examples, with label 0 for the first phase."""
    pairs = list_pairs(folder) if folder.is_dir() else []
    names = read_labels([pair.labels for pair in pairs], MAX_PHASES)[0]
    if names != [str(number) for number in range(len(names))]:
        raise InputError(f"The labels in {folder} are not 0, 1, 2 and so on; choose a new folder.")
    if not (any(strokes) if pairs else strokes[0] and strokes[1]):
        raise InputError("Paint a few strokes on each phase first, from phase 1 on.")
    box = painted_box(field, strokes)
    labels = painted_labels(strokes, box)
    add_pair(folder, field.pixels_in(box), labels, field.calibration.pixel_um)
