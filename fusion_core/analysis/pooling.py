"""A figure over several fields of one specimen."""

import bisect
import math
import statistics
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple, cast

from fusion_core.analysis.findings import Figure

CONFIDENCE = 0.95  # the level that metallographic reports customarily give
RELATIVE_ACCURACY = 0.1  # the half-width over the mean that they aim at
FEWEST_FIELDS = 3  # two may agree by chance, and then say nothing of the scatter
_MOST_FIELDS = 1_000_000  # ends the search; no lab takes so many


class Pooled(NamedTuple):
    mean: float
    half_width: float | None  # of the confidence interval; None for one field
    fields: int  # how many have the figure
    lower_bound: bool  # whether any field's is one, which makes the mean one
    more_fields: int | None  # that an estimate needs for the wanted accuracy


def pool(fields: Sequence[Sequence[Figure]]) -> dict[str, Pooled]:
    """The mean of each numeric figure, by its name, with its 95 % confidence interval.

    The half-width is Student's t(0.975, n - 1) s / sqrt(n), in the figure's unit. It takes the
    fields for independent draws with about normal scatter, and leaves out the error of calibration.
    A field that lacks the figure does not count for it.
    """
    by_name: dict[str, list[Figure]] = {}
    for figure in (figure for figures in fields for figure in figures):
        if number_of(figure) is not None:
            by_name.setdefault(figure.name, []).append(figure)
    pooled = {name: _pooled(figures) for name, figures in by_name.items()}
    for name, (first, *_) in by_name.items():
        if first.log2_of:
            source, factor = first.log2_of
            mean, half_width, *_ = pooled[source]
            change = factor * math.log2(mean / cast(float, by_name[source][0].value))
            pooled[name] = pooled[name]._replace(
                mean=cast(float, first.value) + change,
                half_width=half_width and abs(factor) * half_width / (mean * math.log(2)),
            )
    return pooled


def _pooled(figures: Sequence[Figure]) -> Pooled:
    values = [float(cast(float, each.value)) for each in figures]
    return Pooled(
        statistics.fmean(values),
        half_width_of_mean(values),
        len(values),
        any(each.lower_bound for each in figures),
        more_fields_needed(values) if figures[0].is_estimate else None,
    )


def more_fields_needed(values: Sequence[float]) -> int | None:
    """For the wanted accuracy, if they scatter as these do. None if that cannot be told yet."""
    if len(values) < 2 or not (mean := statistics.fmean(values)):
        return None
    scatter = statistics.stdev(values) / abs(mean)
    counts = range(max(len(values), FEWEST_FIELDS), _MOST_FIELDS)
    first_enough = bisect.bisect_left(
        counts, True, key=lambda count: scatter * _half_width(count) <= RELATIVE_ACCURACY
    )
    return counts.start + first_enough - len(values)


def number_of(figure: Figure) -> float | None:
    is_number = isinstance(figure.value, Real) and math.isfinite(figure.value)
    return float(cast(float, figure.value)) if is_number else None


def half_width_of_mean(values: Sequence[float]) -> float | None:
    return statistics.stdev(values) * _half_width(len(values)) if len(values) > 1 else None


def _half_width(count: int) -> float:
    """Of the mean of so many values, in their standard deviations."""
    from scipy.special import stdtrit  # slow to load, and one field does not need it

    return float(stdtrit(count - 1, (1 + CONFIDENCE) / 2)) / math.sqrt(count)
