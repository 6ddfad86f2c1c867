"""Name a crop by its nearest examples in NF-2DPCA's projection. See docs/defects.md."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fusion_core.errors import InputError
from fusion_core.features import nf2dpca
from fusion_core.features.descriptors import BANDS, DESCRIPTORS, PIXELS_SIDE, describe
from fusion_core.features.library import Example, list_examples
from fusion_core.files.images import read_image
from fusion_core.model.parameters import Parameter, Settings, settle
from fusion_core.model.progress import Progress, nth, part, silent
from fusion_core.parallel import in_parallel

NOTHING_SIMILAR = "nothing similar"
FOLDS = 5  # each is the paper's split of 80 to 20
NEAREST = 5  # examples to show; only the nearest decides
USUAL_QUANTILE = 0.95  # so that the odd stray example does not set the limit
COPY_SQUARED_DISTANCE = 1e-9  # any nearer is the same crop, but for rounding
PARAMETERS = (
    Parameter(
        "features",
        "spectrum",
        "spectrum: the texture, wherever it lies; pixels: the picture itself, as in the paper",
        choices=tuple(DESCRIPTORS),
    ),
    Parameter("k", 10, f"Axes kept; a spectrum has no more than {BANDS}", 1, PIXELS_SIDE),
    Parameter("alpha", 0.1, "Weight of the nuclear norm; 0 is plain 2DPCA", 0, 1),
    Parameter(
        "tolerance",
        1.5,
        "Beyond this many times the distance between like examples, nothing is similar",
        0.1,
        1000,
    ),
)


class Match(NamedTuple):
    example: Example
    distance: float


class Prediction(NamedTuple):
    label: str | None  # None if nothing is similar
    nearest: list[Match]


@dataclass(frozen=True, eq=False)
class Validation:
    labels: list[str]
    confusion: np.ndarray  # true class by given name; the last column is "nothing similar"

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def summary(self) -> str:
        right, tested = self.confusion.trace(), self.confusion.sum()
        return f"Cross-validated accuracy: {100 * self.accuracy:.1f} % ({right} of {tested})"


class Classifier:
    """The nearest neighbour, by the Frobenius distance between projected descriptors.

    Distances have no unit, and compare only within one library. Textures are compared in pixels,
    so a library suits one magnification. A crop farther than `limit` from all gets no name.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        matrices: np.ndarray,
        settings: Settings,
        progress: Progress = silent,
    ) -> None:
        """`matrices` are the examples' descriptors. `from_library` is the usual way in."""
        self.examples, self.matrices, self.settings = list(examples), matrices, settings
        self.projection = nf2dpca.fit(matrices, settings["k"], settings["alpha"], progress)
        self._points = self.projection.project(matrices).reshape(len(matrices), -1)
        self._labels = np.array([example.label for example in examples])
        self.limit = settings["tolerance"] * self._within_class_distance()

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
        paths = [example.path for example in examples]
        matrices = list(describe_files(paths, settings["features"], part(progress, 0, 0.7)))
        return cls(examples, np.array(matrices), settings, part(progress, 0.7, 1))

    def classify(self, crop: np.ndarray, count: int = NEAREST) -> Prediction:
        """The crop's name, and its `count` nearest examples."""
        return self.classify_descriptor(describe(crop, self.settings["features"]), count)

    def classify_descriptor(self, matrix: np.ndarray, count: int = 1) -> Prediction:
        """As `classify`, for a descriptor."""
        distances = np.linalg.norm(self._points - self.projection.project(matrix).ravel(), axis=1)
        order = np.argsort(distances, kind="stable")[:count]
        nearest = [Match(self.examples[index], float(distances[index])) for index in order]
        similar = nearest[0].distance <= self.limit
        return Prediction(nearest[0].example.label if similar else None, nearest)

    def trained_on(self, chosen: np.ndarray, progress: Progress = silent) -> Classifier:
        """A classifier that has seen only the examples with these indices."""
        examples = [self.examples[index] for index in chosen]
        return Classifier(examples, self.matrices[chosen], self.settings, progress)

    def cross_validate(self, progress: Progress = silent) -> Validation | None:
        """Name each fifth of every class from the rest. None unless two classes can be tested."""
        counts = Counter(example.label for example in self.examples)
        tested = np.flatnonzero([counts[label] > 1 for label in self._labels])
        if len(set(self._labels[tested])) < 2:
            return None
        labels = list(counts)
        shuffled = np.random.default_rng(0).permutation(tested)
        by_class = shuffled[np.argsort(self._labels[shuffled], kind="stable")]
        confusion = np.zeros((len(labels), len(labels) + 1), int)
        for fold in range(FOLDS):
            held_out, hook = by_class[fold::FOLDS], nth(progress, fold, FOLDS)
            trained = self.trained_on(np.setdiff1d(range(len(self.examples)), held_out), hook)
            for index in held_out:
                hook(1, "Cross-validating")
                given = trained.classify_descriptor(self.matrices[index]).label
                column = -1 if given is None else labels.index(given)
                confusion[labels.index(self._labels[index]), column] += 1
        return Validation(labels, confusion)

    def _within_class_distance(self) -> float:
        """19 examples in 20 have one of their own class this near. Copies do not count."""
        nearest: list[float] = []
        for label in set(self._labels):
            points = self._points[self._labels == label]
            lengths = np.sum(points**2, axis=1)
            squares = lengths[:, None] + lengths - 2 * points @ points.T
            squares[squares < COPY_SQUARED_DISTANCE] = np.inf
            nearest += [math.sqrt(least) for least in squares.min(axis=1) if least < np.inf]
        return float(np.quantile(nearest, USUAL_QUANTILE)) if nearest else math.inf


def describe_files(
    paths: Sequence[Path], features: str, progress: Progress
) -> Iterator[np.ndarray]:
    matrices = in_parallel(lambda path: describe(read_image(path), features, str(path)), paths)
    for done, matrix in enumerate(matrices):
        progress(done / len(paths), "Reading crops")
        yield matrix
