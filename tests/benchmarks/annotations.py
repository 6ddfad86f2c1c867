"""How often a length's height figures lie within their uncertainty, and how well points snap.

    python -m tests.benchmarks.annotations WORK STACK...

Each STACK is a folder that a renderer wrote. It is fused into WORK once.
"""

import math
import sys
import time
from pathlib import Path

import numpy as np

from fusion_core.analysis.annotations.table import readings
from fusion_core.files.images import read_image
from fusion_core.imaging.edges import edge_near
from fusion_core.model.annotations import Annotation, Tool
from fusion_core.model.raster import Pyramid
from tests.benchmarks.make_stack import PIXEL_UM
from tests.benchmarks.profiles import LINES, fused, random_line

EDGES = 600


def height_figures(stack, work):
    result, truth = fused(stack, work), read_image(stack / "height.tif")
    rng, covered = np.random.default_rng(0), []
    for _ in range(LINES):
        ends = random_line(rng, min(truth.shape)).ends
        _, rise, length = (each.figure for each in readings(Annotation(Tool.LENGTH, ends), result))
        if rise.value is not None:
            first, last = truth[tuple(np.rint(ends).astype(int).T)]
            true = (
                (rise, last - first),
                (length, math.hypot(math.dist(*ends) * PIXEL_UM, last - first)),
            )
            covered.append([abs(each.value - value) <= each.uncertainty for each, value in true])
    of_rise, of_length = np.mean(covered, axis=0)
    print(
        f"{stack.name}: of {len(covered)} lengths, ± covers {of_rise:.1%} and in 3D {of_length:.1%}"
    )


def snapping(noise):
    """To a straight edge of 120 grey levels at any angle, from up to 5 pixels away."""
    rng, pixels, errors, spent = np.random.default_rng(0), np.dstack(np.mgrid[:80, :80]), [], 0
    for angle in rng.uniform(0, math.tau, EDGES):
        normal, on_edge = np.array([math.sin(angle), math.cos(angle)]), rng.uniform(39, 41, 2)
        picture = 120 + 60 * np.tanh((pixels - on_edge) @ normal / 1.5)
        raster = Pyramid(np.uint8(picture + rng.normal(0, noise, picture.shape)))
        began = time.process_time()
        point = edge_near(raster, tuple(on_edge + rng.uniform(-5, 5) * normal), 8)
        spent += time.process_time() - began
        errors.append(abs((point - on_edge) @ normal))
    within = np.quantile(errors, 0.95)
    print(f"Noise {noise}: 95 % within {within:.3f} px; {1000 * spent / EDGES:.1f} ms a point")


if __name__ == "__main__":
    for grey_levels in (2, 8):
        snapping(grey_levels)
    for folder in sys.argv[2:]:
        height_figures(Path(folder), Path(sys.argv[1]))
