"""Step heights against the truth of rendered stacks: the figures of docs/steps.md."""

import argparse
import time
from dataclasses import replace
from functools import partial

import numpy as np

from fusion_core import fuse
from fusion_core.analysis.step.fitting import ParallelPlanes
from fusion_core.analysis.step.grid import Grid
from fusion_core.analysis.step.steps import find_steps
from fusion_core.model.calibration import Calibration
from fusion_core.model.checks import COVERAGE
from fusion_core.model.stack import Stack
from tests.benchmarks import make_metal, make_stack


def slanted_grooves(rng, size):
    """Two grooves of any depth and width, at any angle, in a tilted face."""
    y, x = (np.mgrid[:size, :size] - size / 2) * make_stack.PIXEL_UM
    angle = rng.uniform(0, np.pi)
    across = x * np.cos(angle) + y * np.sin(angle)
    depth = make_metal.PLANE_UM + rng.uniform(-0.02, 0.02) * x + rng.uniform(-0.02, 0.02) * y
    for middle_um in (-20, 20):
        depth += rng.uniform(1, 12) * (np.abs(across - middle_um) < rng.uniform(4.5, 12))
    return depth + make_metal.corroded(rng, size) / 2, 1.0, 0.15, None


def metal(scene, seed, **options):
    return make_metal.render(scene, seed=seed, **options)[0]


make_metal.SCENES["slanted"] = slanted_grooves
SCENES = {
    "gauge": partial(metal, "gauge"),
    "slanted": partial(metal, "slanted", size=360, views=100),
    "plateaus": lambda seed: make_stack.render("steps", size=640, frames=40, seed=seed),
}


def errors(result, true_height):
    """Each step's true height on the same points, its error, and its stated 95 % half-width."""
    grid = Grid.of(result)
    truth = replace(grid, height=grid.sampled(true_height).astype(float))
    steps = find_steps(grid).found
    zones = [zone for step in steps for zone in step.difference.zones]
    masks = [zone.mask_in(grid) for zone in zones]
    flattened = truth.without(ParallelPlanes.through(truth, masks).tilt)
    for step in steps:
        first, second = (np.median(zone.values_in(flattened)) for zone in step.difference.zones)
        true = abs(second - first)
        yield true, step.height - true, COVERAGE * step.difference.uncertainty


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", choices=SCENES)
    parser.add_argument("seeds", type=int, nargs="+")
    args = parser.parse_args()
    rows = []
    for seed in args.seeds:
        stack = SCENES[args.scene](seed)
        scale = Calibration(make_stack.PIXEL_UM, 1.0, bottom_up=False)
        result = fuse(Stack.of(list(stack.frames), calibration=scale))
        began = time.process_time()
        found = list(errors(result, stack.height))
        listed = "; ".join(f"{true:.2f}: {error:+.3f} ± {u:.3f}" for true, error, u in found)
        print(f"seed {seed}, {time.process_time() - began:.2f} s. {listed}", flush=True)
        rows += found
    _, error, half_width = np.abs(rows).T
    print(
        f"{len(rows)} steps, worst error {error.max():.3f} µm, {np.sum(error <= half_width)} "
        f"within their uncertainty, whose median is {np.median(half_width):.3f} µm"
    )


if __name__ == "__main__":
    main()
