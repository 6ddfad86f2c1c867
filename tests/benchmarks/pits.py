"""Pits on rendered stacks, through the default fusion, against the true ones and the targets.

    python -m tests.benchmarks.pits [--seed N]... [--only TEXT] [--time RESULT_FOLDER]

A seed takes about two minutes. The exit status is 1 if a target is missed.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from app.jobs.measuring import measure_folder
from fusion_core import Calibration, Stack, fuse
from fusion_core.analysis.contract import Field
from fusion_core.analysis.measurement import analyse
from fusion_core.analysis.pits.pitting import measure
from tests.benchmarks.make_stack import PIXEL_UM
from tests.benchmarks.pit_scenes import SCENES
from tests.benchmarks.pit_score import Score, score
from tests.benchmarks.surface import header, row

STATION_PX = 1472


class Run:
    """One scene, over all seeds."""

    def __init__(self, name, seeds):
        self.seconds, self.too_deep, scores = [], 0, []
        for seed in seeds:
            rng = np.random.default_rng([seed, list(SCENES).index(name)])
            frames, depth, step_um = SCENES[name](rng)
            calibration = Calibration(PIXEL_UM, step_um, bottom_up=False)
            result = fuse(Stack.of(frames, calibration=calibration))
            pitting = measure(result)
            scores.append(score(pitting, depth))
            self.too_deep += sum(pit.depth > np.ptp(result.height_range) for pit in pitting.pits)
            if len(depth) == STATION_PX:
                start = time.process_time()
                analyse("pits", Field.of(result))
                self.seconds.append(time.process_time() - start)
        matches, *counts = zip(*scores, strict=True)
        self.score = Score([each for part in matches for each in part], *map(sum, counts))


def worst(errors, form):
    return format(max(errors, key=abs), form) if errors else ""


def print_scene(name, found):
    sure = [each for each in found.matches if not each.flags]
    row(
        name,
        len(found.matches) + found.warned + found.missed,
        len(sure),
        len(found.matches) - len(sure),
        found.warned,
        found.missed,
        found.false,
        worst([each.depth_error for each in sure], "+.2f"),
        worst([each.diameter_error for each in found.matches], "+.1f"),
        worst([100 * each.volume_error for each in sure], "+.0f"),
    )


def targets(runs):
    """Each is its words, the figure, and whether it is met."""
    every = [each for run in runs.values() for each in run.score.matches]
    if coupon := runs.get("Bare metal: coupon"):
        pits, *others = coupon.score
        unsure = sum(others) + sum(bool(each.flags) for each in pits)
        yield "Coupon: no pit missed, false or flagged", unsure, unsure == 0
        error = max(abs(each.depth_error) for each in pits)
        yield "Coupon: depths within 1 µm", f"{error:.2f}", error <= 1
        error = max(abs(each.diameter_error) for each in pits)
        yield "Coupon: diameters within 1.5 µm", f"{error:.2f}", error <= 1.5
    if cones := runs.get("Cones"):
        unflagged = [abs(each.depth_error) for each in cones.score.matches if not each.flags]
        error = max(unflagged, default=0)
        yield "Painted cones: within 1 µm, or flagged", f"{error:.2f}", error <= 1
    if every:
        share = np.mean([each.is_covered for each in every])
        yield "Within the half-width, or deeper if flagged: 90 %", f"{share:.1%}", share >= 0.9
        share = np.mean([each.half_width < 1.5 for each in every])
        yield "Half-width under 1.5 µm: 90 %", f"{share:.1%}", share >= 0.9
        share = np.mean([each.is_volume_covered for each in every])
        yield "Volumes within theirs, or larger if flagged: 90 %", f"{share:.1%}", share >= 0.9
    above = sum(bool(each.flags) and not each.is_covered for each in every)
    yield "No lower bound above the truth", above, above == 0
    too_deep = sum(run.too_deep for run in runs.values())
    yield "No depth beyond the scanned range", too_deep, too_deep == 0
    if seconds := [each for run in runs.values() for each in run.seconds]:
        yield "A field of 1472² pixels in 1 s of CPU", f"{max(seconds):.2f}", max(seconds) < 1


def time_report(result_folder):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(result_folder, Path(scratch, "result"))
        start, start_cpu = time.perf_counter(), time.process_time()
        measure_folder(folder, "pits", Calibration(), lambda saved: saved)
        seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu
        header("Work", "Seconds", "CPU seconds")
        row("Read, level, find pits, write the report", f"{seconds:.2f}", f"{cpu:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, action="append", help="give several to pool them")
    parser.add_argument("--only", default="", help="the scenes whose name has this text")
    parser.add_argument("--time", type=Path, help="time a calibrated result's report instead")
    args = parser.parse_args()
    if args.time:
        time_report(args.time)
        return
    counts = "Pits", "Measured", "Bounded", "Warned of", "Missed", "False"
    header("Scene", *counts, "Depth error, µm", "Diameter error, µm", "Volume error, %")
    runs = {}
    for name in (name for name in SCENES if args.only in name):
        runs[name] = Run(name, args.seed or [0])
        print_scene(name, runs[name].score)
    header("Target", "Measured", "Met")
    outcomes = list(targets(runs))
    for words, figure, is_met in outcomes:
        row(words, figure, "yes" if is_met else "no")
    sys.exit(not all(is_met for *_, is_met in outcomes))


if __name__ == "__main__":
    main()
