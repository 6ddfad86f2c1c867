"""How often the forecast's 95 % interval holds the deepest pit, on simulated populations of pits.

python -m tests.benchmarks.pit_extremes [--trials N] [--seed N]
"""

import argparse

import numpy as np
from scipy import stats

from fusion_core.analysis.pits.extremes import NoForecast, Tail
from tests.benchmarks.surface import header, row

POPULATIONS = {
    "Exponential": stats.expon(1, 5),
    "Weibull, shape 2": stats.weibull_min(2, 1, 8),
    "Normal": stats.norm(12, 3),
    "Log-normal, σ 0.5": stats.lognorm(0.5, scale=6),
    "Even, with a greatest depth": stats.uniform(2, 20),
    "Triangular, with a greatest depth": stats.triang(0.5, 2, 20),
    "Normal, cut off at 1 σ": stats.truncnorm(-3, 1, 12, 3),
}
# Pits in a field, fields in the area, and the share of depths that are lower bounds.
CASES = ((20, 10, 0), (20, 1000, 0), (100, 100, 0), (100, 10_000, 0), (40, 100, 0.15))


def coverage(population, pits, fields, bounded_share, trials, rng):
    """The shares of forecasts that hold the truth, and that are too shallow for it."""
    held, exceeded = [], []
    while len(held) < trials:
        true = population.rvs(rng.poisson(pits), random_state=rng)
        is_bound = rng.random(len(true)) < bounded_share
        seen = true * np.where(is_bound, rng.uniform(0.3, 1, len(true)), 1)
        try:
            low, _, high = Tail.of(seen, is_bound).deepest_on(fields)
        except NoForecast:
            continue
        elsewhere = population.isf(min(rng.exponential() / (pits * (fields - 1)), 1))
        deepest = max(true.max(), elsewhere)
        held.append(low - 1e-9 <= deepest <= high)
        exceeded.append(deepest > high)
    return np.mean(held), np.mean(exceeded)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    titles = (f"{n} pits, {fields:,} fields" + ", 15 % bounds" * bool(b) for n, fields, b in CASES)
    header("Depths", *titles)
    for name, population in POPULATIONS.items():
        shares = (coverage(population, *case, args.trials, rng) for case in CASES)
        row(name, *(f"{100 * held:.0f} ({100 * exceeded:.0f})" for held, exceeded in shares))


if __name__ == "__main__":
    main()
