"""A figure over several fields of one specimen."""

import math
import statistics
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple, cast

from fusion_core.analysis.findings import Figure

CONFIDENCE = 0.95  # the level that metallographic reports customarily give


class Pooled(NamedTuple):
    mean: float
    half_width: float | None  # of the confidence interval; None for one field
    fields: int  # how many have the figure
    lower_bound: bool  # whether any field's is one, which makes the mean one


def pool(fields: Sequence[Sequence[Figure]]) -> dict[str, Pooled]:
    """The mean of each numeric figure, by its name, with its 95 % confidence interval.

    The half-width is Student's t(0.975, n - 1) s / sqrt(n), in the figure's unit. It takes the
    fields for independent draws with about normal scatter, and leaves out the error of calibration.
    A field that lacks the figure does not count for it.
    """
    values: dict[str, list[float]] = {}
    bounds: set[str] = set()
    for figure in (figure for figures in fields for figure in figures):
        if (value := number_of(figure)) is not None:
            values.setdefault(figure.name, []).append(value)
            if figure.lower_bound:
                bounds.add(figure.name)
    return {
        name: Pooled(statistics.fmean(each), half_width_of_mean(each), len(each), name in bounds)
        for name, each in values.items()
    }


def number_of(figure: Figure) -> float | None:
    is_number = isinstance(figure.value, Real) and math.isfinite(figure.value)
    return float(cast(float, figure.value)) if is_number else None


def half_width_of_mean(values: Sequence[float]) -> float | None:
    if len(values) < 2:
        return None
    from scipy.special import stdtrit  # slow to load, and one field does not need it

    t = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2))
    return t * statistics.stdev(values) / math.sqrt(len(values))
