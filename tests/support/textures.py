"""Crops of made-up defects, which differ in texture and not in position."""

import cv2
import numpy as np

from fusion_core.files.images import write_image

KINDS = {"scratches": (8, 0.6), "streaks": (0.6, 8), "blotches": (2.5, 2.5)}  # blur across, down


def texture(kind, seed, shape=(64, 80)):
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    across, down = KINDS[kind]
    field = cv2.GaussianBlur(rng.normal(size=shape), (0, 0), sigmaX=across, sigmaY=down)
    return np.clip(120 + 25 * field / field.std() + rng.normal(0, 2, shape), 0, 255).astype("u1")


def write_library(folder, **counts):
    for kind, count in counts.items():
        for seed in range(count):
            write_image(folder / kind / f"{seed}.png", texture(kind, seed))
    return folder
