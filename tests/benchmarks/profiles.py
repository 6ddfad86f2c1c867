"""How often a profile's readings lie within their uncertainty of those of the true surface.

    python -m tests.benchmarks.profiles WORK STACK...

Each STACK is a folder that a renderer wrote. It is fused into WORK once.
"""

import argparse
import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.cli import main as metalfocus
from fusion_core.analysis.topography.filtering import FilteredHeights
from fusion_core.analysis.topography.profile import Profile, ProfileLine
from fusion_core.analysis.topography.profile_fits import fit_circle, fit_line
from fusion_core.analysis.topography.profile_readings import read_profile
from fusion_core.files.images import read_image
from fusion_core.files.results import read_result
from tests.benchmarks.make_stack import PIXEL_UM
from tests.benchmarks.surface import header, row

LINES = 600
WIDTHS_PX = (1, 15, 61)
BALL_UM = 80


def fused(stack, work):
    if not (out := work / stack.name).exists():
        scale = ["--step-um", "1", "--pixel-um", str(PIXEL_UM), "--top-down"]
        metalfocus(["fuse", str(stack / "frames"), "-o", str(out), *scale])
    return read_result(out)


def random_line(rng, side):
    """Short ones are as common as long ones, and all keep clear of the border."""
    while True:
        start, angle = rng.uniform(32, side - 32, 2), rng.uniform(0, 2 * math.pi)
        length = 20 * (side / 20) ** rng.uniform()
        end = start + length * np.array([math.sin(angle), math.cos(angle)])
        if end.min() > 32 and end.max() < side - 32:
            return ProfileLine((tuple(start), tuple(end)), int(rng.choice(WIDTHS_PX)), (0, 1))


def true_values(line, truth, measured):
    true = Profile.along(line, truth, PIXEL_UM)
    x, z = true.distance[measured], true.height[measured]
    curvature = abs(fit_circle(x, z).value)
    return {
        "Height difference": true.height[-1] - true.height[0],
        "Angle": math.degrees(math.atan(fit_line(x, z).value)),
        "Radius": 1 / curvature if curvature else math.inf,
    }


def coverage(result, height, truth):
    """For each reading, its errors as shares of their half-widths."""
    truth = np.where(np.isnan(height), np.nan, truth)  # a band's mean is of its measured pixels
    rng, ratios = np.random.default_rng(0), defaultdict(list)
    for _ in range(LINES):
        line = random_line(rng, min(truth.shape))
        profile = Profile.along(line, height, PIXEL_UM, result.height, result.uncertainty)
        if (measured := np.isfinite(profile.height)).sum() < 4:
            continue
        true = true_values(line, truth, measured)
        for figure in read_profile(profile, result.calibration).figures:
            if figure.title in true and figure.value is not None:
                error = abs(figure.value - true[figure.title])
                ratios[figure.title].append(error / figure.uncertainty)
    return ratios


def ball_radii(result):
    middle = (len(result.height) - 1) / 2
    across = ProfileLine(((middle, 0), (middle, 2 * middle)), 15)
    for share in (0.9, 0.6, 0.3):
        line = replace(across, cursors=(0.5 - share / 2, 0.5 + share / 2))
        profile = Profile.along(line, result.height, PIXEL_UM, None, result.uncertainty)
        _, distance, _, radius = read_profile(profile, result.calibration).figures
        reading = radius.reason or f"{radius.value:.2f} ± {radius.uncertainty:.2f} µm"
        print(f"The ball of {BALL_UM} µm, over {distance.value:.0f} µm: {reading}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("stacks", type=Path, nargs="+")
    args = parser.parse_args()
    titles = "Height difference", "Angle", "Radius"
    header("Scene", *titles)
    for stack in args.stacks:
        result = fused(stack, args.work)
        ratios = coverage(
            result, FilteredHeights.of(result).height, read_image(stack / "height.tif")
        )
        shares = (np.less(ratios[title], 1) for title in titles)
        row(stack.name, *(f"{s.mean():.0%} of {s.size}" if s.size else "none" for s in shares))
        if "ball" in stack.name:
            ball_radii(result)


if __name__ == "__main__":
    main()
