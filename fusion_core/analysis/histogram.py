"""The bars of a chart of sizes."""

import math
from collections.abc import Sequence

import numpy as np

from fusion_core.analysis.findings import Mark, Series
from fusion_core.model.units import round_down

FEWEST_BINS, MOST_BINS = 5, 20  # between them, the square root of the count


def histogram(values: Sequence[float]) -> Series:
    """Its bins start at 0, and are 1, 2 or 5 times a power of ten wide."""
    least_width = (max(values) or 1) / np.clip(math.sqrt(len(values)), FEWEST_BINS, MOST_BINS)
    width = round_down(float(least_width))
    edges = width * np.arange(math.floor(max(values) / width) + 2)
    return Series(edges, np.histogram(values, edges)[0], Mark.BARS)
