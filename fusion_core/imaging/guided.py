"""The guided filter of He, Sun and Tang (2013)."""

import cv2
import numpy as np


def box_mean(image: np.ndarray, radius: int) -> np.ndarray:
    """The mean over a square of side 2 x radius + 1, with the picture mirrored at its edges."""
    return cv2.blur(image, (2 * radius + 1, 2 * radius + 1), borderType=cv2.BORDER_REFLECT)


def guided_filter(guide: np.ndarray, source: np.ndarray, radius: int, epsilon: float) -> np.ndarray:
    """Smooth `source`, but keep its steps where `guide` has edges of variance above `epsilon`.

    In each window it minimises the mean of (slope · guide + offset - source)² + epsilon · slope²,
    and then averages the fits that cover a pixel. So it reaches 2 x `radius` pixels, and near an
    edge it can overshoot the range of `source`.

    Both are float arrays of one shape. Channels are filtered each by its own guide. `epsilon` is
    in the guide's unit, squared.
    """
    guide_mean, source_mean = box_mean(guide, radius), box_mean(source, radius)
    variance = box_mean(guide * guide, radius)
    variance -= guide_mean * guide_mean
    slope = box_mean(guide * source, radius)
    slope -= guide_mean * source_mean
    slope /= np.maximum(variance, 0, out=variance) + epsilon  # rounding can go below zero
    offset = np.subtract(source_mean, slope * guide_mean, out=source_mean)
    smooth = box_mean(slope, radius)
    smooth *= guide
    smooth += box_mean(offset, radius)
    return smooth
