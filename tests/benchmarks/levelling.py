"""The whole pit analysis on random specimens: how often it refuses, and how often it is wrong.

python -m tests.benchmarks.levelling [--seeds FIRST END]
"""

import argparse
from collections import Counter

import numpy as np

from fusion_core.analysis.pits.pitting import measure
from fusion_core.analysis.topography.levelling import NoFlatSurface
from tests.support.random_surfaces import faults, random_specimen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 2000))
    seeds = range(*parser.parse_args().seeds)
    refusals, wrong, covered = Counter(), 0, []
    for seed in seeds:
        specimen = random_specimen(seed)
        try:
            pitting = measure(specimen.result)
        except NoFlatSurface as error:
            refusals[str(error)] += 1
            continue
        if found := faults(specimen, pitting):
            wrong += 1
            print(f"Seed {seed}, {specimen.recipe}: {'; '.join(found[:3])}", flush=True)
        error = np.abs(pitting.form.level - specimen.undamaged)
        for pit in pitting.pits[:1]:
            covered.append(error[pit.deepest] < 2 * pitting.form.uncertainty_at(*pit.deepest))
    print(f"{len(seeds)} specimens: {wrong} with a fault, {refusals.total()} refused")
    for reason, count in refusals.most_common():
        print(f"{count:5} {reason}")
    print(f"The level over the deepest pit is within two uncertainties in {np.mean(covered):.1%}")


if __name__ == "__main__":
    main()
