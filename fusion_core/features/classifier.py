"""Name a crop by its nearest examples in NF-2DPCA's projection. See docs/defects.md."""

import math
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.features import nf2dpca
from fusion_core.features.descriptors import DESCRIPTORS, PIXELS_SIDE, describe
from fusion_core.features.library import Described, Example, described, list_examples
from fusion_core.features.neighbours import Neighbours, Trial, folds
from fusion_core.files.images import read_image
from fusion_core.model.parameters import Parameter, Settings, settle
from fusion_core.model.progress import Progress, nth, part, reporting, silent
from fusion_core.parallel import in_parallel

UNKNOWN = "unknown"
READING = "Reading crops"
NEAREST = 5  # examples to show, and the most that are blended
ALTERED_EXAMPLES = 48  # more show nothing new of what light and focus do
# Limits on the ratio of a crop's distances to its class and to the next. Lower ones catch more
# strangers, and cost more right names. They were chosen on the odd-numbered NEU pictures.
NEAR_DISTANCE = 1.15  # times the usual distance
NEAR_RATIO, FAR_RATIO = 0.94, 0.89  # for a crop within that, and beyond it
RATIO_TOLERANCE = 1.1  # times the usual ratio; it lowers the second where classes lie well apart
DIRECTION_GAIN = 0.2  # the fall in one class's ratios for which direction is made to count
PARAMETERS = (
    Parameter(
        "features",
        "texture",
        "texture: spots, lines and roughness at four scales; spectrum: the power spectrum; "
        "pixels: the picture itself, as in the paper",
        choices=tuple(DESCRIPTORS),
    ),
    Parameter("k", 10, "Axes kept; a texture has 20, and a spectrum 32", 1, PIXELS_SIDE),
    Parameter("alpha", 0.1, "Weight of the nuclear norm; 0 is plain 2DPCA", 0, 1),
    Parameter(
        "tolerance",
        2.0,
        "Beyond this many times the distance between like examples, a crop is unknown",
        0.1,
        1000,
    ),
)


class Match(NamedTuple):
    example: Example
    distance: float


class Prediction(NamedTuple):
    label: str | None  # None for unknown
    nearest: list[Match]


class Verdict(NamedTuple):
    closest: str  # the nearest class
    distance: float  # to that class, in units of the usual distance between its examples
    rival: str  # the next class, if it is too near for the crop to be named; or else empty
    is_named: bool
    is_typical: bool  # whether it fits its class as well as 19 examples in 20 do

    @property
    def name(self) -> str:
        return self.closest if self.is_named else UNKNOWN


@dataclass(frozen=True, eq=False)
class Validation:
    labels: list[str]
    confusion: np.ndarray  # true class by given name; the last column is "unknown"

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def summary(self) -> str:
        right, tested = self.confusion.trace(), self.confusion.sum()
        return f"Cross-validated accuracy: {100 * self.accuracy:.1f} % ({right} of {tested})"


