"""Stacks with no recorded Z in which the focus turns back: is the sweep that is kept right?

python -m tests.benchmarks.turns [--seed 0] [--runs 10] [--stacks FOLDER_OF_STACKS]

A few scenes are rendered once. Each run shoots one of them along a path of the focus, with its own
step, noise, flicker, drift and lamp bands. A run is right if the frames that are kept span the
surface as far as the path did, and no depth is off by more than one step (or 1 um, if more).
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from fusion_core import read_stack
from fusion_core.height.pipeline import select_frames
from fusion_core.height.scan import Scan
from fusion_core.imaging.pixels import luminance
from fusion_core.model.progress import silent
from fusion_core.model.stack import Stack
from fusion_core.prepare.outlier_frames import find_outlier_frames
from tests.benchmarks import make_metal, make_mirror, make_stack

SIZE = 256
OUTCOMES = ("right", "refused", "wrong")


def small_pit(reflectance, depth):
    """Steep and dark, in a level surface, whose two sides of focus look alike."""
    y, x = np.indices(depth.shape) - len(depth) / 2
    bowl = np.clip(1 - (np.hypot(y, x) / 40) ** 4, 0, None)
    depth[:] = 7.3 + 19 * bowl
    reflectance[bowl > 0] *= 0.5


def rendered_scenes():
    """By name: the frames, 1 um apart, and the first and the last in which something is sharp."""
    stacks = {name: make_stack.render(name, SIZE, 36, light=100) for name in make_stack.SCENES} | {
        "small pit": make_stack.render("polished", SIZE, 36, light=100, sculpt=small_pit),
        "coupon": make_metal.render("coupon", 320, views=60)[0],
        "gauge": make_metal.render("gauge", SIZE, views=60)[0],
        "ground mirror": make_mirror.render("ground", size=SIZE),
        "polished mirror": make_mirror.render("polished", size=SIZE),
    }
    return {
        name: (np.float32(list(stack.frames)), *np.percentile(-stack.height, (0.5, 99.5)))
        for name, stack in stacks.items()
    }


def real_scenes(folder):
    """These have no truth, so all but their ends counts as surface."""
    for path in sorted(path for path in folder.iterdir() if path.is_dir()):
        stack = read_stack(path)
        scale = min(512 / stack.shape[1], 1)
        greys = (luminance(stack[k]) for k in range(len(stack)))
        frames = [cv2.resize(grey, None, None, scale, scale, cv2.INTER_AREA) for grey in greys]
        for k in find_outlier_frames(Scan.of(stack, silent).signatures, 0):  # they show another Z
            frames[k] = np.mean([frames[k - 1], frames[k + 1]], axis=0) if k > 1 else frames[2]
        if len(frames) > 10:
            yield path.name, (np.float32(frames), 3, len(frames) - 4)


def paths(rng, last):
    """The focus of each frame, in steps. After a turn, it may lie between the earlier frames."""

    def way(start, stop, step=1):
        return np.arange(start, stop + np.sign(step) / 100, step)

    turn = int(rng.integers(5, last - 1))
    back = int(rng.integers(0, turn - 1))
    start = int(rng.integers(2, last // 2))
    off = rng.choice([0, rng.uniform(0, 0.5)])
    whole, out, on = way(0, last), way(0, turn), way(back + off, last)
    return {
        "no turn": whole,
        "retakes at the end": np.r_[whole, on[: rng.integers(1, 6)]],
        "retakes on the way": np.r_[
            out, on[: min(rng.integers(1, 6), turn - back)], whole[turn + 1 :]
        ],
        "there and back": np.r_[whole, way(last - 1 + off, back, -rng.integers(1, 4))],
        "back before the end": np.r_[out, way(turn - 1 + off, 0, -1)],
        "jump back and on": np.r_[out, on],
        "turn back and on": np.r_[out, way(turn - 1 + off, back + 1, -1), on],
        "approach": np.r_[way(start + off, 1, -1), whole],
    }


def shot(frames, focus, rng):
    drift, shake, flicker, bands = rng.choice([0, 1], 4, p=[0.6, 0.4]) * [0.2, 0.5, 0.04, 0.02]
    noise, rows = rng.uniform(1, 3), np.arange(frames.shape[1])[:, None]
    for k, z in enumerate(focus):
        near = min(int(z), len(frames) - 2)
        frame = cv2.addWeighted(frames[near], float(near + 1 - z), frames[near + 1], z - near, 0)
        shift = drift * k * np.array([0.8, -0.6]) + rng.normal(0, shake, 2)
        frame = cv2.warpAffine(
            frame,
            np.c_[np.eye(2), shift],
            frame.shape[::-1],
            None,
            cv2.INTER_CUBIC,
            cv2.BORDER_REFLECT,
        )
        lamp = rng.normal(1, flicker) + bands * np.sin(rows / 9 + rng.uniform(0, 7))
        frame = frame * np.float32(lamp) + noise * rng.standard_normal(frame.shape, np.float32)
        yield frame.clip(0, 255).astype(np.uint8)


def runs(scenes, seed, count):
    """Each as its scene, its path's name, its frames, their focus, and its step."""
    rng = np.random.default_rng(seed)
    for scene, (frames, _, _) in list(scenes.items()) * count:
        step = rng.choice([0.5, 1, 1, 2 if len(frames) > 24 else 1])
        for name, path in paths(rng, int((len(frames) - 1) / step)).items():
            yield scene, name, np.array(list(shot(frames, path * step, rng))), path * step, step


def outcome(frames, focus, step, top, bottom):
    stack = Stack.of(frames)
    chosen = select_frames(stack, Scan.of(stack, silent), 0)
    kept, allowed = focus[chosen.kept], max(step, 1) + 0.01
    if not chosen.is_one_sweep:
        return "refused"
    if (np.diff(focus) > 0).all():
        return "right" if len(kept) == len(focus) else "wrong"
    errors = (kept - step * np.array(chosen.stack.steps))[
        (kept > top - step) & (kept < bottom + step)
    ]
    missed = max(kept.min() - max(top, focus.min()), min(bottom, focus.max()) - kept.max())
    return (
        "right"
        if missed <= allowed and np.ptp(errors if len(errors) else 0) <= allowed
        else "wrong"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=10, help="of each scene along each path")
    parser.add_argument("--stacks", type=Path, help="real stacks, to add to the rendered scenes")
    args = parser.parse_args()
    scenes = rendered_scenes() | dict(real_scenes(args.stacks) if args.stacks else ())
    counts = {}
    for scene, name, *run in runs(scenes, args.seed, args.runs):
        counts.setdefault(name, Counter())[outcome(*run, *scenes[scene][1:])] += 1
    print("| Path | Right | Refused | Wrong |\n|---|---|---|---|")
    for name, count in counts.items():
        print("", name, *(count[each] for each in OUTCOMES), "", sep=" | ")


if __name__ == "__main__":
    main()
