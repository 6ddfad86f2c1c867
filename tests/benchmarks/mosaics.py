"""Figures for docs/mosaics.md.

python -m tests.benchmarks.mosaics real DATA/tiles_dendrite    offsets and time on real tiles
python -m tests.benchmarks.mosaics seams FRAMES         a square stack cut in four, against itself
python -m tests.benchmarks.mosaics size 5                      time and memory for 5 x 5 tiles
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile

import fusion_core
from fusion_core import Region
from fusion_core.files.results import FUSED
from tests.support.tiles import SCALE, grid_corners, radius_squared, result_of, texture

SCALE_OPTIONS = ["--pixel-um", "0.275", "--step-um", "1", "--top-down"]


def run(*words):
    """Prints what the command took."""
    process = subprocess.Popen([sys.executable, "-m", "app", *map(str, words)])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1e3:.0f} MB")


def real(work, folder):
    run("stitch", Path(folder) / "tiles", "-o", work)
    tiles = fusion_core.read_result(work).mosaic.tiles
    at = {tile.name: complex(tile.x_px, tile.y_px) for tile in tiles}
    pairs = csv.DictReader((Path(folder) / "pairs.csv").read_text().splitlines())
    errors = [at[p["b"]] - at[p["a"]] - complex(float(p["dx"]), float(p["dy"])) for p in pairs]
    print(f"offsets: {np.sqrt(np.mean(np.abs(errors) ** 2)):.2f} px RMS")


def seams(work, frames):
    """Each tile starts at another frame, and has its own noise. So has the uncut stack, `again`."""
    whole = np.array(list(fusion_core.read_stack(frames)))
    side = (whole.shape[1] + 148) // 2  # they overlap by 10 % of a full frame
    step = whole.shape[1] - side
    rng = np.random.default_rng(0)
    (work / "in").mkdir()

    def write_noisy(name, stack):
        noisy = stack + rng.standard_normal(stack.shape, np.float32)
        noisy = np.rint(noisy).clip(0, np.iinfo(stack.dtype).max)
        tifffile.imwrite(work / name, noisy.astype(stack.dtype))

    for index, (top, left) in enumerate(grid_corners(2, 2, step, jitter=0)):
        write_noisy(f"in/{index}.tif", whole[index:, top : top + side, left : left + side])
    write_noisy("again.tif", whole[1:])
    del whole
    run("stitch", work / "in", "-o", work / "mosaic", *SCALE_OPTIONS)
    run("fuse", frames, "-o", work / "whole", *SCALE_OPTIONS)
    run("fuse", work / "again.tif", "-o", work / "again", *SCALE_OPTIONS)
    mosaic, uncut = (fusion_core.read_result(work / name) for name in ("mosaic", "whole"))
    print((work / "mosaic/tiles.csv").read_text())
    error = mosaic.height[: side + step, : side + step] - uncut.height
    for across in (error, error.T):
        for half in np.split(across, 2):
            before, after = half[:, step - 40 : step], half[:, side : side + 40]
            print(f"step at a seam: {np.nanmedian(after) - np.nanmedian(before):.3f} µm")
    for name in ("mosaic", "whole", "again"):
        run("measure", work / name)
        print((work / name / "pits.csv").read_text())


def size(work, count):
    """Every tile has its own picture. They share their maps, to spare the disk."""
    count, side, step = int(count), 1472, 1325
    height = texture((side, side)) / 500 + 0.3 * radius_squared(side)
    fusion_core.write_result(result_of(np.zeros((side, side), np.uint8), height), work / "maps")
    blocks = {}
    for top, left in grid_corners(count, count, step, jitter=0):
        corner = top // step, left // step
        for key in np.add(corner, [(0, 0), (0, 1), (1, 0), (1, 1)]).tolist():
            if tuple(key) not in blocks:
                blocks[*key] = texture((step, step), key, grain_px=2).clip(0, 255).astype(np.uint8)
        row, column = corner
        picture = np.block([[blocks[row + r, column + c] for c in (0, 1)] for r in (0, 1)])
        del blocks[row, column]
        folder = work / f"in/{row}_{column}"
        fusion_core.write_image(folder / FUSED, picture[:side, :side], SCALE.pixel_um)
        for path in (work / "maps").iterdir():
            if path.name != FUSED:
                (folder / path.name).hardlink_to(path)
    del blocks
    run("stitch", work / "in", "-o", work / "mosaic")
    raster = fusion_core.read_result(work / "mosaic").raster("height")
    for level in range(4):
        view = Region(100, 100, 100 + (1080 << level), 100 + (1920 << level))
        start = time.process_time()
        raster.read(view.grown(0, raster.shape), level)
        print(f"a screen at level {level}: {1000 * (time.process_time() - start):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"real": real, "seams": seams, "size": size}[sys.argv[1]](Path(scratch), *sys.argv[2:])