class Classifier:
    """The nearest class, by the distance between descriptors after NF-2DPCA's projection.

    Distances have no unit, and compare only within one library. Textures are compared in pixels,
    so a library suits one magnification.
    """

    def __init__(
        self, library: Sequence[Described], settings: Settings, progress: Progress = silent
    ) -> None:
        """`from_library` is the usual way in."""
        self._library, self.settings = list(library), settings
        self._descriptor = DESCRIPTORS[settings["features"]]
        self.examples = [each.example for each in library]
        self.matrices = np.array([each.matrix for each in library])
        self.labels = list(dict.fromkeys(example.label for example in self.examples))
        self._classes = np.array([self.labels.index(example.label) for example in self.examples])
        self.projection = nf2dpca.fit(
            self.matrices, settings["k"], settings["alpha"], part(progress, 0, 0.3)
        )
        self._neighbours, trial = self._learn(part(progress, 0.3, 1))
        self._usual = [trial.usual_distance(each) for each in range(len(self.labels))]
        self._usual_ratio = trial.usual_ratio

    @classmethod
    def from_library(
        cls, library: Path | str, progress: Progress = silent, **parameters: object
    ) -> Classifier:
        settings, library = settle(PARAMETERS, parameters), Path(library)
        if not library.is_dir():
            raise InputError(f"There is no library folder {library}.")
        examples = list_examples(library)
        if not examples:
            raise InputError(
                f"The library {library} is empty; give each class a subfolder of example crops."
            )
        if len({example.label for example in examples}) == len(examples):
            raise InputError(
                f"Each class, such as '{examples[0].label}', has only one example; "
                "add a second to one of them, to show how far like crops differ."
            )
        read = in_parallel(lambda example: described(example, settings["features"]), examples)
        entries = list(reporting(read, len(examples), part(progress, 0, 0.7), READING))
        return cls(entries, settings, part(progress, 0.7, 1))

    @property
    def crop_px(self) -> int:
        """The side of a square as large as the usual example."""
        return round(math.sqrt(np.median([math.prod(each.shape) for each in self._library])))

    def classify(self, crop: np.ndarray, count: int = NEAREST) -> Prediction:
        """The crop's name, and its `count` nearest examples."""
        matrix = describe(crop, self.settings["features"])
        (verdict,) = self.judge([matrix])
        return Prediction(
            verdict.closest if verdict.is_named else None, self.nearest(matrix, count)
        )

    def nearest(self, matrix: np.ndarray, count: int = NEAREST) -> list[Match]:
        """The examples nearest to a descriptor."""
        distances = self._neighbours.to_examples(self._projected(matrix[None]))
        order = np.argsort(distances, kind="stable")[:count]
        return [Match(self.examples[index], float(distances[index])) for index in order]

    def judge(self, matrices: Sequence[np.ndarray] | np.ndarray) -> list[Verdict]:
        """A verdict on each descriptor."""
        points = self._projected(np.asarray(matrices))
        return list(map(self._verdict, self._neighbours.to_classes(points, len(self.labels))))

    def trained_on(self, chosen: np.ndarray, progress: Progress = silent) -> Classifier:
        """A classifier that has seen only the examples with these indices."""
        return Classifier([self._library[index] for index in chosen], self.settings, progress)

    def cross_validate(self, progress: Progress = silent) -> Validation | None:
        """Name each fifth of every class from the rest. None unless two classes can be tested."""
        tested = np.bincount(self._classes)[self._classes] > 1
        if len(set(self._classes[tested])) < 2:
            return None
        confusion = np.zeros((len(self.labels), len(self.labels) + 1), int)
        rounds = [held & tested for held in folds(self._classes) if any(held & tested)]
        for done, held in enumerate(rounds):
            trained = self.trained_on(np.flatnonzero(~held), nth(progress, done, len(rounds)))
            verdicts = trained.judge(self.matrices[held])
            for truth, verdict in zip(self._classes[held], verdicts, strict=True):
                column = self.labels.index(verdict.closest) if verdict.is_named else -1
                confusion[truth, column] += 1
        return Validation(self.labels, confusion)

    def _verdict(self, distances: np.ndarray) -> Verdict:
        first, *others = np.argsort(distances, kind="stable").tolist()
        distance = float(distances[first] / self._usual[first])
        to_next = distances[others[0]] if others else math.inf
        ratio = float(distances[first] / to_next) if to_next else 1.0
        far_limit = min(FAR_RATIO, RATIO_TOLERANCE * self._usual_ratio)
        limit = NEAR_RATIO if distance <= NEAR_DISTANCE else far_limit
        is_clear = ratio <= limit or self._descriptor.is_plain
        is_similar = distance <= self.settings["tolerance"]
        rival = self.labels[others[0]] if is_similar and not is_clear else ""
        is_typical = distance <= 1 and ratio <= self._usual_ratio
        return Verdict(self.labels[first], distance, rival, is_similar and is_clear, is_typical)

    def _projected(self, matrices: np.ndarray) -> np.ndarray:
        return self.projection.project(matrices).reshape(len(matrices), -1)

    def _learn(self, progress: Progress) -> tuple[Neighbours, Trial]:
        """Direction counts only if it tells two classes apart, as it may a crack from a seam."""
        if self._descriptor.is_plain:
            return self._tried(None, 1)
        shifts = self._changes(progress) @ self.projection.axes
        directed = self._tried(shifts.reshape(len(shifts), -1), NEAREST)
        if not (rows := self._descriptor.direction_rows):
            return directed
        undirected = self._tried(shifts[:, :-rows].reshape(len(shifts), -1), NEAREST)
        return directed if directed[1].gain_over(undirected[1]) > DIRECTION_GAIN else undirected

    def _tried(self, shifts: np.ndarray | None, blended: int) -> tuple[Neighbours, Trial]:
        points = self._projected(self.matrices)
        learn = partial(Neighbours, shifts=shifts, blended=blended)
        return learn(points, self._classes), Trial.of(points, self._classes, learn)

    def _changes(self, progress: Progress) -> np.ndarray:
        """Of examples that are chosen by name, so that they stay when another is added."""
        shuffled = sorted(
            self._library, key=lambda each: zlib.crc32(os.fsencode(each.example.path.name))
        )
        chosen = shuffled[:ALTERED_EXAMPLES]
        changes = in_parallel(lambda each: each.changes, chosen)
        return np.concatenate(list(reporting(changes, len(chosen), progress, READING)))


def describe_files(
    paths: Sequence[Path], features: str, progress: Progress
) -> Iterator[np.ndarray]:
    matrices = in_parallel(lambda path: describe(read_image(path), features, str(path)), paths)
    return reporting(matrices, len(paths), progress, READING)
