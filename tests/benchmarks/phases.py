"""Accuracy and speed of `phases`, for docs/phases.md.

python -m tests.benchmarks.phases [levels] [steel] [strokes] [speed]

`steel` and `strokes` need METALFOCUS_DATA.
"""

import itertools
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from fusion_core.files.images import read_image, write_image
from fusion_core.methods.contract import Memo
from hardware.simulator.sections.phases import islands, pictured, pores, porous_alloy, textured
from tests.support.phases import doubts, fractions, measured, shares

SHAPE = 480, 640
CAMERAS = ((0.6, 0.2, 0), (1, 0.3, 0.03), (1.5, 0.5, 0.05))  # blur in pixels, shading, noise
GREYS = {2: (0.2, 0.7), 3: (0.12, 0.45, 0.8), 4: (0.1, 0.35, 0.6, 0.85)}
COLOURS = ((0.6, 0.35, 0.2), (0.3, 0.45, 0.75), (0.8, 0.8, 0.7))
FOLDS = 4


def _sections():
    for size_px, parts in itertools.product((12, 30, 150), ((0.2,), (0.55,), (0.1, 0.3))):
        yield f"islands of {size_px} px", islands(SHAPE, parts, size_px, 1), GREYS[len(parts) + 1]
    yield "four phases", islands(SHAPE, (0.1, 0.2, 0.3), 40, 2), GREYS[4]
    yield "colours", islands(SHAPE, (0.15, 0.3), 30, 3), COLOURS
    for share, radius_px in itertools.product((0.005, 0.03, 0.15), (4, 12)):
        labels = (~pores(SHAPE, share, radius_px, 4)).astype(np.uint8)
        yield f"pores of {2 * radius_px} px", labels, GREYS[2]


def levels():
    errors, covered = {}, []
    for seed, ((kind, labels, greys), camera) in enumerate(itertools.product(_sections(), CAMERAS)):
        found = measured(pictured(np.float32(greys)[labels], *camera, seed))
        if len(fractions(found)) != len(greys):
            print(kind, camera, "MISSED", found.refusal or fractions(found))
            continue
        error = np.abs(fractions(found) - shares(labels))
        errors.setdefault(kind, []).append(100 * error.max())
        covered += (error <= doubts(found)).tolist()
    for kind, each in errors.items():
        print(f"{kind}: {len(each)} pictures, mean {np.mean(each):.2f} %, worst {max(each):.2f} %")
    print(f"Within the uncertainty: {sum(covered)} of {len(covered)}")


def _steel():
    paths = sorted(Path(os.environ["METALFOCUS_DATA"], "phases_uhcs").glob("*[0-9].png"))
    return [(path, path.with_stem(f"{path.stem}_label")) for path in paths]


def _score(outcomes):
    """Of findings with their true labels."""
    given = [(found, truth) for found, truth in outcomes if not found.refusal]
    count = len(fractions(given[0][0]))
    errors = np.abs([fractions(found) - shares(truth, count) for found, truth in given])
    covered = errors <= [doubts(found) for found, _ in given]
    pairs = np.concatenate(
        [(truth * count + f.area.mask - 1)[f.area.mask > 0] for f, truth in given]
    )
    table = np.bincount(pairs, minlength=count**2).reshape(count, count)
    iou = table.diagonal() / (table.sum(axis=0) + table.sum(axis=1) - table.diagonal())
    print(f"  {len(given)} of {len(outcomes)} measured; mean error", errors.mean(axis=0).round(3))
    print(f"  worst {errors.max():.3f}; IoU {iou.round(2)}, mean {iou.mean():.2f}")
    usual = np.mean([doubts(found) for found, _ in given], axis=0).round(3)
    print(f"  within the uncertainty, which is {usual}: {covered.sum()} of {covered.size}")


def steel():
    """Each picture is measured with what was learned from nine others."""
    changes = {
        "as they are": lambda picture: picture,
        "turned": lambda picture: np.ascontiguousarray(np.rot90(picture)),
    }
    pairs, outcomes = _steel(), {name: [] for name in (*changes, "darker and noisier")}
    for fold in range(FOLDS):
        with tempfile.TemporaryDirectory() as folder:
            for path in itertools.chain(
                *(each for each in pairs if each not in pairs[fold::FOLDS])
            ):
                shutil.copy(path, folder)
            memo = Memo()
            for picture, truth in (map(read_image, pair) for pair in pairs[fold::FOLDS]):
                for name, change in changes.items():
                    found = measured(change(picture), memo, examples=folder)
                    outcomes[name].append((found, change(truth)))
                dark = pictured(picture / 255 * 0.6, 0.01, 0.2, 0.01)
                outcomes["darker and noisier"].append(
                    (measured(dark, memo, examples=folder), truth)
                )
    for name, each in outcomes.items():
        print(f"Steel, {name}:")
        _score(each)


def _dabs(labels, count):
    """Settings with eight dabs of the brush well inside each phase."""
    random, settings = np.random.default_rng(0), {"learn": True}
    for phase in range(count):
        depth = cv2.distanceTransform((labels == phase).view(np.uint8), cv2.DIST_L2, 3)
        places = random.choice(np.argwhere(depth >= min(14, 0.6 * depth.max())), 8).tolist()
        settings[f"phase_{phase + 1}"] = [([at], min(2 * depth[*at], 28)) for at in places]
    return settings


def strokes():
    outcomes = []
    for seed, (size_px, grains_px) in enumerate(itertools.product((90, 200), ((0.8, 2), (3, 1.3)))):
        labels = islands(SHAPE, (0.3,), size_px, seed)
        picture = pictured(textured(labels, grains_px, seed), 0.5, seed=seed)
        outcomes.append((measured(picture, **_dabs(labels, 2)), labels))
    print("Generated textures:")
    _score(outcomes)
    pictures = [tuple(map(read_image, pair)) for pair in _steel()[::2]]
    print("Steel:")
    _score([(measured(picture, **_dabs(truth, 4)), truth) for picture, truth in pictures])


def speed():
    shape = 1944, 2592
    grey = pictured(porous_alloy(shape))
    colour = pictured(np.float32(COLOURS)[islands(shape, (0.15, 0.3), 60)])
    labels = islands(shape, (0.3,), 300)
    texture, memo = pictured(textured(labels, (0.8, 2)), 0.5), Memo()
    with tempfile.TemporaryDirectory() as folder:
        write_image(Path(folder, "a.png"), texture[:700, :900])
        write_image(Path(folder, "a_label.png"), labels[:700, :900])
        for name, run in {
            "grey": lambda: measured(grey),
            "colour": lambda: measured(colour),
            "learning and a small picture": lambda: measured(
                texture[:200, :200], memo, examples=folder
            ),
            "taught": lambda: measured(texture, memo, examples=folder),
        }.items():
            start, found = time.process_time(), run()
            print(f"{name}: {time.process_time() - start:.1f} s of CPU", found.refusal)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (levels, steel, strokes, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
