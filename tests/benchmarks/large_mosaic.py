"""Write a made-up mosaic with known pits, and measure it.

python -m tests.benchmarks.large_mosaic FOLDER [SIDE_PX]
"""

import sys
import time
from functools import lru_cache
from itertools import product

import cv2
import numpy as np

from fusion_core import Calibration, Region, read_result, write_result
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.analysis.pits.blocks import BLOCK_PX
from fusion_core.model.lazy_result import LazyResult
from fusion_core.model.mosaic import MosaicRecord
from fusion_core.model.raster import Computed
from fusion_core.model.result import Recipe

NOISE_PX = 1024  # the noise repeats over whole blocks of the file


def pits_of(side):
    """Row, column, radius and depth: one on each corner of four blocks, and one inside a block."""
    rng = np.random.default_rng(0)
    edges = sorted({block.top for block in Region.whole((side, side)).even_tiles(BLOCK_PX)})[1:]
    places = [*product(edges, edges), *((edge - 850, edge - 850) for edge in edges)]
    return [(*at, rng.choice([30, 60, 150, 300]), rng.uniform(3, 20)) for at in places]


def mosaic_of(side, pits):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(NOISE_PX,) * 2), (0, 0), 3)
    noise *= 0.05 / noise.std()

    @lru_cache(8)
    def height(box):
        y, x = np.ogrid[box.slices]
        z = -12 + (2 * x - 3 * y) / side + noise[y % NOISE_PX, x % NOISE_PX]
        for row, column, radius, depth in pits:
            if box.meets(Region(row, column, row + 1, column + 1).grown(radius, (side, side))):
                z -= depth * np.clip(1 - ((y - row) ** 2 + (x - column) ** 2) / radius**2, 0, None)
        return np.float32(z)

    def raster(values):
        return Computed((side, side), lambda box, _: values(box))

    def even(value):
        return raster(lambda box: np.full(box.shape, value))

    return LazyResult(
        raster(lambda box: np.dstack([np.uint8(215 + 4 * height(box))] * 3)),
        raster(height),
        even(np.uint8(200)),
        even(np.int8(0)),
        Recipe(),
        Calibration(0.275, 1.0, bottom_up=False),
        50.0,
        51,
        uncertainty=even(np.float32(0.05)),
        raw_height=raster(height),
        gap=even(np.uint8(0)),
        mosaic=MosaicRecord((), (1472, 1472), None, (0, 50), (1, 49)),
    )


def main(folder, side=12_000):
    pits = pits_of(side := int(side))
    write_result(mosaic_of(side, pits), folder)
    start = time.process_time()
    rows = analyse("pits", Field.of(read_result(folder))).findings.tables[0].rows
    print(f"{len(rows)} pits of {len(pits)}, in {time.process_time() - start:.0f} s of CPU")
    errors, inside = [], 0
    for *place, _, depth in pits:
        row = min(rows, key=lambda row: np.hypot(*np.subtract(row.place, place)))
        errors.append(abs(row.values[1] - depth))
        inside += bool(row.lower_bounds and row.values[1] <= depth) or errors[-1] <= row.values[8]
    print(f"Depths err by {np.median(errors):.2f} µm (median), and {max(errors):.2f} µm at most")
    print(f"{inside} are inside their ± or bound")


if __name__ == "__main__":
    main(*sys.argv[1:])
