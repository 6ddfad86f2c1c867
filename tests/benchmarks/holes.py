"""Sheer holes and flat spots 14 to 32 pixels wide, one a field: what does each become?

python -m tests.benchmarks.holes [--trials N] [--seed S]
"""

import argparse
from collections import Counter, defaultdict

import numpy as np

from fusion_core import Calibration, Stack, fuse
from fusion_core.analysis.pits.pitting import measure
from tests.benchmarks.make_stack import PIXEL_UM, field
from tests.support.optics import PADDED, VIEW, X, Y, sunken

OUTCOMES = ("pit", "in doubt", "flat spot", "nothing", "wrong height", "wrong depth")
# The floor's light, as a share of the surface's.
LIGHTS = {"black": (0.01, 0.06), "dark": (0.25, 0.6), "pale": (0.7, 1.0)}
PLACES = ("in range", "below range", "flat", "raised")
KINDS = [(place, light) for place in PLACES for light in LIGHTS]


def scene(rng, place, light):
    """The stack, and the middle of its spot."""
    width_px, drop_um = rng.uniform(14, 32), rng.uniform(4, 20)
    elongation = rng.choice([1, 1, 1.5, 2.5]) if place == "flat" else 1
    radius = np.hypot((X - rng.uniform(100, 156)) / elongation, Y - rng.uniform(100, 156))
    scratches = rng.uniform(0, 0.07) * field(rng, PADDED, 1.0, 40)
    top = 0.6 + scratches + rng.uniform(0.04, 0.09) * field(rng, PADDED, 1.2)
    grain = np.exp(rng.uniform(0.15, 0.35) * field(rng, PADDED, 1.2))
    floor = 0.6 * rng.uniform(*LIGHTS[light]) * grain / grain.mean()
    count = int(drop_um) + 11
    if place == "below range":
        drop_um += 14
    elif place == "flat":
        drop_um, floor = 0, floor if rng.random() < 0.5 else np.full_like(floor, floor.mean())
    if place == "raised":
        stack = sunken(radius >= width_px / 2, drop_um, count, top=floor, floor=top)
    else:
        stack = sunken(radius < width_px / 2, drop_um, count, top, floor)
    return stack, radius[VIEW] < 2, (width_px, drop_um)


def outcomes(stack, middle):
    result = fuse(Stack.of(stack.frames, calibration=Calibration(PIXEL_UM, 1, bottom_up=False)))
    found = measure(result)
    if (np.abs(result.height - stack.height)[middle] > 2).any():
        yield "wrong height"
    if found.pits:
        yield "pit"
        pit, true_um = found.pits[0], stack.height[0, 0] - stack.height[middle][0]
        if pit.depth > true_um if pit.flags else abs(pit.depth - true_um) > pit.depth_half_width:
            yield "wrong depth"
    elif found.blind_spots or any(not spot.is_flat for spot in found.dark_spots):
        yield "in doubt"
    else:
        yield "flat spot" if found.dark_spots else "nothing"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    counts = defaultdict(Counter)
    for number, kind in enumerate(KINDS):
        for trial in range(options.trials):
            stack, middle, _ = scene(np.random.default_rng([options.seed, number, trial]), *kind)
            counts[kind].update(outcomes(stack, middle))
    print("| Floor | Its light |", " | ".join(map(str.capitalize, OUTCOMES)), "|")
    for kind, count in counts.items():
        print("|", " | ".join([*kind, *(str(count[name]) for name in OUTCOMES)]), "|")


if __name__ == "__main__":
    main()
