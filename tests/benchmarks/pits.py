"""Pit count, depth and volume on rendered stacks with known pits, through the default fusion.

python -m tests.benchmarks.pits [--seed N] [--time RESULT_FOLDER]
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from app.jobs.measuring import measure_folder
from fusion_core import fuse
from fusion_core.analysis.pits.pitting import measure
from fusion_core.model.calibration import Calibration
from fusion_core.model.stack import Stack
from tests.benchmarks import make_stack as optics

SIZE, RANGE_UM = 768, 40
Y, X = np.mgrid[:SIZE, :SIZE]


class Scene(NamedTuple):
    name: str
    pits: list  # of (row, column, radius in px, depth in µm)
    form_um: object = 0
    rows: int = 640
    step_um: float = 1.0
    sheer: bool = False  # vertical walls and a flat floor


def scenes(rng):
    tilt = 0.010 * (X - SIZE / 2) - 0.006 * (Y - SIZE / 2)
    tube = 6 * (((X - 384) * 0.9 + (Y - 384) * 0.44) / 400) ** 2

    def grid(rows, columns, radii, depths):
        return [(r, c, rng.uniform(*radii), rng.uniform(*depths)) for r in rows for c in columns]

    thirds, fifths = (175, 384, 593), (135, 260, 384, 508, 633)
    return [
        Scene("One pit", [(370, 400, 200, 26)]),
        Scene("One pit over half the field, tilted", [(384, 384, 265, 24)], tilt),
        Scene("Nine pits, tilted", grid(thirds, thirds, (55, 85), (6, 16)), tilt),
        Scene("25 small pits", grid(fifths, fifths, (32, 48), (4, 8))),
        Scene(
            "Oblong, 0.5 µm step, tilted", grid([275], thirds, (60, 85), (6, 16)), tilt, 420, 0.5
        ),
        Scene("Four pits on a tube", grid((240, 530), (240, 530), (70, 110), (8, 18)), tube),
        Scene("Vertical walls", [(384, 370, 160, 15)], sheer=True),
    ]


def render(scene, rng):
    """Noise-free frames, and the true depth below the unpitted surface."""
    wobble = 1 + 0.04 * optics.field(rng, SIZE, 30)
    bowls = [(1 - (np.hypot(Y - r, X - c) / size * wobble) ** 2, d) for r, c, size, d in scene.pits]
    inside = np.clip(25 * np.max([bowl for bowl, _ in bowls], axis=0), 0, 1)
    depth = sum(d * np.clip(bowl, 0, None) for bowl, d in bowls)
    depth *= 1 + 0.015 * optics.field(rng, SIZE, 14)
    draw = optics.render_continuous
    if scene.sheer:
        depth, draw = (depth > 0) * float(scene.pits[0][3]), optics.render_plateaus
    ground = 0.62 + 0.07 * optics.field(rng, SIZE, 1.0, 40) + 0.05 * optics.field(rng, SIZE, 1.2)
    corroded = optics.surface("fracture", rng, SIZE, RANGE_UM)[0] / 1.4
    reflectance = np.clip(ground * (1 - inside) + corroded * inside, 0.01, 1)

    margin = optics.MARGIN_PX
    view = np.s_[margin : margin + scene.rows, margin:-margin]
    below = 9 + rng.uniform() + scene.form_um + depth
    # The optics render frames 1 µm apart; a finer step interleaves shifted stacks.
    stacks = [
        [frame[view] for frame in draw(reflectance, below - shift, RANGE_UM)]
        for shift in np.arange(0, 1, scene.step_um)
    ]
    return np.stack(stacks, axis=1).reshape(-1, *depth[view].shape), depth[view]


def measured(frames, scene, rng):
    electrons = np.clip(frames, 0, None) * optics.FULL_WELL_E
    noise = np.sqrt(electrons + optics.READ_NOISE_E**2) * rng.standard_normal(frames.shape, "f")
    pixels = np.clip(np.rint((electrons + noise) / optics.FULL_WELL_E * 255), 0, 255)
    calibration = Calibration(optics.PIXEL_UM, scene.step_um, bottom_up=False)
    return measure(fuse(Stack.of(pixels.astype(np.uint8), calibration=calibration)))


def compare(scene, rng):
    frames, depth = render(scene, rng)
    labels = cv2.connectedComponents(np.uint8(depth > 0))[1]
    repeats = [measured(frames, scene, rng) for _ in range(10)]
    depths, depth_errors, volume_errors, diameter_errors = {}, [], [], []
    for pit in (pit for repeat in repeats for pit in repeat.pits):
        if label := labels[pit.deepest]:  # a false pit shows in the count
            truth = depth[labels == label]
            depths.setdefault(label, []).append(pit.depth)
            depth_errors.append(pit.depth - truth.max())
            volume_errors.append(pit.volume / (truth.sum() * optics.PIXEL_UM**2) - 1)
            diameter_um = 2 * np.sqrt(truth.size / np.pi) * optics.PIXEL_UM
            diameter_errors.append(pit.diameter - diameter_um)
    counts = ", ".join(map(str, sorted({len(repeat.pits) for repeat in repeats})))
    deviation = max(np.std(each, ddof=1) for each in depths.values())
    print(
        f"| {scene.name} | {len(scene.pits)} | {counts} | {max(depth_errors, key=abs):+.2f} "
        f"| {100 * max(volume_errors, key=abs):+.1f} | {max(diameter_errors, key=abs):+.1f} "
        f"| {deviation:.3f} |",
        flush=True,
    )


def time_report(result_folder):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(result_folder, Path(scratch, "result"))
        start, start_cpu = time.perf_counter(), time.process_time()
        measure_folder(folder, "pits", Calibration(), lambda saved: saved)
        print("| Work | Seconds | CPU seconds |\n|---|---|---|")
        seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu
        print(f"| Read, level, find pits, write the report | {seconds:.2f} | {cpu:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time", type=Path, help="time a calibrated result's report instead")
    args = parser.parse_args()
    if args.time:
        time_report(args.time)
        return
    rng = np.random.default_rng(args.seed)
    errors = "Depth error, µm | Volume error, % | Diameter error, µm"
    print(f"| Scene | Pits | Found | {errors} | Depth deviation, µm |")
    print("|---" * 7 + "|")
    for scene in scenes(rng):
        compare(scene, rng)


if __name__ == "__main__":
    main()
