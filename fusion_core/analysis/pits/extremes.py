"""The deepest pit to expect on an area larger than the field.

Pits are taken to lie at random, and the excess of the deeper ones over a threshold to follow a
generalised Pareto distribution ("peaks over threshold"). Its shape 0 gives Gumbel's distribution of
the deepest. One field cannot fix that shape, so the forecast averages over all that are plausible,
each weighted by how well it fits: a Bayesian prediction on a grid.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# tests/benchmarks/pit_extremes.py gives the coverage that these lead to.
FEWEST_PITS, FEWEST_IN_TAIL, TAIL_SHARE = 15, 10, 1 / 3
MOST_BOUNDED_SHARE = 0.2  # of the pits, and of those in the tail
MOST_FIELDS = 10_000  # further out, the forecast rests on the assumed shapes alone
SHAPES = np.linspace(-0.975, 0.475, 30)  # none is 0, where the formula has only a limit
# The shapes' prior is Student's t with 3 degrees of freedom. It spans normal to log-normal depths,
# and lets many pits prove a tail that ends, as where corrosion stops at a layer.
SHAPE_MIDDLE, SHAPE_WIDTH = -0.07, 0.11
# Under this shape, depths end abruptly. One field seldom proves that, and the prior would outweigh
# it. So it counts as possible until it fits so many times worse than the best shape.
ABRUPT_SHAPE, RULED_OUT = -0.45, 20
NEGLIGIBLE_WEIGHT = 1e-4  # of the greatest
SCALES = np.geomspace(0.2, 5, 40)  # times the mean excess
QUANTILES = (0.025, 0.5, 0.975)
FARTHEST_EXCESS = 500  # times the mean one


class NoForecast(Exception):
    """Its text says why, and what to do."""


class Forecast(NamedTuple):
    low: float  # of the 95 % prediction interval
    median: float
    high: float


@dataclass(frozen=True, eq=False)
class Tail:
    depths: np.ndarray  # of the pits deeper than `threshold`, deepest first
    threshold: float
    # Each plausible distribution of the excess, and its weight. Those add up to 1.
    shapes: np.ndarray
    scales: np.ndarray
    weights: np.ndarray
    may_end: bool  # at the deepest pit seen, for all that the field shows

    @classmethod
    def of(cls, depths: Sequence[float], is_bound: Sequence[bool], unknown: int = 0) -> Tail:
        """`unknown` counts the places that may be pits of any depth."""
        if len(depths) < FEWEST_PITS:
            needs = f"It needs {FEWEST_PITS} pits, and the field has {len(depths)}."
            raise NoForecast(f"{needs} Measure a wider one.")
        order = np.argsort(depths)[::-1]
        ordered, bounded = np.array(depths)[order], np.array(is_bound)[order]
        count = max(FEWEST_IN_TAIL, round(TAIL_SHARE * len(depths)))
        share = max((bounded.sum() + unknown) / (len(depths) + unknown), bounded[:count].mean())
        if bounded[0] or share > MOST_BOUNDED_SHARE:
            which = "The deepest pit's depth is" if bounded[0] else "Too many depths are"
            raise NoForecast(
                f"{which} unknown or only a lower bound. Mend what the flags and warnings name."
            )
        excess = ordered[:count] - ordered[count]
        if not excess.any():
            raise NoForecast("The deepest pits are all equally deep, so they show no tail.")
        shapes, scales = np.meshgrid(SHAPES, SCALES * excess.mean(), indexing="ij")
        log_survival = _log_survival(excess, shapes, scales)
        # The density is the survival to the power 1 + shape, over the scale. A bound has none.
        log_density = (1 + shapes[..., None]) * log_survival - np.log(scales[..., None])
        fit = np.where(bounded[:count], log_survival, log_density).sum(axis=-1)
        may_end = fit[SHAPES < ABRUPT_SHAPE].max() > fit.max() - np.log(RULED_OUT)
        fit -= 2 * np.log1p(((SHAPES[:, None] - SHAPE_MIDDLE) / SHAPE_WIDTH) ** 2 / 3)
        weights = np.exp(fit - fit.max())
        kept = weights > NEGLIGIBLE_WEIGHT
        shares = weights[kept] / weights[kept].sum()
        return cls(
            ordered[:count],
            float(ordered[count]),
            shapes[kept],
            scales[kept],
            shares,
            bool(may_end),
        )

    def deepest_on(self, fields: float) -> Forecast:
        """On an area of so many fields, of which the measured one is part."""
        if fields < 1:
            raise NoForecast("The area is smaller than the field. Type a larger one.")
        if fields > MOST_FIELDS:
            raise NoForecast(
                f"The area is over {MOST_FIELDS:,} times the field's, which is too far to "
                "extrapolate. Type a smaller one, or measure a wider field."
            )
        mean_excess = float(self.depths.mean()) - self.threshold
        excess = np.geomspace(self.depths[0] - self.threshold, FARTHEST_EXCESS * mean_excess, 200)
        survival = np.exp(_log_survival(excess, self.shapes, self.scales))
        # The chance of no deeper pit in the other fields, allowing for the doubt in their density.
        none_deeper = (1 + (fields - 1) * survival) ** -(len(self.depths) + 1)
        chance = np.average(none_deeper, axis=0, weights=self.weights)
        low, median, high = (np.interp(QUANTILES, chance, excess) + self.threshold).tolist()
        return Forecast(float(self.depths[0]) if self.may_end else low, median, high)


def _log_survival(excess: np.ndarray, shapes: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Of the chance of a greater excess. The last axis is that of `excess`."""
    base = 1 + (shapes / scales)[..., None] * excess
    past_the_end = base <= 0
    log_survival = -np.log(np.where(past_the_end, 1, base)) / shapes[..., None]
    return np.where(past_the_end, -np.inf, log_survival)
