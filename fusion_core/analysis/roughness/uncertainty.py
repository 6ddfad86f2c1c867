"""How far the figures of a fused stack may be wrong: they are evaluated again on changed heights.

The factors were fitted to rendered scenes; docs/roughness.md has the outcome.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fusion_core.analysis.roughness.catalogue import Kind, entry_of, sibling_of, size_of
from fusion_core.analysis.roughness.filters import Filters, low_passed
from fusion_core.analysis.roughness.fused import likely_errors
from fusion_core.analysis.roughness.source import Source
from fusion_core.analysis.roughness.surface import Surface
from fusion_core.imaging.grid import CELL_PX
from fusion_core.imaging.inpaint import inpaint
from fusion_core.model.checks import Quantity

_AREA_DRAWS, _LINE_DRAWS = 3, 12  # of the error; an area averages over it, and costs far more
_NOISE = 2  # times the RMS change by a likely error, for 95 %
_SMOOTHING = 1  # times the change to the smoothed heights: the truth mostly lies between
_GAPS = 1.5  # times the change by bridging the gaps, which hide more than a bridge shows
# What no trial shows, as a share of the figure: the window treats each texture a little otherwise.
_LEAST_SHARE = {
    Kind.MEAN: 0.06,
    Kind.EXTREME: 0.3,
    Kind.SHAPE: 0.3,
    Kind.SLOPE: 0.1,
    Kind.SPACING: 0.15,
}
# The highest peak tends to lie just where the error is greatest, and then holds all of it, while a
# random error that is added seldom strikes there again. So the figures that rest on the peaks and
# valleys are no surer than this many times the error's own peak to valley, over the texture's.
_FALSE_PEAKS, _OF_PEAKS = 0.8, (Kind.EXTREME, Kind.SHAPE)


class Doubts(NamedTuple):
    half_widths: dict[str, float]  # for 95 %, by name; NaN where a trial did not define the figure
    noise: dict[str, float]  # each figure of the error alone, after the filters


def doubts_of(
    source: Source,
    filters: Filters,
    values: dict[str, float],
    evaluate: Callable[[np.ndarray], dict[str, float]],
) -> Doubts | None:
    """`evaluate(source.heights)` gave the `values`. None where the errors are not known."""
    result, heights = source.result, source.heights
    if result.uncertainty is None:
        return None

    def changes(changed: np.ndarray) -> np.ndarray:
        trial = evaluate(changed)
        return np.array([trial.get(name, math.nan) - value for name, value in values.items()])

    uncertainty = result.uncertainty
    if repeats := result.checks.get(Quantity.NOISE):  # no height is surer than the station repeats
        uncertainty = np.maximum(uncertainty, np.float32(repeats.value))
    errors = likely_errors(uncertainty, _LINE_DRAWS if source.line else _AREA_DRAWS)
    variance = _NOISE**2 * np.mean([changes(heights + error) ** 2 for error in errors], axis=0)
    variance += (_SMOOTHING * changes(source.on_grid(result.height))) ** 2
    if filters.s_cutoff < source.resolution:
        # What the resolution took beyond the S filter is about what it takes a second time.
        lost_cutoff = math.sqrt(source.resolution**2 - filters.s_cutoff**2)
        spacing = CELL_PX * source.units.pixel
        blurred = low_passed(Surface(heights, (spacing, spacing)), lost_cutoff)
        variance += changes(blurred.height) ** 2
    if source.gap_share:
        variance += (_GAPS * changes(inpaint(heights, np.isfinite(heights)))) ** 2
    if z_scale := result.checks.get(Quantity.Z_SCALE):
        variance += changes(heights * (1 + (z_scale.uncertainty or 0))) ** 2
    alone = [evaluate(error) for error in (errors if source.line else errors[:1])]
    noise = {name: float(np.mean([each.get(name, 0) for each in alone])) for name in values}
    variance += [(_least_share(n, values, noise) * size_of(n, v)) ** 2 for n, v in values.items()]
    return Doubts(dict(zip(values, np.sqrt(variance).tolist(), strict=True)), noise)


def _least_share(name: str, values: dict[str, float], noise: dict[str, float]) -> float:
    kind, span = entry_of(name).kind, sibling_of(name, "z")
    if kind in _OF_PEAKS and values[span] > 0:
        return max(_LEAST_SHARE[kind], _FALSE_PEAKS * noise[span] / values[span])
    return _LEAST_SHARE[kind]
