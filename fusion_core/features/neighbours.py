"""Distances from a point to the classes of a library, and how large they usually are."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

FOLDS = 5  # each is the paper's split of 80 to 20
# Shares of the variances that are added to them, since few examples show the scatter only roughly:
# the first always, and the second divided by their number.
SHRINKAGE, SHRINKAGE_FOR_ONE = 0.15, 10
EVEN_SHARE = 0.2  # of what is added; it is spread evenly, so that no dimension can rule
COPY_WEIGHT = 0.5  # of the altered copies' scatter, beside that of the classes
USUAL_QUANTILE = 0.95  # so that the odd stray example does not set a limit
SAME_SQUARED_DISTANCE = 1e-9  # any nearer is the same crop, but for rounding


def whitening(points: np.ndarray, classes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """The matrix that shrinks the directions along which crops of one class differ.

    `shifts` are how far altered copies lie from their originals, and count as such differences.
    """
    within = points.copy()
    for each in set(classes.tolist()):
        within[classes == each] -= points[classes == each].mean(axis=0)
    scatter = within.T @ within / len(within) + COPY_WEIGHT * shifts.T @ shifts / len(shifts)
    variances = (1 - EVEN_SHARE) * scatter.diagonal() + EVEN_SHARE * scatter.diagonal().mean()
    added = (SHRINKAGE + SHRINKAGE_FOR_ONE / len(points)) * variances + SAME_SQUARED_DISTANCE
    return np.linalg.inv(np.linalg.cholesky(scatter + np.diag(added))).T


class Neighbours:
    """Examples as points. Their classes are numbered from 0.

    With `shifts`, distances are whitened, and only as many dimensions count as the shifts have.
    """

    def __init__(
        self, points: np.ndarray, classes: np.ndarray, shifts: np.ndarray | None, blended: int
    ) -> None:
        self._classes, self._blended, self._scaling = classes, blended, None
        if shifts is not None:
            self._scaling = whitening(points[:, : shifts.shape[1]], classes, shifts)
        self._points = self._scaled(points)

    def to_examples(self, query: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self._points - self._scaled(query), axis=1)

    def to_classes(self, queries: np.ndarray, count: int, apart: bool = False) -> np.ndarray:
        """(queries, `count` classes): the distance to the nearest example, or to a nearer blend.

        A blend is the mean of the class's nearest two, three and so on. With `apart`, an example
        that equals the query is passed over. A class with no example is infinitely far.
        """
        queries, distances = self._scaled(queries), np.full((len(queries), count), np.inf)
        for each in set(self._classes.tolist()):
            points = self._points[self._classes == each]
            squares = _squared_distances(queries, points)
            if apart:
                squares[squares < SAME_SQUARED_DISTANCE] = np.inf
            order = np.argsort(squares, axis=1)[:, : self._blended]
            weights = np.tri(order.shape[1]) / np.arange(1, order.shape[1] + 1)[:, None]
            offsets = weights @ points[order] - queries[:, None]
            to_blends = np.sqrt(np.vecdot(offsets, offsets))
            to_blends[np.isinf(np.take_along_axis(squares, order, axis=1))] = np.inf
            distances[:, each] = to_blends.min(axis=1)
        return distances

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        if self._scaling is None:
            return points
        return points[..., : len(self._scaling)] @ self._scaling


@dataclass(frozen=True, eq=False)
class Trial:
    """How each example fared while it was held out. Whitening flatters those that it has seen."""

    classes: np.ndarray
    distances: np.ndarray  # to the rest of its class; infinite if there is none
    ratios: np.ndarray  # of that to the distance to the nearest other class

    @classmethod
    def of(
        cls,
        points: np.ndarray,
        classes: np.ndarray,
        learn: Callable[[np.ndarray, np.ndarray], Neighbours],
    ) -> Trial:
        distances = np.empty((len(points), classes.max() + 1))
        for held in folds(classes):
            distances[held] = learn(points[~held], classes[~held]).to_classes(
                points[held], distances.shape[1], apart=True
            )
        is_own = classes[:, None] == np.arange(distances.shape[1])
        own, other = distances[is_own], np.where(is_own, np.inf, distances).min(axis=1)
        tested = np.isfinite(own)
        return cls(classes[tested], own[tested], own[tested] / other[tested])

    def usual_distance(self, of_class: int) -> float:
        """19 examples in 20 lie this near. A class has few, so it is averaged with the library."""
        alike = self.distances[self.classes == of_class]
        overall = _usual(self.distances)
        return math.sqrt(overall * _usual(alike)) if alike.size else overall

    @property
    def usual_ratio(self) -> float:
        return _usual(self.ratios)

    def gain_over(self, other: Trial) -> float:
        """By how much the ratios are lower, in the class where they are most so."""
        classes = set(self.classes.tolist()) & set(other.classes.tolist())
        return max((other._median(each) - self._median(each) for each in classes), default=0)

    def _median(self, of_class: int) -> float:
        return float(np.median(self.ratios[self.classes == of_class]))


def folds(classes: np.ndarray) -> list[np.ndarray]:
    """Masks of a fifth of each class, in a run: files that follow each other tend to be alike."""
    numbers = np.empty(len(classes), int)
    for each, count in zip(*np.unique(classes, return_counts=True), strict=True):
        numbers[classes == each] = (np.arange(count) * FOLDS // count + each) % FOLDS
    return [numbers == each for each in np.unique(numbers)]


def _usual(values: np.ndarray) -> float:
    return float(np.quantile(values, USUAL_QUANTILE)) if values.size else math.inf


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.sum(first**2, axis=1)[:, None] + np.sum(second**2, axis=1) - 2 * first @ second.T
