"""The whole pit analysis on random specimens: how often it refuses, and how often it is wrong.

python -m tests.benchmarks.levelling [--seeds FIRST END]
"""

import argparse
from collections import Counter

import numpy as np

from fusion_core.analysis.pits.pitting import measure
from fusion_core.analysis.topography.levelling import NoFlatSurface
from tests.support.random_surfaces import faults, random_specimen
from tests.support.surfaces import COLUMNS, ROWS

PLACES = np.s_[0:ROWS:7, 0:COLUMNS:7]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 2000))
    seeds = range(*parser.parse_args().seeds)
    refusals, wrong, covered, worst = Counter(), 0, [], []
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
        worst.append((error[PLACES] / pitting.form.uncertainty_at(*np.mgrid[PLACES])).max())
    print(f"{len(seeds)} specimens: {wrong} with a fault, {refusals.total()} refused")
    for reason, count in refusals.most_common():
        print(f"{count:5} {reason}")
    print(f"The level over the deepest pit is within two uncertainties in {np.mean(covered):.1%}")
    print(f"In the whole field it is within three in {np.mean(np.less(worst, 3)):.1%}")
    print(f"The largest error anywhere is {max(worst):.1f} uncertainties")


if __name__ == "__main__":
    main()
