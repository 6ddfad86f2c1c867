"""Filling the gaps in a map."""

import cv2
import numpy as np

# With less known weight than this, a point borrows from the next coarser level. A quarter is
# what one known point in a 2 x 2 block gives.
_ENOUGH_WEIGHT = 0.25


def inpaint(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Continue the known float32 values smoothly over the rest, never beyond their extremes.

    This is push-pull interpolation over a Gaussian pyramid. With nothing known, the result is zero.
    """
    if known.all():
        return values
    weighted = np.where(known, values, np.float32(0))
    return np.where(known, values, _push_pull(weighted, known.astype(np.float32)))


def _push_pull(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if max(weight.shape) <= 2:
        return np.full_like(weighted, weighted.sum() / max(weight.sum(), 1e-20))
    coarse = _push_pull(cv2.pyrDown(weighted), cv2.pyrDown(weight))
    missing_weight = np.maximum(_ENOUGH_WEIGHT - weight, 0)
    borrowed = missing_weight * cv2.pyrUp(coarse, dstsize=weight.shape[::-1])
    return (weighted + borrowed) / (weight + missing_weight)
