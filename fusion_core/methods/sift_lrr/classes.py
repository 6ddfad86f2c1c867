"""Steps 1 and 2: sort patches into classes by their SIFT descriptors."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging import patches


class Keypoints(NamedTuple):
    descriptors: np.ndarray  # (keypoints, 128)
    of_patch: np.ndarray  # (patch row, patch column): the keypoint that describes it, or -1


def find_keypoints(
    grey: np.ndarray, size: int, stride: int, layers: int, sigma: float
) -> Keypoints:
    """Give each patch of an 8-bit picture the descriptor of largest L1 norm among its keypoints."""
    points, descriptors = cv2.SIFT_create(0, layers, sigma=sigma).detectAndCompute(grey, None)
    strongest = np.full(grey.shape, -1, np.float32)
    if points:
        order = np.argsort(descriptors.sum(axis=1), kind="stable")
        descriptors = descriptors[order]
        columns, rows = np.rint(cv2.KeyPoint_convert(points)[order]).astype(int).T
        np.maximum.at(strongest, (rows, columns), np.arange(len(order)))
    else:
        descriptors = np.empty((0, 128), np.float32)
    strongest = cv2.dilate(strongest, np.ones((size, size), np.uint8), anchor=(0, 0))
    corners = np.ix_(*(patches.starts(length, size, stride) for length in grey.shape))
    return Keypoints(descriptors, strongest[corners].astype(np.int32))


def k_means(
    points: np.ndarray,
    weights: np.ndarray,
    count: int,
    rounds: int,
    tolerance: float,
    rng: np.random.Generator,
    tick: Callable[[], None],
) -> np.ndarray:
    """Each point's cluster. A point stands for `weights` patches, which share its descriptor."""
    used = np.flatnonzero(weights)
    if not used.size:
        return np.zeros(len(points), np.intp)
    centres = points[rng.choice(used, min(count, used.size), replace=False)]
    for _ in range(rounds):
        tick()
        labels = (points @ centres.T - np.vecdot(centres, centres) / 2).argmax(axis=1)
        members = (labels == np.arange(len(centres))[:, None]) * weights.astype(np.float32)
        sizes = members.sum(axis=1, keepdims=True)
        centres, before = np.where(sizes > 0, members @ points / sizes.clip(1), centres), centres
        if np.linalg.norm(centres - before, axis=1).max() < tolerance:
            break
    return labels
