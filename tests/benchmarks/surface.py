"""`metalfocus fuse` beside FocusWeave and enfuse: whole processes, from files to file.

    python -m tests.benchmarks.surface WORK [--real FOLDER_OF_STACKS] [--seed N] [--long | --large]

Stacks are rendered into WORK once. A peer that is not on the PATH is left out:
`pip install focusweave`, `apt-get install enfuse`. It runs on Linux only.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from fusion_core.files.images import read_image
from fusion_core.imaging.pixels import luminance
from tests.benchmarks import make_stack
from tests.benchmarks.score import score

ROUGH_DAY = {"light": 0.15, "drift": 0.12, "flicker": 0.02, "hot_pixels": 60}
ENFUSE = "--exposure-weight=0 --saturation-weight=0 --contrast-weight=1 --hard-mask"
# The operating system counts the memory of the process that starts a program as the program's.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def commands(frames, out):
    picture = out / "fused.tif"
    weave = ["focusweave", frames, "--keep-size", "--output", picture]
    every = {
        "MetalFocus": [sys.executable, "-m", "app", "fuse", frames, "-o", out, "--overwrite"],
        "FocusWeave --no-align": [*weave, "--no-align"],
        "FocusWeave": weave,
        "enfuse": [
            "enfuse",
            *ENFUSE.split(),
            "--contrast-window-size=9",
            "-o",
            picture,
            *sorted(frames.glob("*.tif")),
        ],
    }
    return {name: words for name, words in every.items() if shutil.which(words[0])}


def timed(words, repeats):
    """The median of seconds, and the most megabytes."""
    launch = [sys.executable, "-c", LAUNCHER, *map(str, words)]
    runs = [[*map(float, subprocess.check_output(launch).split())] for _ in range(repeats)]
    return statistics.median(run[0] for run in runs), max(run[1] for run in runs)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def rendered_stacks(work, seed, out):
    header(
        "Stack",
        "Program",
        "Seconds",
        "MB",
        "Picture error",
        "Height RMS, µm",
        "Off by 2 µm",
        "Measured",
    )
    scenes = {scene: {"scene": scene, "seed": seed} for scene in make_stack.SCENES}
    for name, how in (scenes | {"rough_day": {"seed": seed + 1, **ROUGH_DAY}}).items():
        stack = work / (f"{name}-{seed}" if seed else name)
        if not (stack / "height.tif").exists():
            make_stack.write(stack, make_stack.render(**how))
        for program, words in commands(stack / "frames", out).items():
            ours = program == "MetalFocus"
            seconds, megabytes = timed(words, 5 if ours else 3 if name == "pit" else 1)
            picture = luminance(np.ascontiguousarray(read_image(out / "fused.tif")))
            got = score(stack, picture, read_image(out / "height.tif") if ours else None)
            heights = ["", "", ""]
            if ours:
                shares = got["height_off_by_2um"], got["height_coverage"]
                heights = [f"{got['height_rmse_um']:.2f}", *(f"{share:.1%}" for share in shares)]
            row(name, program, f"{seconds:.2f}", f"{megabytes:.0f}", f"{got['rmse']:.2f}", *heights)


def real_stacks(folder, out):
    header("Stack", "Program", "Seconds", "MB")
    for stack in sorted(path for path in folder.iterdir() if path.is_dir()):
        for program, words in commands(stack, out).items():
            if program in ("MetalFocus", "FocusWeave"):
                seconds, megabytes = timed(words, 3)
                row(stack.name, program, f"{seconds:.2f}", f"{megabytes:.0f}")


def long_stack(work, out):
    """1,000 frames: those of the reference stack, each ten times."""
    frames, long = sorted((work / "pit" / "frames").iterdir()), work / "long"
    long.mkdir(exist_ok=True)
    for k, frame in enumerate(sorted(frames * 10)):
        if not (long / f"z{k}.tif").exists():
            shutil.copy(frame, long / f"z{k}.tif")
    header("Frames", "Seconds", "MB")
    for count, folder in ((100, frames[0].parent), (1000, long)):
        seconds, megabytes = timed(commands(folder, out)["MetalFocus"], 3)
        row(count, f"{seconds:.2f}", f"{megabytes:.0f}")


def large_stack(work, out):
    """26 drifting colour JPEGs of 25 megapixels, tiled from every other frame of `fracture`."""
    large, (columns, rows) = work / "large", (6144, 4096)
    large.mkdir(exist_ok=True)
    for k, frame in enumerate(sorted((work / "fracture" / "frames").iterdir())[24:76:2]):
        tinted = (read_image(frame)[..., None] * np.float32([0.7, 0.85, 1])).astype(np.uint8)
        margins = (0, rows - len(tinted)), (0, columns - len(tinted)), (0, 0)
        matrix = cv2.getRotationMatrix2D((columns / 2, rows / 2), 0, 1 + 0.0004 * k)
        matrix[:, 2] += 0.4 * k
        tiled = np.pad(tinted, margins, "symmetric")
        moved = cv2.warpAffine(tiled, matrix, (columns, rows), borderMode=cv2.BORDER_REFLECT)
        cv2.imencode(".jpg", moved, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tofile(large / f"f{k}.jpg")
    header("Seconds", "MB")
    seconds, megabytes = timed(commands(large, out)["MetalFocus"], 1)
    row(f"{seconds:.1f}", f"{megabytes:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real", type=Path, help="time these stacks instead")
    parser.add_argument("--long", action="store_true", help="time 1,000 frames instead")
    parser.add_argument("--large", action="store_true", help="time 25-megapixel frames instead")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:
        if args.real:
            real_stacks(args.real, Path(out))
        elif args.large:
            large_stack(args.work, Path(out))
        elif args.long:
            long_stack(args.work, Path(out))
        else:
            rendered_stacks(args.work, args.seed, Path(out))


if __name__ == "__main__":
    main()
