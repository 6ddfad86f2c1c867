"""Time, memory, crop refresh and picture error of methods, on a stack from make_stack."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from app.commands.compare import parse_recipe
from fusion_core import read_stack
from fusion_core.files.results import read_result
from fusion_core.fusion import Fusion
from fusion_core.methods import METHODS
from fusion_core.render.crops import suggest_crops
from tests.benchmarks.pairs import print_table
from tests.benchmarks.score import score

# What a user might change. A method that is not listed has its crops fused again as they were.
CHANGES = {
    "sift-lrr": [{"epsilon": 0.1}, {"lambda": 2}, {"classes": 5}, {"patch": 32}, {"sharing": 0}],
    "gff": [{"detail_radius": 5}],
    "dwt": [{"vote_radius": 1}],
    "nsct": [{"vote_radius": 1}],
    "sr": [{"sparsity": 6}],
}


def fuse_in_a_process(stack, recipe):
    """The result, wall and CPU seconds, and peak megabytes of `metalfocus fuse`."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "app", "fuse", stack / "frames", "-o", folder]
        command += ["--method", recipe.method]
        command += [f"--set={name}={value}" for name, value in recipe.parameters.items()]
        start, peak, cpu_s = time.perf_counter(), 0, 0
        process = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak, cpu_s = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.02)
        wall_s = time.perf_counter() - start
        if process.returncode:
            sys.exit(process.stderr.read())
        return read_result(Path(folder)), wall_s, cpu_s, peak / 1e6


def refresh_times(fusion, recipe, crops):
    """Seconds from a changed parameter to fresh crops, once the method has seen the stack."""

    def refresh(change):
        start = time.perf_counter()
        for crop in crops:
            fusion.crop(replace(recipe, parameters=recipe.parameters | change), crop.region)
        return f"{time.perf_counter() - start:.2f}" + "".join(f" (`{name}`)" for name in change)

    refresh({})
    return ", ".join(refresh(change) for change in CHANGES.get(recipe.method, [{}]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stack", type=Path)
    parser.add_argument("methods", nargs="*", metavar="NAME[:KEY=VALUE...]")
    args = parser.parse_args()
    fusion, rows = Fusion(read_stack(args.stack / "frames")), []
    for method in args.methods or METHODS:
        recipe = parse_recipe(method)
        result, wall_s, cpu_s, megabytes = fuse_in_a_process(args.stack, recipe)
        refresh = refresh_times(fusion, recipe, suggest_crops(result))
        error = score(args.stack, result.image)["rmse"]
        figures = f"{wall_s:.1f}", f"{cpu_s:.1f}", f"{megabytes:.0f}", refresh, f"{error:.2f}"
        rows.append([f"`{method}`", *figures])
    print_table(["Method", "Seconds", "CPU seconds", "MB", "Crops, seconds", "Error"], rows)


if __name__ == "__main__":
    main()
