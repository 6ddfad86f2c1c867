"""One value for each tile, from differences between tiles: of position, brightness or height."""

from typing import NamedTuple

import numpy as np

_ROUNDS = 5  # of weighing outliers down
_OUTLIER_SIGMAS = 2.5  # a difference this far off has half the weight
_SIGMA_PER_MEDIAN = 1.48  # of the sizes of normal errors
_FREE = 1e-7  # a weight that only decides what no difference does: each group's mean is zero


class Fit(NamedTuple):
    values: np.ndarray  # of each tile
    coefficients: np.ndarray  # of the terms
    residuals: np.ndarray  # of each difference


def fit_differences(
    count: int,
    pairs: np.ndarray,
    differences: np.ndarray,
    least_error: float,
    terms: np.ndarray | None = None,
    stiffness: np.ndarray | None = None,
) -> Fit:
    """Robust least squares for `values[second] - values[first] + terms @ coefficients`.

    `pairs` has a row of first and second for each difference. No difference is taken to be better
    than `least_error`. `stiffness` pulls each value, and then each coefficient, towards zero: it is
    the weight of that pull, where a difference has 1.
    """
    terms = np.empty((len(pairs), 0)) if terms is None else terms
    size = count + terms.shape[1]
    pull = np.diag(np.full(size, _FREE) if stiffness is None else stiffness + _FREE)
    first, second = pairs.T
    columns = np.column_stack([terms, differences])
    weights = np.ones(len(pairs))
    for _ in range(_ROUNDS):
        # The normal equations, with their right side as a last column.
        normal = np.zeros((size, size + 1))
        between = np.bincount(first * count + second, weights, count**2).reshape(count, count)
        between = between + between.T
        normal[:count, :count] = np.diag(between.sum(axis=1)) - between
        weighted = columns * weights[:, None]
        for index, column in enumerate(weighted.T, count):
            sums = [np.bincount(tiles, column, count) for tiles in (first, second)]
            normal[:count, index] = sums[1] - sums[0]
        normal[count:, :count] = normal[:count, count:size].T
        normal[count:, count:] = terms.T @ weighted
        values, coefficients = np.split(
            np.linalg.solve(normal[:, :-1] + pull, normal[:, -1]), [count]
        )
        residuals = differences - (values[second] - values[first] + terms @ coefficients)
        weights = 1 / (
            1 + (residuals / (_OUTLIER_SIGMAS * max(scatter(residuals), least_error))) ** 2
        )
    return Fit(values, coefficients, residuals)


def scatter(errors: np.ndarray) -> float:
    """Their standard deviation, whatever a few outliers do."""
    return _SIGMA_PER_MEDIAN * float(np.median(np.abs(errors))) if len(errors) else 0.0


def groups_of(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each tile, a number that it shares with all tiles that the pairs join it to."""
    groups = np.arange(count)
    for first, second in np.unique(pairs, axis=0):
        groups[groups == groups[second]] = groups[first]
    return groups


def in_largest(groups: np.ndarray) -> np.ndarray:
    return groups == np.bincount(groups).argmax()
