"""Steps 1 and 2: sort patches into classes by their SIFT descriptors."""

from typing import NamedTuple

import cv2
import numpy as np

from fusion_core.imaging import patches
from fusion_core.model.progress import CancelCheck

DESCRIPTOR_LENGTH = 128  # SIFT has 4 x 4 histograms of 8 directions


class Keypoints(NamedTuple):
    descriptors: np.ndarray  # (keypoints, DESCRIPTOR_LENGTH)
    of_patch: np.ndarray  # (patch row, patch column): the keypoint that describes it, or -1


def find_keypoints(
    grey: np.ndarray, size: int, stride: int, layers: int, sigma: float
) -> Keypoints:
    """Give each patch of an 8-bit picture the descriptor of largest L1 norm among its keypoints."""
    sift = cv2.SIFT_create(nOctaveLayers=layers, sigma=sigma)
    points, descriptors = sift.detectAndCompute(grey, None)
    strongest = np.full(grey.shape, -1, np.float32)
    if points:
        order = np.argsort(descriptors.sum(axis=1), kind="stable")
        descriptors = descriptors[order]
        columns, rows = np.rint(cv2.KeyPoint_convert(points)[order]).astype(int).T
        np.maximum.at(strongest, (rows, columns), np.arange(len(order)))
    else:
        descriptors = np.empty((0, DESCRIPTOR_LENGTH), np.float32)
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
    check_cancel: CancelCheck,
) -> np.ndarray:
    """Each point's cluster, at a local minimum of Σ weight · ‖point - its centre‖² (Lloyd 1982).

    A point stands for `weights` patches, which share its descriptor. It stops after `rounds`, or
    once no centre moves by `tolerance`, in the points' unit.
    """
    used = np.flatnonzero(weights)
    if not used.size:
        return np.zeros(len(points), np.intp)
    centres = points[rng.choice(used, min(count, used.size), replace=False)]
    for _ in range(rounds):
        check_cancel()
        labels = (points @ centres.T - np.vecdot(centres, centres) / 2).argmax(axis=1)
        is_member = labels == np.arange(len(centres))[:, None]
        members = np.where(is_member, weights.astype(np.float32), 0)
        sizes = members.sum(axis=1, keepdims=True)
        before = centres
        centres = np.where(sizes > 0, members @ points / sizes.clip(1), centres)
        if np.linalg.norm(centres - before, axis=1).max() < tolerance:
            break
    return labels
