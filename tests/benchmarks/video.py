"""How often the steps of a video are counted right, refused, or counted wrong.

    python -m tests.benchmarks.video WORK [--seed N]

Each stack is filmed in several ways, and coded by FFmpeg (`ffmpeg` must be on the path) and by
OpenCV. The seed sets the surfaces, the repeats and the coders' settings. Videos are made once.
"""

import argparse
import os
import subprocess
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from fusion_core import read_stack
from fusion_core.files.video import describe
from fusion_core.imaging.pixels import luminance
from tests.benchmarks import make_metal, make_mirror, make_stack
from tests.benchmarks.pairs import print_table

SIDE = 320
SLOW = 4  # frames from one of the stack's pictures to the next, in a slow sweep
PAINTED = partial(make_stack.render, size=SIDE, frames=30)
OUTCOMES = ("Counted exactly", "Refused", "Wrong")


def ray_cast(scene, seed):
    return make_metal.render(scene, SIDE, views=60, seed=seed)[0].frames


def real(name, seed):
    stack = read_stack(Path(os.environ["METALFOCUS_DATA"]) / "stacks" / name)
    cut = np.random.default_rng(seed).integers(min(stack.shape) // 4)
    square = np.s_[cut : min(stack.shape), cut : min(stack.shape)]
    for frame in stack:
        grey = luminance(np.ascontiguousarray(frame[square]))
        yield cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


STACKS = {
    **{
        name: lambda seed, name=name: PAINTED(name, seed=seed).frames
        for name in ("pit", "steps", "fracture")
    },
    **{name: partial(ray_cast, name) for name in ("coupon", "gauge", "ball")},
    **{
        name: lambda seed, name=name: make_mirror.render(name, size=SIDE, seed=seed).frames
        for name in ("ground", "polished")
    },
    **{name: partial(real, name) for name in ("metal_gear", "metal_plate_slot")},
}


def sweeps(count, rng):
    """Each frame's step, for each way of filming."""
    steps = np.arange(count)
    slow = np.arange(SLOW * (count - 1) + 1)
    return {
        "once": steps,
        "even": np.repeat(steps, rng.integers(2, 6)),
        "uneven": np.repeat(steps, rng.integers(2, 6, count)),
        "mixed": np.repeat(steps, rng.integers(1, 4, count)),
        "few": np.repeat(steps, 1 + (rng.random(count) < 0.15)),
        "dwell": np.repeat(steps, rng.integers(4, 8, count)),
        "ends": np.pad(steps, rng.integers(2, 20, 2), "edge"),
        "slow": np.pad(slow, rng.integers(5, 30, 2), "edge"),
    }


def film(stack, way, steps, rng):
    """A stage that dwells is exposed anew each time; other repeats are copies."""
    noise, frames = rng.uniform(1, 3), []
    for k, step in enumerate(steps):
        if k and step == steps[k - 1] and way not in ("dwell", "slow"):
            frames.append(frames[-1])
            continue
        low, share = divmod(step / SLOW if way == "slow" else step, 1)
        light = stack[int(low)] * (1 - share) + stack[int(np.ceil(low + share))] * share
        light += noise * rng.standard_normal(light.shape, np.float32)
        frames.append(np.clip(np.rint(light), 0, 255).astype(np.uint8))
    return frames


def code(frames, stem, rng):
    preset = rng.choice(["ultrafast", "veryfast", "medium"])
    keys = rng.choice([12, 30, 250])
    settings = {
        "h264.mp4": f"libx264 -preset {preset} -crf {rng.integers(16, 27)} -g {keys}",
        "mpeg4.mp4": f"mpeg4 -q:v {rng.integers(2, 8)} -g {keys}",
        "mjpeg.avi": f"mjpeg -b:v {rng.integers(1, 8)}M",
    }
    words = f"ffmpeg -v error -y -f rawvideo -pix_fmt gray -s {SIDE}x{SIDE} -r 30 -i -".split()
    for name, setting in settings.items():
        words += [*f"-c:v {setting} -pix_fmt yuvj420p -threads 1".split(), f"{stem}-{name}"]
    subprocess.run(words, input=np.array(frames).tobytes(), check=True)
    for name, codec in {"opencv_mpeg4.mp4": "mp4v", "opencv_mjpeg.avi": "MJPG"}.items():
        writer = cv2.VideoWriter(f"{stem}-{name}", cv2.VideoWriter.fourcc(*codec), 10, (SIDE, SIDE))
        for frame in frames:
            writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
        writer.release()


def make(folder, seed):
    folder.mkdir(parents=True, exist_ok=True)
    for number, (name, frames_of) in enumerate(STACKS.items()):
        if (folder / f"{name}-slow.npy").exists():
            continue
        rng = np.random.default_rng([seed, number])
        stack = np.array(list(frames_of(seed)), np.float32)
        for way, steps in sweeps(len(stack), rng).items():
            code(film(stack, way, steps, rng), folder / f"{name}-{way}", rng)
            np.save(folder / f"{name}-{way}.npy", steps)


def outcome(steps, kept, is_sure):
    """Right if each kept frame is one step past the one before; the zero may shift."""
    if not is_sure:
        return "Refused"
    return "Counted exactly" if (np.diff(steps[kept]) == 1).all() else "Wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    folder = arguments.work / f"videos-{arguments.seed}"
    make(folder, arguments.seed)
    by_coder, by_way, lost, paused = defaultdict(Counter), defaultdict(Counter), [], 0
    for path in sorted(folder.glob("*-*-*")):
        name, way, coder = path.stem.split("-")
        steps, video = np.load(folder / f"{name}-{way}.npy"), describe(path)[0].video
        kept = [k for k in range(len(steps)) if k + 1 not in video.repeats]
        found = outcome(steps, kept, video.is_count_sure)
        by_coder[coder.removeprefix("opencv_")][found] += 1
        by_way[way][found] += 1
        paused += bool(video.pauses)
        if found == "Counted exactly" and way != "slow":
            lost.append(steps[-1] + 1 - len(kept))
        if found == "Wrong":
            print(f"{path.name}: off by {np.ptp(steps[kept] - np.arange(len(kept)))}")
    for title, table in ("Coder", by_coder), ("Filmed", by_way):
        rows = [[key, *(counts[one] for one in OUTCOMES)] for key, counts in table.items()]
        print_table([title, *OUTCOMES], rows)
    print(f"\nVideos by the steps lost at their ends: {np.bincount(lost).tolist()}")
    print(f"Videos that take no speed, for a pause that is not there: {paused}")


if __name__ == "__main__":
    main()
