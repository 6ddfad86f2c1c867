"""`python -m tests.benchmarks.levelling` runs the same on many more seeds."""

import pytest

from fusion_core.analysis.pits.pitting import measure
from fusion_core.analysis.topography.levelling import NoFlatSurface
from tests.support.random_surfaces import faults, random_specimen

SEEDS = range(24)


@pytest.mark.slow
def test_a_random_specimen_is_measured_truly_or_refused():
    found = {}
    for seed in SEEDS:
        specimen = random_specimen(seed)
        try:
            found[seed] = faults(specimen, measure(specimen.result))
        except NoFlatSurface:
            continue
    assert {seed: wrong for seed, wrong in found.items() if wrong} == {}
    assert len(found) > 0.7 * len(SEEDS)  # refusing is no way out
